package resources

import (
	"cmp"
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

func labelledExcluded(item Item) bool {
	return v1alpha1.Excluded(&metav1.ObjectMeta{Labels: item.Labels})
}

// leavesOut reports whether the label lifeboat.io/exclude keeps an object out of the archive. It also covers the workloads and
// pods that the object controls, which would otherwise be restored without it. A PVC stays, to come back blank, and so does a
// Namespace, which its objects need. In a move, lifeboat.io/site-local leaves out a PVC too. It covers all else
// that the object controls, such as the Secret that an operator fills from this site's vault.
func (s *lister) leavesOut(item Item) bool {
	kind, controller := item.GroupKind(), controllerOf(item)
	siteLocal := s.move && v1alpha1.SiteLocal(&metav1.ObjectMeta{Labels: item.Labels})
	if (kind == rewrite.Claim && !siteLocal) || kind == rewrite.Namespace {
		return false
	}
	if siteLocal = siteLocal || (controller != nil && s.local.Has(controller.UID)); siteLocal {
		s.local.Insert(item.UID)
	}
	inherits := controller != nil && s.excluded.Has(controller.UID) && (rewrite.Workload(kind) || rewrite.StageOf(kind) == rewrite.Revisions)
	if inherits || siteLocal || labelledExcluded(item) {
		s.excluded.Insert(item.UID)
		return true
	}
	return false
}

// ownersFirst orders kinds so that leavesOut sees a controller before what it makes.
func ownersFirst(a, b kube.Kind) int {
	rank := func(kind schema.GroupKind) int {
		switch {
		case rewrite.Custom(kind.Group):
			return 0
		case kind == rewrite.Pod:
			return 3
		case rewrite.StageOf(kind) == rewrite.Revisions, kind.Kind == "Job":
			return 2
		}
		return 1
	}
	return cmp.Compare(rank(a.GroupKind()), rank(b.GroupKind()))
}

// takeExcludedClaims adds the excluded PVCs that a filter left out and a captured workload mounts. It can't start without them.
func (c *capture) takeExcludedClaims(ctx context.Context) error {
	kind, served := c.catalog.Preferred(rewrite.Claim)
	if !served || c.selector.excludes(rewrite.Claim, kind.Resource) {
		return nil
	}
	for _, ref := range slices.SortedFunc(maps.Keys(c.mounted.Difference(c.listedClaims)), compareRefs) {
		switch claim, err := c.client.Get(ctx, kind, ref.Namespace, ref.Name); {
		case apierrors.IsNotFound(err):
		case err != nil:
			c.gap(ref, err)
		case v1alpha1.Excluded(claim):
			c.selector.needed.Insert(ref)
			if err := c.take(ctx, kind, claim); err != nil {
				return err
			}
		}
	}
	return nil
}

// StayingKinds returns the kinds of the objects in the selection's namespaces that are labelled as excluded or site-local.
func (e *Engine) StayingKinds(ctx context.Context, selection Selection) ([]schema.GroupKind, error) {
	s, err := e.newLister(ctx, selection)
	if err != nil {
		return nil, err
	}
	kinds := sets.New[schema.GroupKind]()
	err = s.list(ctx, onlyMetadata(s.queries(ctx)), func(_ context.Context, kind kube.Kind, object *unstructured.Unstructured) error {
		if v1alpha1.Stays(object) {
			kinds.Insert(kind.GroupKind())
		}
		return nil
	})
	return kinds.UnsortedList(), cmp.Or(err, s.firstGap())
}
