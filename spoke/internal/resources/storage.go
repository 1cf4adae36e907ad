package resources

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// lacksProvisioner reports whether a StorageClass is only a PVC's dependency and has no provisioner on
// this cluster. Restoring it would keep a working class from being used instead.
func (r *restore) lacksProvisioner(ctx context.Context, t task) (bool, error) {
	if r.options.Storage == nil || !t.dependency || t.target.GroupKind() != rewrite.StorageClass {
		return false, nil
	}
	storage, err := r.options.Storage(ctx)
	provisioner, _ := t.object.Object["provisioner"].(string)
	if _, replaceable := storage.StandIn(t.target.Name); err != nil || !replaceable || !pvc.Provisions(&storagev1.StorageClass{Provisioner: provisioner}) ||
		slices.ContainsFunc(storage.Classes, func(class storagev1.StorageClass) bool {
			return class.Provisioner == provisioner || class.Name == t.target.Name
		}) {
		return false, err
	}
	if strings.Contains(provisioner, "/") {
		return true, nil // No CSI driver has such a name.
	}
	drivers, _ := r.catalog.Preferred(storagev1.SchemeGroupVersion.WithKind("CSIDriver").GroupKind())
	if _, err = r.client.Get(ctx, drivers, "", provisioner); apierrors.IsNotFound(err) {
		return true, nil
	}
	return false, err
}

// placeEphemeral gives ephemeral volumes a working StorageClass. It ignores failures for a workload that
// another one controls, since an old ReplicaSet may never create a pod again.
func (r *restore) placeEphemeral(t task) error {
	if r.options.Storage == nil || !rewrite.HasEphemeral(t.object) {
		return nil
	}
	storage, err := r.storage()
	if err != nil {
		return err
	}
	// A dry run has not created the classes that it would.
	for _, need := range t.header.Needs {
		if r.options.DryRun && need.GroupKind() == rewrite.StorageClass && r.results.wasCreated(need) {
			storage.Classes = append(slices.Clone(storage.Classes), storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: need.Name}})
		}
	}
	if err := rewrite.PlaceEphemeral(t.object, storage); !ControlledByWorkload(t.header.Item) {
		return err
	}
	return nil
}

// CheckStorage reads an archive to its end, and fails if one of its workloads could get no ephemeral volume.
func CheckStorage(in io.Reader, read func() (pvc.Storage, error)) error {
	var failure error
	_, err := archive.Walk(in, func(_ int, header archive.Header, body []byte) {
		object := &unstructured.Unstructured{}
		if failure != nil || header.Finished || !rewrite.Workload(header.GroupKind()) || ControlledByWorkload(header.Item) ||
			!bytes.Contains(body, []byte(`"ephemeral"`)) || utiljson.Unmarshal(body, &object.Object) != nil {
			return
		}
		object.SetGroupVersionKind(header.GroupVersionKind())
		if storage, err := read(); err != nil {
			failure = err
		} else if err := rewrite.PlaceEphemeral(object, storage); err != nil {
			failure = fmt.Errorf("%s: %w", header.Ref, err)
		}
	})
	return cmp.Or(err, failure)
}
