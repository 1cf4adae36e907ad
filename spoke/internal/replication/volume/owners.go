package volume

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/coverage"
)

// readOwners finds the PVCs and workloads that are the application's only for their owners' labels. Owners can be of any
// kind and are not cached, so it reads only those of objects whose data no point has.
func (o Observer) readOwners(ctx context.Context, all *objects) error {
	selected := objectSelector(all.group)
	if !serves(all.group) || all.group.Spec.KubeObjectProtection == nil || selected.Empty() {
		return nil
	}
	var candidates []metav1.Object
	for i := range all.claims {
		if coverage.Missed(&all.claims[i], all.captured) {
			candidates = append(candidates, &all.claims[i])
		}
	}
	for _, w := range all.workloads {
		if len(coverage.Check([]coverage.Workload{w}, all.claims, all.captured)) > 0 {
			candidates = append(candidates, w.Object())
		}
	}
	for _, object := range candidates {
		owned, err := o.ownedBy(ctx, selected, object, sets.New[types.UID]())
		if err != nil {
			return err
		}
		if owned {
			all.descendants = append(all.descendants, object.GetUID())
		}
	}
	return nil
}

// ownedBy reports whether the selector picks one of an object's owners, however far up.
func (o Observer) ownedBy(ctx context.Context, selected labels.Selector, object metav1.Object, seen sets.Set[types.UID]) (bool, error) {
	for _, ref := range object.GetOwnerReferences() {
		if seen.Has(ref.UID) {
			continue
		}
		seen.Insert(ref.UID)
		owner := &metav1.PartialObjectMetadata{}
		owner.SetGroupVersionKind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
		if err := o.Owners.Get(ctx, client.ObjectKey{Namespace: object.GetNamespace(), Name: ref.Name}, owner); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return false, fmt.Errorf("reading %s %s, which owns %s/%s: %w", ref.Kind, ref.Name, object.GetNamespace(), object.GetName(), err)
		}
		if owner.UID != ref.UID || owner.Namespace == "" {
			continue
		}
		if selected.Matches(labels.Set(owner.Labels)) {
			return true, nil
		}
		if owned, err := o.ownedBy(ctx, selected, owner, seen); owned || err != nil {
			return owned, err
		}
	}
	return false, nil
}
