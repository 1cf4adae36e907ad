package resources

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// owners returns the object's owner references with the UIDs of this cluster. It drops those whose owner is missing, which would
// get the object garbage-collected, and reports whether one of those is going to be restored later.
func (r *restore) owners(ctx context.Context, t task) (live []metav1.OwnerReference, unlinked bool, err error) {
	for _, owner := range t.header.Owners {
		_, planned := r.plan.owners[owner.UID]
		switch err := r.findOwner(ctx, t, &owner); {
		case err != nil:
			return nil, false, err
		case owner.UID != "":
			live = append(live, owner)
		case planned:
			unlinked = true
		}
	}
	return live, unlinked, nil
}

// findOwner rewrites a reference for this cluster. It leaves no UID if the owner is not there.
func (r *restore) findOwner(ctx context.Context, t task, owner *metav1.OwnerReference) error {
	owner.UID = ""
	kind, served := r.catalog.Preferred(kindOf(*owner))
	if !served || (kind.Namespaced && t.header.Namespace == "") {
		return nil
	}
	ref := rewrite.RefTo(kind.GroupKind(), owner.Name)
	if kind.Namespaced {
		ref.Namespace = t.header.Namespace
	}
	ref = r.mapping.Ref(ref)
	owner.Name = ref.Name
	if _, served := r.catalog.Served(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)); !served {
		owner.APIVersion = kind.GroupVersion().String()
	}
	if uid, known := r.ownerUIDs.Load(ref); known {
		owner.UID = uid.(types.UID)
		return nil
	}
	live, err := r.client.Get(ctx, kind, ref.Namespace, ref.Name)
	if err == nil && live.GetDeletionTimestamp() == nil {
		owner.UID = live.GetUID()
		r.ownerUIDs.Store(ref, owner.UID)
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// leftToController reports whether the object's controller creates it anyway, so that restoring it could produce a duplicate.
func (r *restore) leftToController(t task, live []metav1.OwnerReference) bool {
	controller := controllerOf(t.header.Item)
	if controller == nil {
		return false
	}
	_, planned := r.plan.owners[controller.UID]
	running := controllerOf(Item{Owners: live}) != nil
	if t.target.GroupKind() == rewrite.Pod {
		return running || planned
	}
	return t.stage == rewrite.Revisions && running
}

// link gives objects the owners that were restored after them.
func (r *restore) link(ctx context.Context) error {
	indexes := r.results.toLink()
	if len(indexes) == 0 || r.options.DryRun {
		return nil
	}
	r.results.step("linking objects to their owners")
	return r.each(ctx, indexes, func(t task) {
		err := retry.OnError(retry.DefaultBackoff, func(err error) bool { return refused(err).retryable }, func() error { return r.adopt(ctx, t) })
		if err != nil {
			r.results.fault("%s is restored, but not linked to its owner, so add its ownerReferences by hand: %s", t.target, reason(t.target, err))
		}
	})
}

func (r *restore) adopt(ctx context.Context, t task) error {
	kind, err := r.kindOf(t)
	if err != nil {
		return err
	}
	wanted, _, err := r.owners(ctx, t)
	if err != nil || len(wanted) == 0 {
		return err
	}
	live, err := r.client.Get(ctx, kind, t.target.Namespace, t.target.Name)
	if err != nil {
		return err
	}
	have := live.GetOwnerReferences()
	wanted = slices.DeleteFunc(wanted, func(owner metav1.OwnerReference) bool {
		return slices.ContainsFunc(have, func(other metav1.OwnerReference) bool { return other.UID == owner.UID })
	})
	if len(wanted) == 0 {
		return nil
	}
	patch := &unstructured.Unstructured{}
	patch.SetOwnerReferences(append(have, wanted...))
	return r.client.Patch(ctx, kind, live, patch.Object, false)
}
