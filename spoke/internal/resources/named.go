package resources

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// namedObject is an entry of includedObjects, with the objects of the archive that it stands for.
type namedObject struct {
	pattern.Object
	// fullKind is the kind as matchesKind takes it.
	fullKind string
	matches  []Ref
	// nearest is the object that the fewest typing errors would explain.
	nearest  Ref
	distance int
}

type namedObjects []*namedObject

// findNamed looks up includedObjects in the archive. It returns nil if there are none.
func (r *restore) findNamed(ctx context.Context) (namedObjects, error) {
	if len(r.options.IncludedObjects) == 0 {
		return nil, nil
	}
	kinds, err := r.glossary(ctx)
	if err != nil {
		return nil, err
	}
	named, err := parseNamed(r.options.IncludedObjects, kinds)
	if err != nil {
		return nil, err
	}
	if _, err := r.source.walk(ctx, func(_ int, h archive.Header, _ []byte) { named.see(h.Item) }); err != nil {
		return nil, err
	}
	return named, nil
}

func parseNamed(entries []string, kinds glossary) (named namedObjects, _ error) {
	for _, entry := range entries {
		object, err := pattern.ParseObject(entry)
		if err != nil {
			return nil, fmt.Errorf("includedObjects: %w", err)
		}
		named = append(named, &namedObject{Object: object, fullKind: cmp.Or(kinds.fullName(object.Kind), object.Kind), distance: math.MaxInt})
	}
	return named, nil
}

func (named namedObjects) see(item Item) {
	for _, n := range named {
		sameName := strings.EqualFold(n.Name, item.Name)
		if !sameName && len(n.matches) > 0 {
			continue
		}
		kindDistance := 0
		if !matchesKind([]string{n.fullKind}, item.GroupKind(), item.Resource) {
			kindDistance = max(1, pattern.Distance(strings.ToLower(n.Kind), strings.ToLower(item.Kind)))
		} else if sameName {
			n.matches = append(n.matches, item.Ref)
		}
		if distance := kindDistance + pattern.Distance(strings.ToLower(n.Name), strings.ToLower(item.Name)); distance < n.distance {
			n.nearest, n.distance = item.Ref, distance
		}
	}
}

// meant narrows the matches as kubectl would: to Kubernetes' own kind if a custom one has the same name, and to the name exactly as it was typed.
func (n *namedObject) meant() []Ref {
	matches := n.matches
	for _, worse := range []func(Ref) bool{func(ref Ref) bool { return rewrite.Custom(ref.Group) }, func(ref Ref) bool { return ref.Name != n.Name }} {
		if better := slices.DeleteFunc(slices.Clone(matches), worse); len(better) > 0 {
			matches = better
		}
	}
	return matches
}

// refs is nil if no object is named.
func (named namedObjects) refs() sets.Set[Ref] {
	if named == nil {
		return nil
	}
	refs := sets.New[Ref]()
	for _, n := range named {
		refs.Insert(n.meant()...)
	}
	return refs
}

// faults names each entry for which no object was picked. With replaceData, an entry must not reach a namespace by accident either.
func (named namedObjects) faults(picked sets.Set[Ref], options v1alpha1.RestoreOptions) (faults []string) {
	for _, n := range named {
		var namespaces []string
		meant := n.meant()
		for _, ref := range meant {
			if picked.Has(ref) {
				namespaces = append(namespaces, ref.Namespace)
			}
		}
		switch {
		case len(meant) == 0 && n.nearest == (Ref{}):
			faults = append(faults, fmt.Sprintf("includedObjects: %q matches no object in the backup, which has none: restore another", n))
		case len(meant) == 0:
			faults = append(faults, fmt.Sprintf("includedObjects: %q matches no object in the backup, and the nearest is %s: correct it, or remove it", n, asTyped(n.nearest)))
		case len(namespaces) == 0:
			faults = append(faults, fmt.Sprintf("includedObjects: %q is %s, which the other filters leave out: widen them, or remove it", n, meant[0]))
		case len(namespaces) > 1 && options.ReplaceData && meant[0].GroupKind() == rewrite.Claim && len(options.IncludedNamespaces) == 0:
			faults = append(faults, fmt.Sprintf("includedObjects: %q is in namespaces %s: name those whose data is to be replaced in includedNamespaces", n, some(namespaces)))
		}
	}
	return faults
}

// asTyped reads as in "deployment.apps/web in namespace shop".
func asTyped(ref Ref) string {
	text := strings.ToLower(ref.GroupKind().String()) + "/" + ref.Name
	if ref.Namespace != "" {
		text += " in namespace " + ref.Namespace
	}
	return text
}
