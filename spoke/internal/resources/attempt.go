package resources

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// result is how one attempt at one object went.
type result struct {
	verdict v1alpha1.Verdict
	note    string
	err     error
	// again means that the error may pass.
	again bool
	// existed means that the object was there before.
	existed bool
	// unlinked means that it awaits an owner that comes later.
	unlinked bool
}

func failed(err error) result { return result{verdict: v1alpha1.VerdictFailed, err: err} }

// refused is a failure that is tried again, unless the cluster found fault with the object itself.
func refused(err error) result {
	r := failed(err)
	r.again = !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) &&
		!apierrors.IsMethodNotSupported(err) && !apierrors.IsRequestEntityTooLargeError(err)
	return r
}

func skipped(note string) result { return result{verdict: v1alpha1.VerdictSkipped, note: note} }

var errDeleting = errors.New("it is being deleted: restore again once it is gone")

func (r *restore) attempt(ctx context.Context, t task) result {
	if t.err != nil {
		return failed(t.err)
	}
	kind, err := r.kindOf(t)
	switch {
	case r.hold != "" && t.stage >= rewrite.CustomResources:
		return r.held(ctx, t, kind, err == nil)
	case !errors.Is(err, errNotServed) && err != nil:
		return failed(err)
	case err != nil && r.options.DryRun && r.ledger.wasCreated(rewrite.RefTo(rewrite.CRD, t.header.Resource+"."+t.header.Group)):
		return result{verdict: v1alpha1.VerdictCreated}
	case err != nil:
		return refused(err)
	}
	owners, unlinked, err := r.owners(ctx, t)
	if err != nil {
		return refused(err)
	}
	if r.leftToController(t, owners) {
		return skipped("its controller makes it")
	}
	if driverless, err := r.driverless(ctx, t); err != nil {
		return refused(err)
	} else if driverless {
		return skipped("this cluster does not have its provisioner, so another class stands in")
	}
	if err := r.placeEphemeral(t); err != nil {
		return failed(err)
	}
	t.object.SetOwnerReferences(owners)
	blank := r.missingClaim(ctx, t)
	outcome := r.create(ctx, t, kind)
	if blank != "" && outcome.verdict == v1alpha1.VerdictCreated {
		r.ledger.warn("%s starts on a blank volume, since its PVC %s neither exists nor is part of this restore", t.target, blank)
	}
	outcome.unlinked = unlinked
	return outcome
}

// held fails an object that could start on a volume that is not whole, unless it would be skipped anyway.
func (r *restore) held(ctx context.Context, t task, kind kube.Kind, served bool) result {
	outcome := failed(errors.New("not restored, because " + r.hold))
	if !served {
		return outcome
	}
	if live, err := r.client.Get(ctx, kind, t.target.Namespace, t.target.Name); err == nil && live.GetDeletionTimestamp() == nil {
		if !r.updates(t) {
			outcome = skipped("it exists")
		}
		outcome.existed = true
	}
	return outcome
}

func (r *restore) updates(t task) bool {
	return r.options.ExistingResourcePolicy == v1alpha1.ExistingUpdate && (t.target.Namespace != "" || !r.options.SpareClusterScoped)
}

func (r *restore) create(ctx context.Context, t task, kind kube.Kind) result {
	created := result{verdict: v1alpha1.VerdictCreated}
	if r.options.DryRun && r.inNewNamespace(t) {
		return created
	}
	refusal := r.client.Create(ctx, kind, t.object, r.options.DryRun)
	if refusal == nil {
		return created
	}
	// Quotas, webhooks and port allocation all speak before the server looks for the name.
	live, err := r.client.Get(ctx, kind, t.target.Namespace, t.target.Name)
	switch {
	case err != nil && r.options.DryRun && kind.GroupKind() == rewrite.Pod && apierrors.IsForbidden(refusal):
		created.note = "only if the objects before it cure this: " + reason(t.target, refusal)
		return created
	case err != nil:
		return refused(refusal)
	case live.GetDeletionTimestamp() != nil:
		return refused(errDeleting)
	case (kind.GroupKind() == rewrite.ServiceAccount || kind.GroupKind() == rewrite.RoleBinding) && r.inNewNamespace(t):
		// The cluster was quicker to make the accounts and bindings that each namespace gets.
		if outcome := r.patch(ctx, kind, live, rewrite.Patch(live, t.object)); outcome.err != nil {
			return outcome
		}
		return created
	}
	outcome := r.update(ctx, t, kind, live)
	outcome.existed = true
	return outcome
}

func (r *restore) inNewNamespace(t task) bool {
	return r.ledger.wasCreated(rewrite.RefTo(rewrite.Namespace, t.target.Namespace))
}

func (r *restore) update(ctx context.Context, t task, kind kube.Kind, live *unstructured.Unstructured) result {
	isBinding := kind.GroupKind() == rewrite.ClusterRoleBinding
	switch {
	case !r.updates(t):
		if isBinding && len(rewrite.Join(live, t.object)) > 0 {
			r.ledger.warn("%s exists without all of the backup's subjects: add them, or restore with existingResourcePolicy Update", t.target)
		}
		return skipped("it exists")
	case isBinding && t.dependency:
		return r.patch(ctx, kind, live, rewrite.Join(live, t.object))
	case t.dependency, r.options.Tenant != "" && !kind.Namespaced:
		return skipped("it exists, and is not the application's alone")
	default:
		return r.patch(ctx, kind, live, rewrite.Patch(live, t.object))
	}
}

func (r *restore) patch(ctx context.Context, kind kube.Kind, live *unstructured.Unstructured, patch map[string]any) result {
	if len(patch) == 0 {
		return skipped("it is as in the backup")
	}
	if err := r.client.Patch(ctx, kind, live, patch, r.options.DryRun); err != nil {
		return refused(err)
	}
	return result{verdict: v1alpha1.VerdictUpdated}
}
