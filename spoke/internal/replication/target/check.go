package target

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// maxNamed bounds the lacks that one message spells out.
const maxNamed = 3

// Point is what a promotion would bring to the cluster.
type Point struct {
	Objects
	Volumes []Volume
}

// Volume is a PVC whose data the point holds.
type Volume struct {
	Claim *corev1.PersistentVolumeClaim
	// Reserved means that a waiting PVC holds its room in the namespace's quotas already.
	Reserved bool
}

// Kinds are those that a cluster serves.
type Kinds interface {
	Served(schema.GroupVersionKind) (kube.Kind, bool)
	Preferred(schema.GroupKind) (kube.Kind, bool)
}

// Cluster is what the standby has. Its namespaced objects are those of the application's namespaces.
type Cluster struct {
	// Kinds and Storage are needed only for a point with objects.
	Kinds       Kinds
	Storage     pvc.Storage
	Quotas      []corev1.ResourceQuota
	LimitRanges []corev1.LimitRange
	Claims      []corev1.PersistentVolumeClaim
	// Pods leave out movers, which end before the application starts.
	Pods []corev1.Pod
	// Existing has the objects that ClassesNeeded, SiteLocalNeeded and Counted ask about.
	Existing sets.Set[archive.Ref]
}

// Check says what the point lacks of the application, or the cluster for the point. It returns the zero Condition if that is nothing.
func Check(p Point, c Cluster) conditions.Condition {
	if len(p.Gaps) > 0 {
		return conditions.Stalled(dr.ReasonObjectsFailed, "the newest recovery point may lack objects, since on the primary %s. Fix or delete its APIService there", p.Gaps[0])
	}
	lacks := slices.Concat(p.missingKinds(c), p.missingClasses(c), p.missingSiteLocal(c), p.missingStorage(c), p.beyondLimits(c), p.beyondQuotas(c))
	if len(lacks) == 0 {
		return conditions.Condition{}
	}
	if more := len(lacks) - maxNamed; more > 0 {
		lacks = append(lacks[:maxNamed], fmt.Sprintf("and %d more", more))
	}
	return conditions.Stalled(dr.ReasonTargetNotReady, "%s", strings.Join(lacks, "; "))
}

func (o Objects) refs() sets.Set[archive.Ref] {
	refs := sets.New[archive.Ref]()
	for _, header := range o.Headers {
		refs.Insert(header.Ref)
	}
	return refs
}

// missingKinds counts a CRD that the point brings only if the cluster has none of that name, which a restore would leave as it is.
func (o Objects) missingKinds(c Cluster) (lacks []string) {
	brought, seen := o.refs(), sets.New[schema.GroupVersionKind]()
	for _, header := range o.Headers {
		kind := header.GroupVersionKind()
		// Objects of one kind have other versions if its conversion webhook failed during the capture.
		key := kind.GroupKind().WithVersion(strings.Join(header.Versions(), ","))
		if seen.Has(key) {
			continue
		}
		seen.Insert(key)
		served := slices.ContainsFunc(header.Versions(), func(version string) bool {
			_, found := c.Kinds.Served(kind.GroupKind().WithVersion(version))
			return found
		})
		switch other, known := c.Kinds.Preferred(kind.GroupKind()); {
		case served || brought.Has(rewrite.RefTo(rewrite.APIService, kind.Version+"."+kind.Group)):
		case known:
			lacks = append(lacks, fmt.Sprintf("%s needs version %s, and this cluster serves %s: upgrade its CRD or API server", header.Ref, kind.Version, other.Version))
		case !brought.Has(rewrite.RefTo(rewrite.CRD, header.Resource+"."+kind.Group)):
			lacks = append(lacks, fmt.Sprintf("this cluster does not serve the kind of %s: install the CRD or API service for %s.%s", header.Ref, header.Resource, kind.Group))
		}
	}
	return lacks
}

// ClassesNeeded lists the cluster-scoped objects without which the point's pods don't start, and which the point does not bring.
func (o Objects) ClassesNeeded() (needed []archive.Ref) {
	brought := o.refs()
	need := func(group, kind, name string) {
		if ref := (archive.Ref{Group: group, Kind: kind, Name: name}); name != "" && !brought.Has(ref) && !slices.Contains(needed, ref) {
			needed = append(needed, ref)
		}
	}
	for _, w := range o.Workloads {
		need(schedulingv1.GroupName, "PriorityClass", w.Pod.PriorityClassName)
		need(nodev1.GroupName, "RuntimeClass", ptr.Deref(w.Pod.RuntimeClassName, ""))
		for _, volume := range w.Pod.Volumes {
			if volume.CSI != nil {
				need(storagev1.GroupName, "CSIDriver", volume.CSI.Driver)
			}
		}
	}
	return needed
}

func (o Objects) missingClasses(c Cluster) (lacks []string) {
	for _, class := range o.ClassesNeeded() {
		if !c.Existing.Has(class) {
			lacks = append(lacks, fmt.Sprintf("the application's pods need %s %s: install it", class.Kind, class.Name))
		}
	}
	return lacks
}
