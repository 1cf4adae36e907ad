package resources

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// results collects the outcome of each object of a restore. It is safe for concurrent use.
type results struct {
	sync.Mutex
	plan    *plan
	options Options

	progress Progress
	restored Restored
	// firstRefused is the index of the object that restored.Refusal is about. The lowest wins, so that the message is the same every time.
	firstRefused int
	// failures are listed first. Only a dry run lists the others.
	failures, others          []v1alpha1.RestoredItem
	faults, warnings, changes warnings
	// pending has the last refusal of each object that will be tried again.
	pending map[int]refusal
	// prerequisites has the CRDs, namespaces, classes, PVCs and Roles that exist. The value is true if this restore created them.
	prerequisites map[Ref]bool
	// written also has the objects that failed after their first write.
	created, written []bool
	unlinked         sets.Set[int]
	// hosts are the namespaces that have a restored workload.
	hosts sets.Set[string]
	// replaced are the PVCs whose data was replaced, for which their workloads were restarted.
	replaced []Ref
}

type refusal struct {
	target Ref
	reason string
	// cause is the whole error.
	cause error
}

func newResults(p *plan, options Options) *results {
	return &results{
		plan: p, options: options, pending: map[int]refusal{}, prerequisites: map[Ref]bool{},
		created: make([]bool, len(p.entries)), written: make([]bool, len(p.entries)), unlinked: sets.New(p.skippedDependents...), hosts: sets.New[string](),
	}
}

func (l *results) record(t task, r result) {
	l.Lock()
	defer l.Unlock()
	if r.err != nil {
		r.note = reason(t.target, r.err)
	}
	if tenant.Refused(r.err) && (l.restored.Refusal == nil || t.index < l.firstRefused) {
		l.restored.Refusal, l.firstRefused = r.err, t.index
	}
	l.written[t.index] = l.written[t.index] || r.written
	if r.unlinked {
		l.unlinked.Insert(t.index)
	}
	if r.retryable && !l.options.DryRun {
		l.pending[t.index] = refusal{t.target, r.note, r.err}
		return
	}
	delete(l.pending, t.index)
	l.created[t.index] = r.verdict == v1alpha1.VerdictCreated
	if r.err == nil && (t.stage <= rewrite.Claims || t.target.GroupKind() == rewrite.Role) {
		l.prerequisites[t.target] = l.created[t.index]
	}
	if t.stage == rewrite.Claims && r.verdict == v1alpha1.VerdictUpdated {
		l.replaced = append(l.replaced, t.target)
	}
	if rewrite.Workload(t.target.GroupKind()) && !t.header.Finished && !ControlledByWorkload(t.header.Item) {
		l.noteWorkload(t, r)
	}
	l.count(t.target, r.verdict, r.note)
}

func (l *results) noteWorkload(t task, r result) {
	if r.err == nil || r.written {
		l.hosts.Insert(t.target.Namespace)
	}
	if l.created[t.index] {
		for _, volume := range rewrite.SharedDisks(t.object) {
			l.warnings.add("volume %s of %s leads to the same disk as its source's, whose data is not in the backup", volume, t.target)
		}
	}
	if controller := controllerOf(t.header.Item); controller != nil {
		// The restore created its owner, whose operator simply created it before the restore did.
		if owner, planned := l.plan.owners[controller.UID]; planned && l.created[owner] {
			return
		}
	}
	if r.existed && !l.restarted(t) {
		l.warnings.add("%s existed and was left running, so it may not see what was restored until it restarts", t.target)
	}
}

// restarted reports whether a workload mounts a PVC whose data was replaced. Of a StatefulSet's it looks only at the first.
func (l *results) restarted(t task) bool {
	claims := rewrite.MountedClaims(t.object)
	next, stop := iter.Pull(rewrite.ClaimNames(t.object))
	defer stop()
	if name, found := next(); found {
		claims = append(claims, Ref{Kind: rewrite.Claim.Kind, Namespace: t.target.Namespace, Name: name})
	}
	return slices.ContainsFunc(claims, func(claim Ref) bool { return slices.Contains(l.replaced, claim) })
}

