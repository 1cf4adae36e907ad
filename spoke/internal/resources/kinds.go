package resources

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

const howToNameKinds = "write it as for kubectl, as in Secret, cm or deployments.apps"

// CheckKinds returns a fault for each kind in a backup's filter that the cluster can't give it.
// It fails for a misspelt exclusion, with which the backup would take what it was meant to leave.
func (e *Engine) CheckKinds(ctx context.Context, selection Selection) (faults []string, _ error) {
	s, err := e.newLister(ctx, selection)
	if err != nil {
		return nil, err
	}
	return checkKinds(s.selector.filter, s.catalog.Kinds(), slices.Collect(maps.Keys(s.catalog.Failed)), s.selector.allOfCluster)
}

// checkKinds can't know the kinds of the API groups that are down. A capture reports those as gaps.
func checkKinds(filter v1alpha1.Filter, served []kube.Kind, down []string, allOfCluster bool) (faults []string, _ error) {
	var names []string
	for _, kind := range served {
		names = append(names, namesOf(kind.GroupKind(), kind.Resource)...)
	}
	for _, p := range filter.ExcludedKinds {
		name, group, _ := strings.Cut(strings.ToLower(p), ".")
		if len(matching(p, served)) > 0 || pattern.MatchesAny(group, down) {
			continue
		}
		meant := pattern.Meant(p, names)
		if meant == "" && slices.Contains(names, name) && !strings.Contains(group, ".") {
			meant = name // What follows it is a version, or a part of its group.
		}
		if meant != "" {
			return nil, fmt.Errorf("excludedKinds: %q matches no kind, and looks like a misspelling of %s: correct it, or remove it", p, meant)
		}
		// With a group, it is taken for a kind that this cluster has not installed.
		if group == "" {
			faults = append(faults, fmt.Sprintf("excludedKinds: %q matches no kind of this cluster: %s, and give its group if it is not installed", p, howToNameKinds))
		}
	}
	for _, p := range filter.IncludedKinds {
		kinds := matching(p, served)
		captured := slices.DeleteFunc(slices.Clone(kinds), func(kind kube.Kind) bool {
			// The data of a PersistentVolume comes with its PVC.
			return kind.GroupKind() != rewrite.Volume && (!kind.Copyable || rewrite.OmitsKind(kind.GroupKind()))
		})
		switch {
		case len(kinds) == 0:
			faults = append(faults, fmt.Sprintf("includedKinds: %q matches no kind of this cluster: %s", p, howToNameKinds))
		case len(captured) == 0:
			faults = append(faults, fmt.Sprintf("includedKinds: %q is never captured, since it belongs to one cluster: remove it", p))
		case onlyVolumes(captured) && !wantsClaims(filter):
			faults = append(faults, fmt.Sprintf(volumesNeedClaims, p))
		case !allOfCluster && !slices.ContainsFunc(captured, comesWithNamespaces):
			faults = append(faults, fmt.Sprintf("includedKinds: %q is cluster-scoped: set includeClusterResources to true, or remove it", p))
		}
	}
	return faults, nil
}

const volumesNeedClaims = "includedKinds: %q brings no volume by itself, since a volume comes with its PVC: include PersistentVolumeClaim"

func onlyVolumes(kinds []kube.Kind) bool {
	return len(kinds) == 1 && kinds[0].GroupKind() == rewrite.Volume
}

func wantsClaims(filter v1alpha1.Filter) bool {
	return (&selector{filter: filter}).wants(rewrite.Claim, "persistentvolumeclaims")
}

// comesWithNamespaces reports whether a backup of some namespaces can hold the kind, if only as a dependency.
func comesWithNamespaces(kind kube.Kind) bool {
	return kind.Namespaced || kind.GroupKind() == rewrite.Volume || rewrite.StageOf(kind.GroupKind()) < rewrite.Others
}

func matching(p string, kinds []kube.Kind) []kube.Kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(kind kube.Kind) bool { return !matchesKind([]string{p}, kind.GroupKind(), kind.Resource) })
}
