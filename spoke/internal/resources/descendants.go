package resources

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// ownerGraph finds what operators made for the objects that a label selector picks. They seldom copy their owner's labels.
type ownerGraph struct {
	selector *selector
	selected []types.UID
	// dependents has, for each owner, what it owns that the labels don't match.
	dependents map[types.UID][]types.UID
}

func newOwnerGraph(s *selector) *ownerGraph {
	return &ownerGraph{selector: s, dependents: map[types.UID][]types.UID{}}
}

func (g *ownerGraph) see(item Item) {
	kind := item.GroupKind()
	switch {
	case !g.selector.wants(kind, item.Resource), item.Namespace == "", labelledExcluded(item) && kind != rewrite.Claim:
	case g.selector.labels.Matches(labels.Set(item.Labels)):
		g.selected = append(g.selected, item.UID)
	case ControlledByWorkload(item) && kind != rewrite.Claim: // Its controller makes it again.
	case !rulesOut(g.selector.labels, item.Labels):
		for _, owner := range item.Owners {
			g.dependents[owner.UID] = append(g.dependents[owner.UID], item.UID)
		}
	}
}

// rulesOut reports whether the selector says to leave out objects with these labels, which holds whoever owns them.
func rulesOut(selector labels.Selector, set labels.Set) bool {
	requirements, _ := selector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return (r.Operator() == selection.NotIn || r.Operator() == selection.DoesNotExist) && !r.Matches(set)
	})
}

// descendants are the objects that a selected one owns, however indirectly.
func (g *ownerGraph) descendants() sets.Set[types.UID] {
	found := sets.New[types.UID]()
	for owners := slices.Clone(g.selected); len(owners) > 0; owners = owners[1:] {
		for _, dependent := range g.dependents[owners[0]] {
			if !found.Has(dependent) {
				found.Insert(dependent)
				owners = append(owners, dependent)
			}
		}
	}
	return found
}

// followOwners reads all metadata to find the selected objects' descendants. It returns the queries that are worth repeating
// in full, with the labels on those that need find nothing else.
func (s *lister) followOwners(ctx context.Context, queries []kube.Query) (narrowed []kube.Query, _ error) {
	local := sets.New[kube.Query]()
	graph, matching, owned := newOwnerGraph(s.selector), sets.New[kube.Query](), map[kube.Query][]types.UID{}
	err := s.client.List(ctx, onlyMetadata(queries), func(page kube.Page) error {
		query := kube.Query{Kind: page.Kind, Namespace: page.Namespace}
		if page.Err != nil {
			s.gapIn(page)
			return nil
		}
		for _, object := range page.Objects {
			item := itemOf(page.Kind, object)
			graph.see(item)
			if s.move && (v1alpha1.SiteLocal(object) || slices.ContainsFunc(item.Owners, func(owner metav1.OwnerReference) bool { return s.local.Has(owner.UID) })) {
				local.Insert(query)
				s.leavesOut(item)
			}
			if s.selector.labels.Matches(labels.Set(item.Labels)) {
				matching.Insert(query)
			} else if len(item.Owners) > 0 {
				owned[query] = append(owned[query], item.UID)
			}
		}
		return nil
	})
	s.selector.descendants = graph.descendants()
	for _, query := range queries {
		// PVCs that are replicated apart from the archive have selectors of their own, and pods may need what is site-local.
		if s.selector.descendants.HasAny(owned[query]...) || local.Has(query) || query.Kind.GroupKind() == rewrite.Claim {
			narrowed = append(narrowed, query)
		} else if matching.Has(query) {
			query.Labels = s.selector.labels.String()
			narrowed = append(narrowed, query)
		}
	}
	return narrowed, err
}

func onlyMetadata(queries []kube.Query) []kube.Query {
	queries = slices.Clone(queries)
	for i := range queries {
		queries[i].OnlyMetadata = true
	}
	return queries
}

// followOwners finds the selected objects' descendants in an archive.
func (s *source) followOwners(ctx context.Context, in *selector) error {
	graph := newOwnerGraph(in)
	_, err := s.walk(ctx, func(_ int, h archive.Header, _ []byte) { graph.see(h.Item) })
	in.descendants = graph.descendants()
	return err
}
