package resources

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

const (
	workers               = 16
	defaultRetryTimeout   = 15 * time.Second
	defaultWebhookTimeout = 5 * time.Minute
	firstPause            = 50 * time.Millisecond
	longestPause          = 2 * time.Second
)

// restore is one run. Workers write only to results. The other fields change only while no worker runs.
type restore struct {
	engine  *Engine
	client  *kube.Client
	options Options
	mapping rewrite.Mapping
	source  *source
	plan    *plan
	results *results
	catalog *kube.Catalog
	// ownerUIDs has the UID of each live owner that was looked up, by its Ref.
	ownerUIDs sync.Map
	// writtenOwners has the UID in the archive of each owner that this run has written.
	writtenOwners sync.Map
	// storage is read once, so that a Deployment and its ReplicaSets get the same classes.
	storage func() (pvc.Storage, error)
	// claims are the PVCs that are yet to get their owners and field managers.
	claims []claimLinks
	// recordedNamespace is a tenant's namespace as the archive has it, once that has been read.
	recordedNamespace *metav1.ObjectMeta
	// guard names the admission policy that protects restored statuses, if there is one.
	guard string
	// blockedBy, if set, says why nothing that could start a pod is restored.
	blockedBy string
}

// Restore checks the whole archive, and then restores it. Objects that fail are in the result.
// An error means that it stopped early, and the result counts what was done until then.
func (e *Engine) Restore(ctx context.Context, open Opener, options Options) (Restored, error) {
	options.RetryTimeout = cmp.Or(options.RetryTimeout, defaultRetryTimeout)
	options.WebhookTimeout = cmp.Or(options.WebhookTimeout, defaultWebhookTimeout)
	options.Tenant = cmp.Or(e.tenant.Namespace, options.Tenant)
	r := &restore{
		engine: e, client: e.client, options: options, source: &source{open: open},
		mapping: rewrite.Mapping{Namespaces: options.NamespaceMapping, StorageClasses: options.StorageClassMapping},
	}
	r.storage = sync.OnceValues(func() (pvc.Storage, error) { return options.Storage(ctx) })
	for _, claim := range options.Claims {
		item := Item{Ref: Ref{Kind: rewrite.Claim.Kind, Namespace: claim.Namespace, Name: claim.Name}, Version: "v1", Owners: claim.OwnerReferences}
		r.claims = append(r.claims, claimLinks{item, claim.ManagedFields})
	}
	err := r.resolveKinds(ctx)
	if err != nil {
		return Restored{}, err
	}
	if r.options.named, err = r.findNamed(ctx); err != nil {
		return Restored{}, err
	}
	if r.plan, err = newPlan(ctx, r.source, r.options, r.mapping); err != nil {
		return Restored{}, err
	}
	if r.catalog, err = e.client.Catalog(ctx); err != nil {
		return Restored{}, err
	}
	if err := r.checkRequest(ctx); err != nil {
		return Restored{}, err
	}
	if err := r.inspect(ctx); err != nil {
		return Restored{}, err
	}
	r.results = newResults(r.plan, options)
	r.noteGaps()
	err = r.run(ctx)
	r.liftGuard(ctx)
	r.results.giveUp()
	return r.results.result(), err
}

// checkRequest refuses a backup's restore that names what isn't there, or matches nothing.
func (r *restore) checkRequest(ctx context.Context) (err error) {
	if r.plan.request == nil {
		return nil
	}
	var storage pvc.Storage
	if len(r.options.StorageClassMapping) > 0 && r.options.Storage != nil {
		if storage, err = r.options.Storage(ctx); err != nil {
			return err
		}
	}
	return cmp.Or(r.plan.request.check(r.catalog.Kinds(), storage), r.plan.unmatched)
}

func (r *restore) noteGaps() {
	for _, gap := range r.plan.gaps {
		if gap.Namespace != "" && !r.plan.namespace(gap.Namespace) {
			continue
		}
		r.results.fault("the backup is partial: %s", gap)
		r.results.restored.Gaps = append(r.results.restored.Gaps, gap)
		if gap.GroupKind() == rewrite.Claim {
			r.blockedBy = "the backup could not read the PVCs, so it might start on a blank volume"
		}
	}
}

func (r *restore) run(ctx context.Context) error {
	for stage := rewrite.Definitions; stage <= rewrite.Admission; stage++ {
		if err := r.before(ctx, stage); err != nil {
			return err
		}
		indexes := r.plan.stage(stage)
		if len(indexes) == 0 {
			continue
		}
		r.results.step("restoring " + stage.String())
		act := r.apply
		switch stage {
		case rewrite.Claims:
			act = r.restoreClaims
		case rewrite.CustomResources:
			act = r.restoreCustom
		default:
		}
		if err := act(ctx, indexes); err != nil {
			return err
		}
	}
	if err := r.retry(ctx); err != nil {
		return err
	}
	r.results.giveUp()
	return r.link(ctx, true)
}

