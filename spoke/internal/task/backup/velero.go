package backup

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/coverage"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/hook"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

// annotatedHooks picks the pods that the backup takes, and those that mount a PVC which it takes.
func (b Backup) annotatedHooks(ctx context.Context, selection resources.Selection, uses []dataUse) hook.Annotated {
	if b.Stopped != nil {
		return hook.Annotated{}
	}
	selector := selectorOf(b.Order.Filter)
	listed := sync.OnceValues(func() ([]resources.Item, error) { return b.Objects.List(ctx, selection) })
	// What an operator made is taken for its owner's labels. If that can't be told, a needless hook is the lesser harm.
	taken := func(object client.Object) bool {
		switch {
		case lifeboatv1.Excluded(object):
			return false
		case selector.Matches(labels.Set(object.GetLabels())):
			return true
		case len(object.GetOwnerReferences()) == 0:
			return false
		}
		items, err := listed()
		return err != nil || slices.ContainsFunc(items, func(item resources.Item) bool { return item.UID == object.GetUID() })
	}
	captured := func(pod *corev1.Pod) bool {
		mounted := func(claim corev1.PersistentVolumeClaim) bool {
			return claim.Namespace == pod.Namespace && slices.Contains(volume.ClaimsOf(pod), claim.Name) && taken(&claim)
		}
		return taken(pod) || slices.ContainsFunc(uses, func(use dataUse) bool { return slices.ContainsFunc(use.claims, mounted) })
	}
	// One application's broken annotation must not cost the other namespaces their backup.
	return hook.Annotated{Pods: b.Live, Captured: captured, Backup: true, Continue: len(b.Order.Namespaces) > 1}
}

// withoutOptedOut returns the PVCs whose data is to be saved, and a warning for each that Velero's annotation leaves out.
func withoutOptedOut(claims []*corev1.PersistentVolumeClaim, uses []dataUse) (saved []*corev1.PersistentVolumeClaim, warnings []string) {
	for _, claim := range claims {
		if slices.ContainsFunc(uses, func(use dataUse) bool { return coverage.OptedOut(use.workloads, claim) }) {
			warnings = append(warnings, fmt.Sprintf("%s, so it comes back blank: to save it, label the PVC %s=false",
				coverage.DescribeOptedOut([]string{"PVC " + claim.Namespace + "/" + claim.Name}), lifeboatv1.LabelExclude))
		} else {
			saved = append(saved, claim)
		}
	}
	for _, use := range uses {
		if inline := coverage.OptedOutInline(use.workloads); len(inline) > 0 {
			warnings = append(warnings, coverage.DescribeOptedOut(inline))
		}
	}
	return saved, warnings
}
