package resources

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// selector applies a filter to objects, in the archive's order. Captures and restores both use it.
type selector struct {
	filter    v1alpha1.Filter
	labels    labels.Selector
	namespace func(string) bool
	skip      func(Item) bool
	// allOfCluster selects every cluster-scoped object that the filter matches, and dependencies those that other objects need.
	allOfCluster, dependencies bool

	// needed has the objects that selected ones refer to. Those that have been selected since are in provided too.
	needed, provided, accounts sets.Set[Ref]
	// descendants are selected for their owners' labels.
	descendants sets.Set[types.UID]
	// only, unless it is nil, has all objects that may be selected for their own sake.
	only sets.Set[Ref]
	// matched means that an object was selected for its own sake.
	matched bool
}

func newSelector(filter v1alpha1.Filter, namespace func(string) bool, everyNamespace bool, skip func(Item) bool) (*selector, error) {
	var err error
	for _, p := range slices.Concat(filter.IncludedNamespaces, filter.ExcludedNamespaces, filter.IncludedKinds, filter.ExcludedKinds) {
		err = errors.Join(err, pattern.Validate(p))
	}
	if err != nil {
		return nil, err
	}
	p := &selector{
		filter: filter, labels: labels.Everything(), namespace: namespace, skip: skip,
		allOfCluster: everyNamespace, dependencies: true, needed: sets.New[Ref](), provided: sets.New[Ref](), accounts: sets.New[Ref](),
	}
	if include := filter.IncludeClusterResources; include != nil {
		p.allOfCluster, p.dependencies = *include, *include
	}
	if filter.LabelSelector != nil {
		if p.labels, err = metav1.LabelSelectorAsSelector(filter.LabelSelector); err != nil {
			return nil, fmt.Errorf("labelSelector is not valid: %w", err)
		}
	}
	return p, nil
}

// limitTo selects no other objects than these, unless they are nil, and what they can't exist without.
func (p *selector) limitTo(only sets.Set[Ref]) {
	if p.only = only; only != nil {
		// A cluster-scoped object that is named is taken unless the filter forbids those.
		p.allOfCluster = p.dependencies
	}
}

func everyNamespace(filter v1alpha1.Filter) bool {
	return len(filter.ExcludedNamespaces) == 0 && (len(filter.IncludedNamespaces) == 0 || slices.Contains(filter.IncludedNamespaces, "*"))
}

// pick reports whether an object is selected, and whether only because another needs it.
func (p *selector) pick(h archive.Header) (taken, dependency bool) {
	if rewrite.OmitsItem(h.Item) || p.excludes(h.GroupKind(), h.Resource) {
		return false, false
	}
	matched := p.includes(h.GroupKind(), h.Resource) && (p.labels.Matches(labels.Set(h.Labels)) || p.descendants.Has(h.UID))
	needed := p.needed.Has(h.Ref)
	switch {
	case h.Namespace != "":
		matched = matched && p.namespace(h.Namespace)
	case h.GroupKind() == rewrite.Namespace:
		matched = matched && p.namespace(h.Name)
	default:
		matched = matched && p.allOfCluster
		needed = p.dependencies && (needed || p.accounts.HasAny(h.Serves...))
	}
	if p.only != nil {
		matched, needed = matched && p.only.Has(h.Ref), needed && (h.GroupKind() == rewrite.Namespace || h.GroupKind() == rewrite.CRD)
	}
	if (!matched && !needed) || (p.skip != nil && p.skip(h.Item)) {
		return false, false
	}
	p.note(h)
	// A Namespace with the selector's labels is not what the selector was written for.
	p.matched = p.matched || (matched && (h.GroupKind() != rewrite.Namespace || p.labels.Empty() || len(p.filter.IncludedKinds) > 0))
	return true, !matched
}

// unmatched is an error if no object has matched the filter.
func (p *selector) unmatched() error {
	if p.matched {
		return nil
	}
	var fields []string
	add := func(field string, patterns []string) {
		if len(patterns) > 0 {
			fields = append(fields, fmt.Sprintf("%s %q", field, patterns))
		}
	}
	add("includedNamespaces", p.filter.IncludedNamespaces)
	add("excludedNamespaces", p.filter.ExcludedNamespaces)
	add("includedKinds", p.filter.IncludedKinds)
	add("excludedKinds", p.filter.ExcludedKinds)
	if !p.labels.Empty() {
		fields = append(fields, fmt.Sprintf("labelSelector %q", p.labels))
	}
	if len(fields) == 0 {
		return errors.New("there is no object to take: check the namespace and the cluster")
	}
	return fmt.Errorf("no object matches %s: correct the filter", strings.Join(fields, " and "))
}

func (p *selector) note(h archive.Header) {
	if p.needed.Has(h.Ref) {
		p.provided.Insert(h.Ref)
	}
	if h.Namespace != "" {
		p.needed.Insert(rewrite.RefTo(rewrite.Namespace, h.Namespace))
	}
	p.needed.Insert(h.Needs...)
	if h.GroupKind() == rewrite.ServiceAccount {
		p.accounts.Insert(h.Ref, Ref{Kind: h.Kind, Namespace: h.Namespace})
	}
}

// wants reports whether a kind is worth listing.
func (p *selector) wants(kind schema.GroupKind, resource string) bool {
	return !rewrite.OmitsKind(kind) && p.includes(kind, resource) && !p.excludes(kind, resource)
}

// mayWant reports whether an API group that is down may have objects to select. earlier are its kinds, or nil if those were never known.
func (p *selector) mayWant(group string, earlier, served []kube.Kind) bool {
	if anyKind := (schema.GroupKind{Group: group}); rewrite.OmitsKind(anyKind) || p.excludes(anyKind, "") {
		return false
	}
	if earlier != nil {
		return slices.ContainsFunc(earlier, func(kind kube.Kind) bool {
			return kind.Copyable && (kind.Namespaced || p.allOfCluster) && p.wants(kind.GroupKind(), kind.Resource)
		})
	}
	// A name that fits a kind of another group is taken to mean that one.
	return len(p.filter.IncludedKinds) == 0 || slices.ContainsFunc(p.filter.IncludedKinds, func(name string) bool {
		return strings.ContainsAny(name, "*?[") || !slices.ContainsFunc(matching(name, served), func(kind kube.Kind) bool { return kind.Group != group })
	})
}

func (p *selector) includes(kind schema.GroupKind, resource string) bool {
	return len(p.filter.IncludedKinds) == 0 || matchesKind(p.filter.IncludedKinds, kind, resource)
}

func (p *selector) excludes(kind schema.GroupKind, resource string) bool {
	return matchesKind(p.filter.ExcludedKinds, kind, resource)
}
