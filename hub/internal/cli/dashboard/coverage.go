package dashboard

import (
	"slices"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/coverage"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// coverageView has the counts, and the first gaps.
type coverageView struct {
	Counts []coverage.Count `json:"counts,omitempty"`
	Gaps   []coverage.Row   `json:"gaps,omitempty"`
	Total  int              `json:"total"`
}

// coverageOf is nil unless the whole hub is read, since what is not seen would count as unprotected.
func coverageOf(seen *snapshot) *coverageView {
	if slices.ContainsFunc([]string{"managedclusters", "managedclusterviews", "drplacementcontrols", "backups"}, func(resource string) bool {
		return seen.readings[resource] != reading{Access: live}
	}) {
		return nil
	}
	f := &coverage.Fleet{
		Clusters: fleet.ByName(seen.clusters...), Inventories: map[string]*lifeboatv1.Inventory{}, Buckets: fleet.ByName(seen.buckets...),
		Applications: seen.applications, Backups: seen.backups, Drills: seen.drills,
	}
	for i := range seen.inventories {
		var inventory lifeboatv1.ClusterInventory
		if ocm.Interpret(&seen.inventories[i], &inventory).State == ocm.Present {
			f.Inventories[seen.inventories[i].Namespace] = &inventory.Status
		}
	}
	rows := f.Rows()
	gaps := coverage.Gaps(rows)
	shown := &coverageView{Counts: coverage.Counts(rows), Total: len(gaps)}
	// A PVC without protection is worse news than a namespace, which may be empty.
	for _, namespaces := range []bool{false, true} {
		for _, gap := range gaps {
			if gap.Protection == coverage.AtRisk && gap.Application != "" {
				gap.Message = "See application " + gap.Application
			}
			if gap.IsNamespace() == namespaces && len(shown.Gaps) < jobsShown {
				shown.Gaps = append(shown.Gaps, coverage.Row{
					Cluster: gap.Cluster, Namespace: gap.Namespace, PVC: gap.PVC, Protection: gap.Protection, Message: conditions.Clip(gap.Message, maxNote),
				})
			}
		}
	}
	return shown
}
