package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// restoreClaims has Options.Volumes restore the PVCs. If any fails, nothing that could start a pod is restored.
func (r *restore) restoreClaims(ctx context.Context, indexes []int) error {
	var (
		tasks  []task
		claims []Claim
	)
	err := r.source.pick(ctx, indexes, func(index int, header archive.Header, body []byte) {
		t := r.prepare(index, header, body)
		if claim, err := r.claimOf(ctx, t); err != nil {
			r.recordClaim(t, failed(err))
		} else {
			tasks, claims = append(tasks, t), append(claims, claim)
		}
	})
	if err != nil || len(claims) == 0 {
		return err
	}
	outcomes := r.restoreVolumes(ctx, claims)
	for i, t := range tasks {
		outcome := Outcome{Reason: "nothing was reported of its data"}
		if len(outcomes) == len(claims) {
			outcome = outcomes[i]
		}
		r.recordClaim(t, r.verifyClaim(ctx, t, outcome))
	}
	return context.Cause(ctx)
}

func (r *restore) claimOf(ctx context.Context, t task) (claim Claim, err error) {
	if t.err != nil {
		return Claim{}, t.err
	}
	t.object.SetOwnerReferences(nil)
	t.object = withoutManagers(t.object)
	claim = Claim{Source: types.NamespacedName{Namespace: t.header.Namespace, Name: t.header.Name}, PVC: &corev1.PersistentVolumeClaim{}}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(t.object.Object, claim.PVC); err != nil {
		return Claim{}, fmt.Errorf("the backup's copy of it is not valid: %w", err)
	}
	claim.Existing, err = r.liveClaim(ctx, t)
	return claim, err
}

// liveClaim is nil if there is none.
func (r *restore) liveClaim(ctx context.Context, t task) (claim *corev1.PersistentVolumeClaim, err error) {
	kind, err := r.kindOf(t)
	if err != nil {
		return nil, err
	}
	err = retry.OnError(retry.DefaultBackoff, func(error) bool { return ctx.Err() == nil }, func() error {
		live, err := r.client.Get(ctx, kind, t.target.Namespace, t.target.Name)
		if apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		claim = &corev1.PersistentVolumeClaim{}
		return runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, claim)
	})
	return claim, err
}

func (r *restore) restoreVolumes(ctx context.Context, claims []Claim) []Outcome {
	if r.options.Volumes != nil && !r.options.DryRun {
		return r.options.Volumes(ctx, claims)
	}
	outcomes := make([]Outcome, len(claims))
	for i, claim := range claims {
		switch {
		case r.options.Replaces != nil && r.options.Replaces(claim) != "":
			outcomes[i] = Outcome{Verdict: v1alpha1.VerdictUpdated, Reason: r.options.Replaces(claim)}
		case claim.Existing != nil:
			outcomes[i] = Outcome{Verdict: v1alpha1.VerdictSkipped}
		case r.options.DryRun:
			outcomes[i] = Outcome{Verdict: v1alpha1.VerdictCreated}
		default:
			outcomes[i] = Outcome{Verdict: v1alpha1.VerdictFailed, Reason: "it does not exist, and there is no data to fill it with"}
		}
	}
	return outcomes
}

