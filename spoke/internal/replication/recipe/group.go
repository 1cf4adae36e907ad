package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	recipev1 "github.com/ramendr/recipe/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// group selects objects, or PVCs if it is a volume group.
type group struct {
	recipev1.Group
	volume bool
	labels labels.Selector
	// names is nil without a nameSelector.
	names *regexp.Regexp
	// backup is the group that backupRef names, if that is another.
	backup *group
}

func (p *parser) parseGroups(written spec) error {
	all := written.Groups
	if written.Volumes != nil {
		written.Volumes.Type = "volume"
		all = append(all, written.Volumes)
	}
	for _, one := range all {
		parsed, err := p.parseGroup(*one)
		if err == nil && p.groups[one.Name] != nil {
			err = errors.New("spec.volumes has the same name: rename one of them")
		}
		if err != nil {
			return fmt.Errorf("group %s: %w", one.Name, err)
		}
		p.groups[one.Name] = parsed
	}
	for _, one := range all {
		if ref := one.BackupRef; ref != "" && ref != one.Name {
			if p.groups[one.Name].backup = p.groups[ref]; p.groups[ref] == nil {
				return fmt.Errorf("group %s: its backupRef %q is no group: correct it", one.Name, ref)
			}
		}
	}
	return nil
}

func (p *parser) parseGroup(written recipev1.Group) (*group, error) {
	g := &group{Group: written, volume: written.Type == "volume"}
	switch {
	case g.Parent != "":
		return nil, unsupported("parent")
	case g.IncludedNamespacesByLabel != nil:
		return nil, errors.New("includedNamespacesByLabel is not supported: use includedNamespaces")
	case g.RestoreStatus != nil:
		return nil, unsupported("restoreStatus")
	case g.SelectResource != "" && (g.SelectResource != "pvc" || !g.volume):
		return nil, fmt.Errorf("selectResource %s is not supported: select by the objects' own labels", g.SelectResource)
	case g.NameSelector != "" && !g.volume:
		return nil, unsupported("nameSelector in a resource group")
	case g.volume && len(g.IncludedResourceTypes)+len(g.ExcludedResourceTypes) > 0:
		return nil, unsupported("a list of resource types in a volume group")
	}
	var labelsErr, namesErr error
	g.labels, labelsErr = parseLabels(cmp.Or(g.LabelSelector, &metav1.LabelSelector{}))
	g.names, namesErr = parseNames(g.NameSelector)
	err := cmp.Or(labelsErr, namesErr)
	for _, list := range [][]string{g.IncludedResourceTypes, g.ExcludedResourceTypes, g.IncludedNamespaces, g.ExcludedNamespaces} {
		for i := range list {
			list[i] = word(list[i])
			err = cmp.Or(err, pattern.Validate(list[i]))
		}
	}
	for _, namespace := range g.IncludedNamespaces {
		if !pattern.MatchesAny(namespace, p.application.Namespaces()) {
			err = cmp.Or(err, p.checkNamespace(namespace))
		}
	}
	return g, err
}

func parseLabels(written *metav1.LabelSelector) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return nil, fmt.Errorf("correct its labelSelector: %w", err)
	}
	return selector, nil
}

// parseNames takes what could be an object's name for just that, and anything else for a regular expression, as Ramen does.
func parseNames(written string) (*regexp.Regexp, error) {
	if written == "" {
		return nil, nil
	}
	if len(validation.IsDNS1123Subdomain(written)) == 0 {
		written = "^" + regexp.QuoteMeta(written) + "$"
	}
	names, err := regexp.Compile(written)
	if err != nil {
		return nil, fmt.Errorf("correct its nameSelector: %w", err)
	}
	return names, nil
}

// namesKind reports whether an entry of a list of resource types means the kind.
func namesKind(entry string, kind schema.GroupKind, resource string) bool {
	singular := word(kind.Kind)
	return pattern.MatchesAny(entry, []string{singular, resource, singular + "." + kind.Group, resource + "." + kind.Group})
}

// listsKind takes the kind's short names too, for a cluster that gets its CRD only with the objects.
func listsKind(list []string, kind schema.GroupKind, resource string, aliases ...string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return namesKind(entry, kind, resource) || slices.Contains(aliases, entry) })
}

func (g *group) hasKind(kind schema.GroupKind, resource string, aliases ...string) bool {
	return (len(g.IncludedResourceTypes) == 0 || listsKind(g.IncludedResourceTypes, kind, resource, aliases...)) && !listsKind(g.ExcludedResourceTypes, kind, resource, aliases...)
}

func (g *group) selects(namespace, name string, set labels.Set) bool {
	return pattern.Selects(g.IncludedNamespaces, g.ExcludedNamespaces, namespace) && g.labels.Matches(set) && (g.names == nil || g.names.MatchString(name))
}

// prerequisite reports whether an object is one that workloads rest on, and that comes with any group.
func prerequisite(item resources.Item) bool {
	return item.Namespace == "" || item.GroupKind() == rewrite.Claim
}

// captures reports whether one of the application's objects is in the group.
func (g *group) captures(item resources.Item) bool {
	kind, resource := item.GroupKind(), item.Resource
	switch {
	case item.Namespace == "":
		return ptr.Deref(g.IncludeClusterResources, true) && !listsKind(g.ExcludedResourceTypes, kind, resource)
	case prerequisite(item):
		return true
	case item.Labels[workload.StashLabel] != "":
		kind, resource = rewrite.Pod, "pods" // This Secret is a bare pod that was stopped.
	}
	// An operator seldom labels what it makes, and it would make a new password for the old data.
	made := slices.ContainsFunc(item.Owners, func(owner metav1.OwnerReference) bool {
		return rewrite.Custom(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group)
	})
	inNamespace := pattern.Selects(g.IncludedNamespaces, g.ExcludedNamespaces, item.Namespace)
	return g.hasKind(kind, resource, item.Aliases...) && ((made && inNamespace) || g.selects(item.Namespace, item.Name, item.Labels))
}

// restores is like captures, but leaves out what would start pods ahead of its controller, which may come with a later group.
func (g *group) restores(item resources.Item) bool {
	if controller := controllerOf(item); controller != nil && rewrite.Workload(item.GroupKind()) {
		kind := schema.FromAPIVersionAndKind(controller.APIVersion, controller.Kind)
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		if item.GroupKind() == rewrite.Pod || (resources.ControlledByWorkload(item) && !g.hasKind(kind.GroupKind(), plural.Resource)) {
			return false
		}
	}
	return g.captures(item) && (g.backup == nil || g.backup.captures(item))
}

func controllerOf(item resources.Item) *metav1.OwnerReference {
	return metav1.GetControllerOfNoCopy(&metav1.ObjectMeta{OwnerReferences: item.Owners})
}

// within reports whether outer is sure to select all that inner does.
func within(inner, outer labels.Selector) bool {
	given, _ := inner.Requirements()
	needed, _ := outer.Requirements()
	return !slices.ContainsFunc(needed, func(need labels.Requirement) bool {
		return !slices.ContainsFunc(given, func(have labels.Requirement) bool {
			if have.Key() != need.Key() || (have.Operator() != selection.Equals && have.Operator() != selection.In) {
				return have.Equal(need)
			}
			return !slices.ContainsFunc(have.ValuesUnsorted(), func(value string) bool { return !need.Matches(labels.Set{have.Key(): value}) })
		})
	})
}
