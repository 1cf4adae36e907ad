package restore

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func TestOnlyARestoreThatReplacesDataOutlivesItsDeletion(t *testing.T) {
	for name, test := range map[string]struct {
		options lifeboatv1.RestoreOptions
		held    bool
	}{
		"a plain one":   {},
		"a dry run":     {lifeboatv1.RestoreOptions{ReplaceData: true, DryRun: true}, false},
		"a replacement": {lifeboatv1.RestoreOptions{ReplaceData: true}, true},
	} {
		g, ctx, scheme := NewWithT(t), t.Context(), runtime.NewScheme()
		g.Expect(lifeboatv1.AddToScheme(scheme)).To(Succeed())
		restore := &lifeboatv1.Restore{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "back"}, Spec: lifeboatv1.RestoreSpec{RestoreOptions: test.options}}
		r := &reconciler{hub: fake.NewClientBuilder().WithScheme(scheme).WithObjects(restore).Build()}
		exists := func() bool { return r.hub.Get(ctx, client.ObjectKeyFromObject(restore), restore) == nil }

		g.Expect(r.reconcile(ctx, restore)).To(BeZero())
		g.Expect(r.hub.Delete(ctx, restore)).To(Succeed())
		g.Expect(exists()).To(Equal(test.held), name)
		restore.Status.Phase = lifeboatv1.PhaseFailed
		g.Expect(r.reconcile(ctx, restore)).To(BeZero())
		g.Expect(exists()).To(BeFalse(), "%s that has ended", name)
	}
}