// before waits for, or retries, the earlier objects that a stage depends on.
func (r *restore) before(ctx context.Context, stage rewrite.Stage) error {
	switch stage {
	case rewrite.Namespaces:
		return r.awaitDefinitions(ctx)
	case rewrite.Claims:
		defer r.results.giveUp()
		if err := r.retry(ctx); err != nil {
			return err
		}
		return r.finishNamespace(ctx)
	case rewrite.CustomResources, rewrite.Revisions:
		// An operator may look for its PVCs and Services by their owner, so they get it as soon as it exists.
		if err := r.link(ctx, false); err != nil {
			return err
		}
		// Only one more try: what is refused may need a webhook that the workloads serve.
		return r.apply(ctx, r.results.refused())
	case rewrite.Admission:
		if !r.plan.apiServices {
			defer r.results.giveUp()
		}
		if hold := r.options.Hold; hold != nil {
			if err := r.retry(ctx); err != nil {
				return err
			}
			hold.Lift()
		}
		return r.retryOnceStarted(ctx)
	default:
		return nil
	}
}

func (r *restore) restoreCustom(ctx context.Context, indexes []int) error {
	if err := r.guardStatus(ctx, indexes); err != nil {
		return err
	}
	return r.apply(ctx, indexes)
}

// apply tries each of the objects once.
func (r *restore) apply(ctx context.Context, indexes []int) error {
	var held heldObjects
	for _, wave := range r.plan.waves(indexes) {
		if err := r.each(ctx, wave, func(t task) {
			if result := r.attempt(ctx, t); result.release != nil {
				held.add(t, result)
			} else if result.err == nil || ctx.Err() == nil {
				result.retryable = result.retryable || r.options.Hold != nil && r.options.Hold.Refused(result.err)
				r.results.record(t, result)
			}
		}); err != nil {
			return err
		}
	}
	return r.releaseHeld(ctx, held.objects)
}

// each prepares the objects, and gives them to concurrent workers.
func (r *restore) each(ctx context.Context, indexes []int, work func(task)) error {
	var group errgroup.Group
	group.SetLimit(workers)
	err := r.source.pick(ctx, indexes, func(index int, header archive.Header, body []byte) {
		t := r.prepare(index, header, body)
		group.Go(func() error {
			work(t)
			return nil
		})
	})
	return cmp.Or(group.Wait(), err, context.Cause(ctx))
}

// retry applies the refused objects again until none is left, or none has succeeded for RetryTimeout.
func (r *restore) retry(ctx context.Context) error {
	for left := r.results.refused(); len(left) > 0; {
		r.results.step(fmt.Sprintf("trying %d refused objects again", len(left)))
		fewer, err := r.poll(ctx, func() (bool, error) {
			before := len(left)
			err := r.apply(ctx, left)
			left = r.results.refused()
			return len(left) < before, err
		})
		if !fewer || err != nil {
			return err
		}
	}
	return nil
}

// retryOnceStarted is retry, for as long as the restored workloads may need to start a webhook that refused objects wait for.
func (r *restore) retryOnceStarted(ctx context.Context) error {
	start := sync.OnceValue(func() error { return r.options.Start(ctx) })
	for deadline := time.Now().Add(r.options.WebhookTimeout); ; {
		if r.options.Start != nil && r.results.awaitOwnWebhook() {
			if err := start(); err != nil {
				return err
			}
		}
		if err := r.retry(ctx); err != nil || !r.results.awaitOwnWebhook() || time.Now().After(deadline) {
			return err
		}
	}
}

// awaitDefinitions waits until the restored CRDs are in discovery, which takes only those that are Established.
func (r *restore) awaitDefinitions(ctx context.Context) error {
	missing := r.results.definitions()
	if len(missing) == 0 || r.options.DryRun {
		return nil
	}
	_, err := r.poll(ctx, func() (bool, error) {
		for _, kind := range r.catalog.Kinds() {
			delete(missing, kind.Resource+"."+kind.Group)
		}
		return len(missing) == 0, nil
	})
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		r.results.fault("CustomResourceDefinition %s is not established: see its conditions", name)
	}
	return err
}

// poll calls done with a fresh catalog, with back-off, and reports whether it succeeded within RetryTimeout.
func (r *restore) poll(ctx context.Context, done func() (bool, error)) (bool, error) {
	deadline := time.Now().Add(r.options.RetryTimeout)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
		// Ignore the error: if the API server is down, the objects' own errors will show that.
		if catalog, err := r.client.Catalog(ctx); err == nil {
			r.catalog = catalog
		}
		if ok, err := done(); ok || err != nil || time.Now().After(deadline) {
			return ok, err
		}
	}
}
