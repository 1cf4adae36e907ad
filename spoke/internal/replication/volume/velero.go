package volume

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/coverage"
)

// excluded reports whether a label keeps the PVC from being replicated. Velero's never ends a protection that has begun:
// the standby would drop its copy, and whoever set the label may only have meant to stop Velero's backups.
func (all *objects) excluded(claim *corev1.PersistentVolumeClaim) bool {
	if !lifeboatv1.ExcludedForVelero(claim) {
		return lifeboatv1.Excluded(claim)
	}
	pv := all.pvs[claim.Spec.VolumeName]
	return !slices.Contains(claim.Finalizers, Finalizer) && (pv == nil || pv.Labels[LineageLabel] == "")
}

// optedOut reports whether Velero's annotation accepts that the PVC comes back blank. One that is not among the objects would not come back at all.
func (all *objects) optedOut(claim *corev1.PersistentVolumeClaim) bool {
	return (all.group.Spec.KubeObjectProtection == nil || objectSelector(all.group).Matches(labels.Set(claim.Labels))) && coverage.OptedOut(all.workloads, claim)
}

// veleroNotes says what Velero's label and annotation do to the application's volumes, since they were not written for Lifeboat.
func (all *objects) veleroNotes() (notes []string) {
	workloads, selected := all.applicationWorkloads(), objectSelector(all.group)
	var optedOut, kept []string
	for i := range all.claims {
		claim := &all.claims[i]
		hasLabel := lifeboatv1.ExcludedForVelero(claim)
		if !Movable(claim) || (!hasLabel && (lifeboatv1.Excluded(claim) || !all.optedOut(claim))) {
			continue
		}
		ours := matches(&all.group.Spec.PVCSelector, claim.Labels) || selected.Matches(labels.Set(claim.Labels)) ||
			slices.ContainsFunc(workloads, func(w coverage.Workload) bool { return w.Uses(claim) })
		switch name := "PVC " + claim.Namespace + "/" + claim.Name; {
		case !ours:
		case all.replicated(claim):
			kept = append(kept, name)
		case hasLabel:
			notes = append(notes, fmt.Sprintf("the data in %s is left out for the label %s", name, lifeboatv1.LabelVeleroExclude))
		default:
			optedOut = append(optedOut, name)
		}
	}
	slices.Sort(notes)
	if optedOut = append(slices.Sorted(slices.Values(optedOut)), coverage.OptedOutInline(workloads)...); len(optedOut) > 0 {
		notes = append(notes, coverage.DescribeOptedOut(optedOut))
	}
	if len(kept) > 0 {
		notes = append(notes, fmt.Sprintf("the data in %s is replicated although Velero leaves it out: to stop that, label the PVC %s=true",
			coverage.Enumerate(slices.Sorted(slices.Values(kept))), lifeboatv1.LabelExclude))
	}
	return notes
}
