package queue

import (
	"fmt"
	"slices"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
)

// selection is what a filter comes to on one cluster.
type selection struct {
	namespaces, warnings []string
}

// resolve turns patterns into namespaces. It fails if that needs the inventory and there is none.
// Plain names and a tenant's own namespace need none, so a report that lags never hides them.
func resolve(filter lifeboatv1.Filter, tenant string, inventory *lifeboatv1.Inventory) (selection, bool) {
	includes := filter.IncludedNamespaces
	if len(includes) == 0 {
		includes = []string{"*"}
	}
	var picked selection
	for _, include := range includes {
		var candidates []string
		switch {
		case tenant != "":
			candidates = []string{tenant}
		case validation.IsLiteral(include):
			candidates = []string{include}
		case inventory == nil:
			return selection{}, false
		default:
			candidates = inventory.Namespaces
		}
		matched := false
		for _, name := range candidates {
			if pattern.Match(include, name) {
				matched = true
				if pattern.Selects(nil, filter.ExcludedNamespaces, name) {
					picked.namespaces = append(picked.namespaces, name)
				}
			}
		}
		if !matched && len(picked.warnings) < agenttask.MaxWarnings/2 {
			picked.warnings = append(picked.warnings, fmt.Sprintf("includedNamespaces: %q matches no namespace", include))
		}
	}
	slices.Sort(picked.namespaces)
	picked.namespaces = slices.Compact(picked.namespaces)
	if len(picked.namespaces) == 0 && len(picked.warnings) == 0 {
		picked.warnings = []string{"excludedNamespaces leaves no namespace"}
	}
	return picked, true
}
