package resources

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// namesOf lists the full names of a kind, in lower case.
func namesOf(kind schema.GroupKind, resource string) []string {
	names := []string{strings.ToLower(kind.Kind), strings.ToLower(resource)}
	if kind.Group != "" {
		names = append(names, names[0]+"."+kind.Group, names[1]+"."+kind.Group)
	}
	return names
}

// matchesKind takes "services." for the core group's kind alone, and "services" for that of any group.
func matchesKind(patterns []string, kind schema.GroupKind, resource string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool {
		return p == resource+"."+kind.Group || pattern.MatchesAny(strings.ToLower(p), namesOf(kind, resource))
	})
}

// kindNames is all by which kubectl knows a kind.
type kindNames struct {
	schema.GroupKind
	resource          string
	aliases, versions []string
	categories        []string
}

// glossary resolves the names of kinds.
type glossary []kindNames

func glossaryOf(catalog *kube.Catalog) (g glossary) {
	for _, kind := range catalog.Kinds() {
		gk := kind.GroupKind()
		g = append(g, kindNames{gk, kind.Resource, catalog.Aliases(gk), catalog.Versions(gk), catalog.Categories(gk)})
	}
	return g
}

// resolve gives their full names to the filter's kinds that are typed in kubectl's other ways, as cm, deployments.v1.apps and all are.
func (g glossary) resolve(filter v1alpha1.Filter) v1alpha1.Filter {
	for _, patterns := range []*v1alpha1.Patterns{&filter.IncludedKinds, &filter.ExcludedKinds} {
		var resolved v1alpha1.Patterns
		for _, typed := range *patterns {
			name := cmp.Or(g.fullName(typed), typed)
			if members := g.category(name); len(members) > 0 {
				resolved = append(resolved, members...)
			} else {
				resolved = append(resolved, name)
			}
		}
		*patterns = resolved
	}
	return filter
}

// category lists the kinds in a category that can be captured. It is empty for the name of a kind, which never stands for others.
func (g glossary) category(typed string) (members []string) {
	for _, kind := range g {
		if matchesKind([]string{typed}, kind.GroupKind, kind.resource) {
			return nil
		}
		if slices.Contains(kind.categories, strings.ToLower(typed)) && !rewrite.OmitsKind(kind.GroupKind) {
			members = append(members, kind.resource+"."+kind.Group)
		}
	}
	return members
}

// fullName is empty for a name that is full already, or no kind's. Of two kinds with one short name, Kubernetes' own wins.
func (g glossary) fullName(typed string) string {
	name, qualifier, _ := strings.Cut(strings.ToLower(typed), ".")
	var found *kindNames
	for i, kind := range g {
		if matchesKind([]string{typed}, kind.GroupKind, kind.resource) {
			return ""
		}
		named := slices.Contains(namesOf(kind.GroupKind, kind.resource), name) || slices.Contains(kind.aliases, name)
		qualified := strings.HasPrefix(kind.Group, qualifier) ||
			slices.ContainsFunc(kind.versions, func(version string) bool { return qualifier == version+"."+kind.Group })
		if named && qualified && (found == nil || (rewrite.Custom(found.Group) && !rewrite.Custom(kind.Group))) {
			found = &g[i]
		}
	}
	if found == nil {
		return ""
	}
	return found.resource + "." + found.Group
}

// resolveKinds resolves the kinds in a restore's filters by the archive, whose CRDs may not be here yet, and then by the cluster.
func (r *restore) resolveKinds(ctx context.Context) error {
	filters := []*v1alpha1.Filter{&r.options.Filter}
	if r.options.Backup != nil {
		r.options.Backup = new(*r.options.Backup)
		filters = append(filters, &r.options.Backup.Filter)
	}
	if !slices.ContainsFunc(filters, func(f *v1alpha1.Filter) bool { return len(f.IncludedKinds)+len(f.ExcludedKinds) > 0 }) {
		return nil
	}
	kinds, err := r.glossary(ctx)
	if err != nil {
		return err
	}
	for _, filter := range filters {
		*filter = kinds.resolve(*filter)
	}
	return nil
}

// glossary has the archive's kinds, and then the cluster's.
func (r *restore) glossary(ctx context.Context) (glossary, error) {
	var held glossary
	if _, err := r.source.walk(ctx, func(_ int, h archive.Header, _ []byte) {
		if !slices.ContainsFunc(held, func(known kindNames) bool { return known.GroupKind == h.GroupKind() }) {
			held = append(held, kindNames{h.GroupKind(), h.Resource, h.Aliases, h.Versions(), nil})
		}
	}); err != nil {
		return nil, err
	}
	catalog, err := r.client.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(held, glossaryOf(catalog)), nil
}
