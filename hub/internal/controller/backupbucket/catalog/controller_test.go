package catalog

import (
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func TestImportingNeitherDoublesNorClashes(t *testing.T) {
	kinds := runtime.NewScheme()
	if err := lifeboatv1.AddToScheme(kinds); err != nil {
		t.Fatal(err)
	}
	entry := func(namespace, name, id string) lifeboatv1.CatalogEntry {
		return lifeboatv1.CatalogEntry{Stored: lifeboatv1.StoredBackup{Namespace: namespace, ID: id}, Name: name, Schedule: "nightly"}
	}
	entries := []lifeboatv1.CatalogEntry{entry("shop", "known", "1"), entry("shop", "twin", "2"), entry("shop", "twin", "3"), entry("gone", "stray", "4")}
	known := &lifeboatv1.Backup{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "known"}, Status: lifeboatv1.BackupStatus{Stored: &entries[0].Stored}}
	hub := fake.NewClientBuilder().WithScheme(kinds).WithObjects(known).WithInterceptorFuncs(interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, object client.Object, _ ...client.CreateOption) error {
			if object.GetNamespace() == "gone" {
				return apierrors.NewNotFound(corev1.Resource("namespaces"), "gone")
			}
			return c.Create(ctx, object)
		},
	}).Build()
	r := &reconciler{hub: emptyCache{hub}, live: hub, home: "home"}
	west := &lifeboatv1.BackupBucket{ObjectMeta: metav1.ObjectMeta{Name: "west"}}
	var backups lifeboatv1.BackupList
	if err := errors.Join(r.importEntries(t.Context(), west, entries), r.importEntries(t.Context(), west, entries), hub.List(t.Context(), &backups)); err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, backup := range backups.Items {
		if spec := backup.Spec; spec.Imported != nil && spec.CleanPolicy == lifeboatv1.CleanRetain && spec.TTL == nil && len(backup.Labels) == 0 {
			got[spec.Imported.ID] = backup.Namespace + "/" + backup.Name
		}
	}
	if len(backups.Items) != 4 || got["2"] != "shop/twin" || !strings.HasPrefix(got["3"], "shop/twin-") || got["4"] != "home/stray" {
		t.Errorf("%d Backups, and the imported ones are %v", len(backups.Items), got)
	}
}

// emptyCache has seen nothing yet.
type emptyCache struct{ client.Client }

func (emptyCache) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }
