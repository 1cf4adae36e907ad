package resources

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// owners returns the object's owner references with the UIDs of this cluster. It drops those whose owner is missing, which would
// get the object garbage-collected, and reports whether one of those is going to be restored later.
func (r *restore) owners(ctx context.Context, t task) (live []metav1.OwnerReference, unlinked bool, err error) {
	for _, owner := range t.header.Owners {
		_, planned := r.plan.owners[owner.UID]
		switch err := r.findOwner(ctx, t, &owner); {
		case err != nil && !planned:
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

// ownerWritten remembers an owner's UID, since reading it again may need a webhook that is down.
func (r *restore) ownerWritten(t task, stored *unstructured.Unstructured) {
	if _, owns := r.plan.owners[t.header.UID]; owns {
		r.ownerUIDs.Store(t.target, stored.GetUID())
		r.writtenOwners.Store(t.header.UID, true)
	}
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

// link gives objects the owners that were restored after them. Unless this is the last call, it keeps those whose owner is yet to come.
func (r *restore) link(ctx context.Context, last bool) error {
	if r.options.DryRun {
		return nil
	}
	r.linkClaims(ctx, last)
	indexes := r.results.toLink()
	if len(indexes) == 0 {
		return nil
	}
	r.results.step("linking objects to their owners")
	return r.each(ctx, indexes, func(t task) {
		if !last && r.ownerToCome(t) {
			return
		}
		if r.results.linked(t); confine(t.target, r.options.Tenant) == nil {
			r.linkOne(ctx, t, nil)
		}
	})
}

// ownerToCome reports whether one of the object's owners is restored and has not been written yet.
func (r *restore) ownerToCome(t task) bool {
	return slices.ContainsFunc(t.header.Owners, func(owner metav1.OwnerReference) bool {
		_, planned := r.plan.owners[owner.UID]
		_, written := r.writtenOwners.Load(owner.UID)
		return planned && !written
	})
}

// claimLinks is what a PVC lacks when it is created with its data.
type claimLinks struct {
	Item
	managers []metav1.ManagedFieldsEntry
}

// linkClaims gives PVCs their owners and field managers. Unless this is the last call, it keeps those whose owner is yet to come.
func (r *restore) linkClaims(ctx context.Context, last bool) {
	var group errgroup.Group
	group.SetLimit(workers)
	r.claims = slices.DeleteFunc(r.claims, func(claim claimLinks) bool {
		t := task{header: archive.Header{Item: claim.Item}, target: r.mapping.Ref(claim.Ref)}
		if _, unlinked, err := r.owners(ctx, t); !last && (unlinked || err != nil) {
			return false
		}
		if confine(t.target, r.options.Tenant) == nil && len(claim.Owners)+len(claim.managers) > 0 {
			group.Go(func() error {
				r.linkOne(ctx, t, claim.managers)
				return nil
			})
		}
		return true
	})
	_ = group.Wait() // Failures are in the results.
}

func (r *restore) linkOne(ctx context.Context, t task, managers []metav1.ManagedFieldsEntry) {
	err := retry.OnError(retry.DefaultBackoff, func(err error) bool { return refused(err).retryable }, func() error { return r.adopt(ctx, t, managers) })
	if err != nil && !apierrors.IsNotFound(err) {
		r.results.fault("%s is restored, but not linked to its owner, so add its ownerReferences by hand: %s", t.target, reason(t.target, err))
	}
}

// adopt adds the owners that an object lacks. It then gives it the field managers, if any.
func (r *restore) adopt(ctx context.Context, t task, managers []metav1.ManagedFieldsEntry) error {
	kind, err := r.kindOf(t)
	if err != nil {
		return err
	}
	wanted, _, err := r.owners(ctx, t)
	if err != nil || len(wanted)+len(managers) == 0 {
		return err
	}
	live, err := r.client.Get(ctx, kind, t.target.Namespace, t.target.Name)
	if err != nil || (r.options.Move && v1alpha1.SiteLocal(live)) {
		return err
	}
	have, controlled := live.GetOwnerReferences(), metav1.GetControllerOf(live) != nil
	wanted = slices.DeleteFunc(wanted, func(owner metav1.OwnerReference) bool {
		return slices.ContainsFunc(have, func(other metav1.OwnerReference) bool { return other.UID == owner.UID }) ||
			(controlled && owner.Controller != nil && *owner.Controller)
	})
	if len(wanted) > 0 {
		patch := &unstructured.Unstructured{}
		patch.SetOwnerReferences(append(have, wanted...))
		if _, err := r.client.Patch(ctx, kind, live, patch.Object, kube.Write{Manager: rewrite.Manager}); err != nil {
			return err
		}
	}
	if len(managers) == 0 {
		return nil
	}
	return r.setManagers(ctx, kind, live, managers)
}