// verifyClaim accepts a success only if the PVC exists and is not being deleted. Otherwise a StatefulSet would create a blank one.
func (r *restore) verifyClaim(ctx context.Context, t task, outcome Outcome) result {
	created, replaced := outcome.Verdict == v1alpha1.VerdictCreated, outcome.Verdict == v1alpha1.VerdictUpdated
	if !created && !replaced && outcome.Verdict != v1alpha1.VerdictSkipped {
		return failed(errors.New(cmp.Or(outcome.Reason, "its data was not restored")))
	}
	if !created || !r.options.DryRun {
		switch live, err := r.liveClaim(ctx, t); {
		case err != nil:
			return failed(err)
		case live == nil:
			return failed(errors.New("it does not exist, though its data was to be restored: restore again"))
		case live.DeletionTimestamp != nil:
			return failed(errors.New("it is being deleted: stop the pods that use it, and restore again"))
		}
	}
	if replaced {
		return result{verdict: outcome.Verdict, note: outcome.Reason}
	}
	if !created {
		if r.options.Move {
			r.claims = append(r.claims, claimLinks{Item: t.header.Item})
		}
		r.results.warn("%s exists, so it keeps its data and does not get the backup's: to replace it, set replaceData, or stop its workload and delete it first", t.target)
		return skipped(cmp.Or(outcome.Reason, "it exists"))
	}
	if t.header.Static {
		r.results.warn("%s was bound to a volume that was made by hand, which is never restored: it gets another with the backup's data", t.target)
	}
	r.claims = append(r.claims, claimLinks{t.header.Item, t.object.GetManagedFields()})
	return result{verdict: outcome.Verdict, note: outcome.Reason}
}

func (r *restore) recordClaim(t task, outcome result) {
	if outcome.err != nil && r.blockedBy == "" {
		r.blockedBy = fmt.Sprintf("%s %s/%s failed: %s", rewrite.Claim.Kind, t.target.Namespace, t.target.Name, reason(t.target, outcome.err))
	}
	r.results.record(t, outcome)
}

// missingClaims returns those of a workload's PVCs that the cluster is not known to have, for example because a filter left them out.
func (r *restore) missingClaims(ctx context.Context, t task, names iter.Seq[string]) (missing []Ref) {
	kind, _ := r.catalog.Preferred(rewrite.Claim)
	for name := range names {
		claim := Ref{Kind: rewrite.Claim.Kind, Namespace: t.target.Namespace, Name: name}
		if r.results.wasCreated(claim) {
			continue
		}
		if _, err := r.client.Get(ctx, kind, claim.Namespace, name); apierrors.IsNotFound(err) || (err != nil && r.plan.filteredClaims.Has(claim)) {
			missing = append(missing, claim)
		}
		// A StatefulSet may ask for any number of replicas.
		if len(missing) == maxMissingClaims {
			break
		}
	}
	return missing
}

const maxMissingClaims = 100

// hazard says why starting a workload would harm data, or is empty. blank are the PVCs that it would create.
func (r *restore) hazard(t task, blank []Ref) string {
	if at := slices.IndexFunc(blank, r.plan.filteredClaims.Has); at >= 0 {
		return "it would start on a blank volume: restore its PVC " + blank[at].Name + " too, or create that first"
	}
	if disks := rewrite.WrittenDisks(t.object); len(disks) > 0 && r.options.Backup != nil && t.target.Namespace != t.header.Namespace {
		return fmt.Sprintf("as a copy it would write to the original's disk, through its volume %s: restore it into its own namespace, "+
			"or label its pod template %s=true before the backup if they may share that disk", disks[0], v1alpha1.LabelExclude)
	}
	return ""
}

// noteMissingClaims reports the PVCs that a workload which was created lacks.
func (r *restore) noteMissingClaims(ctx context.Context, t task, blank []Ref) {
	if at := slices.IndexFunc(blank, r.plan.lacks); at >= 0 {
		r.results.fault("%s starts on a blank volume, since the backup does not have its PVC %s: if that had data, "+
			"delete the workload and the PVC, and restore another backup", t.target, blank[at].Name)
	} else if len(blank) > 0 {
		r.results.warn("%s starts on a blank volume, since its PVC %s neither exists nor is part of this restore", t.target, blank[0].Name)
	}
	if ControlledByWorkload(t.header.Item) {
		return
	}
	var filtered []string
	for _, claim := range rewrite.MountedClaims(t.object) {
		if r.plan.filteredClaims.Has(claim) {
			filtered = append(filtered, claim.Name)
		}
	}
	for _, claim := range r.missingClaims(ctx, t, slices.Values(filtered)) {
		r.results.fault("%s can't start, since the filter leaves out its PVC %s: restore that too, or create it", t.target, claim.Name)
	}
}
