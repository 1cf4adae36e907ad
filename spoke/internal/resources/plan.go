package resources

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// maxDepth limits the ordering of long chains and cycles of owners. The remaining references are added afterwards.
const maxDepth = 8

// entry is the little that a restore remembers of each object in the archive.
type entry struct {
	picked, dependency bool
	stage              rewrite.Stage
	// depth counts the owners above it in its own stage.
	depth uint8
}

// plan says which objects of an archive are restored, and in what order. It identifies them by their index in the archive.
type plan struct {
	entries []entry
	// owners are the picked objects that own other picked ones.
	owners map[types.UID]int
	// skippedDependents are the objects that a move skips although it picks their owner. An earlier group of a Recipe may have brought them.
	skippedDependents []int
	apiServices       bool
	gaps              []Gap
	// namespace reports whether one of the archive's is selected.
	namespace func(string) bool
	// unmatched, if set, says that the filter picks nothing.
	unmatched error
	// request is nil unless the archive is a backup's. So are heldClaims, the archive's PVCs,
	// and filteredClaims, those with data that the filter leaves out.
	request                    *request
	heldClaims, filteredClaims sets.Set[Ref]
}

func newPlan(ctx context.Context, from *source, options Options, mapping rewrite.Mapping) (*plan, error) {
	p := &plan{owners: map[types.UID]int{}, namespace: func(name string) bool {
		return pattern.Selects(options.IncludedNamespaces, options.ExcludedNamespaces, name)
	}}
	selector, err := newSelector(options.Filter, p.namespace, everyNamespace(options.Filter), options.Skip)
	if err != nil {
		return nil, err
	}
	selector.limitTo(options.named.refs())
	if !selector.labels.Empty() {
		if err := from.followOwners(ctx, selector); err != nil {
			return nil, err
		}
	}
	if options.Backup != nil {
		p.request, p.heldClaims, p.filteredClaims = newRequest(options.RestoreOptions, *options.Backup), sets.New[Ref](), sets.New[Ref]()
		p.request.named = options.named
	}
	children, skipped, namespaces := map[int][]types.UID{}, map[int][]types.UID{}, map[string]bool{}
	p.gaps, err = from.walk(ctx, func(index int, h archive.Header, _ []byte) {
		e := entry{stage: rewrite.StageOf(h.GroupKind())}
		if h.Finished {
			// It starts nothing, and an operator that missed it would run it again.
			e.stage = rewrite.Others
		}
		if replaced := h.GroupKind() == rewrite.StorageClass && cmp.Or(mapping.StorageClasses[h.Name], h.Name) != h.Name; !replaced {
			e.picked, e.dependency = selector.pick(h)
		}
		e.dependency = e.dependency || h.Dependency
		if p.request != nil {
			p.request.see(h, e.picked)
		}
		if p.request != nil && e.stage == rewrite.Claims {
			if p.heldClaims.Insert(mapping.Ref(h.Ref)); !e.picked && !labelledExcluded(h.Item) {
				p.filteredClaims.Insert(mapping.Ref(h.Ref))
			}
		}
		if p.entries = append(p.entries, e); !e.picked {
			if options.Move && h.Namespace != "" && h.GroupKind() != rewrite.Pod && (!ControlledByWorkload(h.Item) || e.stage == rewrite.Claims) && len(h.Owners) > 0 {
				skipped[index] = ownersOf(h.Owners)
			}
			return
		}
		p.apiServices = p.apiServices || h.GroupKind() == rewrite.APIService
		namespaces[h.Namespace] = true
		if len(h.Owners) > 0 {
			children[index] = ownersOf(h.Owners)
		}
	})
	if err = cmp.Or(err, checkMapping(mapping, namespaces)); err != nil {
		return nil, err
	}
	p.unmatched = selector.unmatched()
	others := slices.Concat(slices.Collect(maps.Values(skipped))...)
	for _, claim := range options.Claims {
		others = append(others, ownersOf(claim.OwnerReferences)...)
	}
	err = p.order(ctx, from, children, others)
	picked := sets.KeySet(p.owners)
	for index, owners := range skipped {
		if picked.HasAny(owners...) {
			p.skippedDependents = append(p.skippedDependents, index)
		}
	}
	return p, err
}

func ownersOf(references []metav1.OwnerReference) (owners []types.UID) {
	for _, owner := range references {
		owners = append(owners, owner.UID)
	}
	return owners
}

// lacks reports whether a backup looked for PVCs and does not have this one. Earlier releases
// completed such a backup even if its selector had missed the PVC of a captured workload.
func (p *plan) lacks(claim Ref) bool {
	return p.request != nil && wantsClaims(p.request.backup.Filter) && !p.heldClaims.Has(claim)
}

// checkMapping refuses to merge namespaces, because one's PVC could be mistaken for the other's.
func checkMapping(mapping rewrite.Mapping, namespaces map[string]bool) error {
	for _, name := range slices.Sorted(maps.Keys(mapping.Namespaces)) {
		if faults := validation.IsDNS1123Label(mapping.Namespaces[name]); len(faults) > 0 {
			return fmt.Errorf("namespaceMapping maps %s to %q, which is no namespace's name: %s", name, mapping.Namespaces[name], faults[0])
		}
	}
	sources := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(namespaces)) {
		target := mapping.Ref(Ref{Namespace: name}).Namespace
		if other, taken := sources[target]; taken {
			return fmt.Errorf("namespaces %s and %s would both be restored to %s: map them apart, or exclude one", other, name, target)
		}
		sources[target] = name
	}
	return nil
}

// order puts children after the owners of their own stage. others are the owners of objects that are not restored from the archive.
func (p *plan) order(ctx context.Context, from *source, children map[int][]types.UID, others []types.UID) error {
	owning := sets.New(others...)
	for _, owners := range children {
		owning.Insert(owners...)
	}
	if owning.Len() == 0 {
		return nil
	}
	_, err := from.walk(ctx, func(index int, h archive.Header, _ []byte) {
		if index < len(p.entries) && p.entries[index].picked && owning.Has(h.UID) {
			p.owners[h.UID] = index
		}
	})
	for range maxDepth {
		for child, owners := range children {
			for _, uid := range owners {
				if owner, planned := p.owners[uid]; planned && p.entries[owner].stage == p.entries[child].stage {
					p.entries[child].depth = min(maxDepth, max(p.entries[child].depth, p.entries[owner].depth+1))
				}
			}
		}
	}
	return err
}

// stage lists the picked objects of a stage.
func (p *plan) stage(stage rewrite.Stage) []int {
	var indexes []int
	for index, e := range p.entries {
		if e.picked && e.stage == stage {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// waves splits ascending indexes into groups by stage and depth. Each group is restored concurrently, after the one before.
func (p *plan) waves(indexes []int) [][]int {
	byRank := map[int][]int{}
	for _, index := range indexes {
		rank := int(p.entries[index].stage)*(maxDepth+1) + int(p.entries[index].depth)
		byRank[rank] = append(byRank[rank], index)
	}
	var waves [][]int
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		waves = append(waves, byRank[rank])
	}
	return waves
}

func controllerOf(item Item) *metav1.OwnerReference {
	return metav1.GetControllerOfNoCopy(&metav1.ObjectMeta{OwnerReferences: item.Owners})
}

func kindOf(owner metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

// ControlledByWorkload reports whether the object's controller is one of Kubernetes' or OpenShift's own workloads.
func ControlledByWorkload(item Item) bool {
	controller := controllerOf(item)
	return controller != nil && rewrite.Workload(kindOf(*controller))
}