func (l *results) count(ref Ref, verdict v1alpha1.Verdict, note string) {
	list := &l.others
	switch verdict {
	case v1alpha1.VerdictCreated:
		l.restored.Created++
	case v1alpha1.VerdictUpdated:
		l.restored.Updated++
	case v1alpha1.VerdictSkipped:
		l.restored.Skipped++
	default:
		l.restored.Failed++
		list = &l.failures
	}
	if (list == &l.failures || l.options.DryRun) && len(*list) < v1alpha1.MaxRestoredItems {
		*list = append(*list, v1alpha1.RestoredItem{
			Kind: ref.GroupKind().String(), Namespace: ref.Namespace, Name: ref.Name, Verdict: verdict, Reason: note,
		})
	}
	if l.options.Done != nil {
		l.options.Done(ref, verdict, note)
	}
	l.progress.Done++
	l.report()
}

// giveUp fails the objects that are still refused.
func (l *results) giveUp() {
	for _, index := range l.refused() {
		l.Lock()
		l.count(l.pending[index].target, v1alpha1.VerdictFailed, l.pending[index].reason)
		delete(l.pending, index)
		l.Unlock()
	}
}

func (l *results) refused() []int {
	l.Lock()
	defer l.Unlock()
	return slices.Sorted(maps.Keys(l.pending))
}

// isPending reports whether an object was refused, and will be tried again.
func (l *results) isPending(ref Ref) bool {
	l.Lock()
	defer l.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(l.pending)), func(r refusal) bool { return r.target == ref })
}

func (l *results) toLink() []int {
	l.Lock()
	defer l.Unlock()
	return sets.List(l.unlinked)
}

func (l *results) linked(t task) {
	l.Lock()
	defer l.Unlock()
	l.unlinked.Delete(t.index)
}

// began reports whether an earlier try of this restore has written the object.
func (l *results) began(t task) bool {
	l.Lock()
	defer l.Unlock()
	return l.written[t.index]
}

// awaitOwnWebhook reports whether an object was refused for want of a webhook in a namespace that has a restored workload.
func (l *results) awaitOwnWebhook() bool {
	l.Lock()
	defer l.Unlock()
	for _, refusal := range l.pending {
		if l.hosts.Has(webhookNamespace(refusal.cause)) {
			return true
		}
	}
	return false
}

func (l *results) noteChanges(ref Ref, arrival rewrite.Arrival) {
	l.Lock()
	defer l.Unlock()
	if len(arrival.Added) > 0 {
		l.changes.add("this cluster added to %s: %s", ref, some(arrival.Added))
	}
	if len(arrival.Rewritten) > 0 {
		l.changes.add("this cluster rewrote in %s: %s", ref, some(arrival.Rewritten))
	}
}

// wasCreated reports whether this restore created one of the prerequisites.
func (l *results) wasCreated(ref Ref) bool {
	l.Lock()
	defer l.Unlock()
	return l.prerequisites[ref]
}

// definitions names the restored CRDs.
func (l *results) definitions() map[string]bool {
	l.Lock()
	defer l.Unlock()
	names := map[string]bool{}
	for ref := range l.prerequisites {
		if ref.GroupKind() == rewrite.CRD {
			names[ref.Name] = true
		}
	}
	return names
}

func (l *results) warn(format string, args ...any) {
	l.Lock()
	defer l.Unlock()
	l.warnings.add(format, args...)
}

func (l *results) fault(format string, args ...any) {
	l.Lock()
	defer l.Unlock()
	l.faults.add(format, args...)
}

func (l *results) step(name string) {
	l.Lock()
	defer l.Unlock()
	l.progress.Step = name
	l.report()
}

func (l *results) report() {
	if l.options.Progress != nil {
		l.options.Progress(l.progress)
	}
}

func (l *results) result() Restored {
	l.Lock()
	defer l.Unlock()
	restored := l.restored
	// Failures stay in the order of their stages, so that causes come before effects.
	slices.SortFunc(l.others, func(a, b v1alpha1.RestoredItem) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	items := slices.Concat(l.failures, l.others)
	restored.Items = items[:min(len(items), v1alpha1.MaxRestoredItems)]
	restored.Unlisted = restored.Failed - int64(len(restored.Items))
	if l.options.DryRun {
		restored.Unlisted = l.progress.Done - int64(len(restored.Items))
	}
	restored.Faults, restored.Warnings, restored.Changes = l.faults.list(), l.warnings.list(), l.changes.list()
	return restored
}
