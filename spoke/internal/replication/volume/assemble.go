package volume

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/consistency"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/coverage"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/kubevirt"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// Set is a group's volumes, sorted by name.
type Set struct {
	Volumes []*Volume
	groups  []*mirrorGroup
	// Unbound names the selected PVCs that have no volume yet.
	Unbound []string
	// Provisioning means that a pod waits for one of those.
	Provisioning bool
	// UnusedSince is when the newest of them was created, if they all wait for a first pod that has not come.
	UnusedSince time.Time
	// Unprotected names the namespace's bound PVCs that no group selects, and that are not excluded.
	Unprotected []string
	// Uncaptured is the data of a running application that no recovery point has.
	Uncaptured []coverage.Fault
	// Split are the sets of PVCs that are written together, and of which another group has some.
	Split []consistency.Fault
	// Machines names the KubeVirt machines and instances of a running application.
	Machines []string
	// Notes say which volumes Velero's exclusions leave out, and which they don't.
	Notes []string
}

// objects are what a Set is assembled from. They belong to the cache, and must not be changed.
type objects struct {
	group             *dr.VolumeReplicationGroup
	wanted            []recoverypoint.Volume
	groups            []dr.VolumeReplicationGroup
	claims            []corev1.PersistentVolumeClaim
	pods              []corev1.Pod
	workloads         []coverage.Workload
	replications      []replicationv1.VolumeReplication
	classes           []replicationv1.VolumeReplicationClass
	groupClasses      []replicationv1.VolumeGroupReplicationClass
	groupReplications []replicationv1.VolumeGroupReplication
	groupContents     []replicationv1.VolumeGroupReplicationContent
	storageClasses    []storagev1.StorageClass
	snapshotClass     func(driver string) string
	pvs               map[string]*corev1.PersistentVolume
	attached          map[string]bool
	namespaces        map[string]metav1.ObjectMeta
	// descendants are PVCs and workloads with uncaptured data that a selected object owns.
	descendants []types.UID
}

func (all *objects) useOf(claim *corev1.PersistentVolumeClaim) Use {
	return UseOf(claim, all.pods, all.namespaces[claim.Namespace])
}

// selects reports whether the group protects the claim.
func (all *objects) selects(group *dr.VolumeReplicationGroup, claim *corev1.PersistentVolumeClaim) bool {
	return Movable(claim) && !all.excluded(claim) && slices.Contains(group.Namespaces(), claim.Namespace) && matches(&group.Spec.PVCSelector, claim.Labels)
}

// Movable leaves out the agent's own claims, site-local ones, and those of ephemeral volumes, which each pod must get anew.
// It also leaves out a disk image until CDI has imported all of it.
func Movable(claim *corev1.PersistentVolumeClaim) bool {
	return !IsAgentClaim(claim) && !lifeboatv1.SiteLocal(claim) && !rewrite.Ephemeral(claim.Name, claim.OwnerReferences) && !kubevirt.Importing(claim)
}

// IsAgentClaim reports whether a PVC is one of Lifeboat's own, and not an application's.
func IsAgentClaim(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Labels[LineageLabel] != "" || claim.Labels[moverlabels.OwnerLabel] != ""
}

// waitsFor names the application's PVC for which the agent had this one provisioned.
func (all *objects) waitsFor(claim *corev1.PersistentVolumeClaim) string {
	if claim == nil || claim.Labels[LineageLabel] != all.group.Spec.Order.Lineage {
		return ""
	}
	return claim.Annotations[waitsForAnnotation]
}

func (all *objects) anySelects(claim *corev1.PersistentVolumeClaim) bool {
	return all.selects(all.group, claim) || find(all.groups, func(group *dr.VolumeReplicationGroup) bool { return all.selects(group, claim) }) != nil
}

func matches(selector *metav1.LabelSelector, set labels.Set) bool {
	return selectorOf(selector).Matches(set)
}

// otherPVNames lists the PVs that matter but do not have the lineage label yet.
func (all *objects) otherPVNames() ([]string, error) {
	if _, err := metav1.LabelSelectorAsSelector(&all.group.Spec.PVCSelector); err != nil {
		return nil, fmt.Errorf("spec.pvcSelector is not valid: %w", err)
	}
	var names []string
	for i := range all.claims {
		if claim := &all.claims[i]; (all.selects(all.group, claim) || all.waitsFor(claim) != "") && claim.Status.Phase == corev1.ClaimBound && claim.DeletionTimestamp == nil {
			names = append(names, claim.Spec.VolumeName)
		}
	}
	for _, wanted := range all.wanted {
		if wanted.PV != nil {
			names = append(names, wanted.PV.Name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return all.pvs[name] != nil }), nil
}

func (all *objects) assemble() (Set, error) {
	var set Set
	for _, pv := range all.pvs {
		v, err := all.volumeOf(pv)
		if err != nil {
			return Set{}, err
		}
		set.Volumes = append(set.Volumes, v)
	}
	for i := range all.claims {
		claim := &all.claims[i]
		if name := all.waitsFor(claim); name != "" && !slices.ContainsFunc(set.Volumes, func(v *Volume) bool { return v.Claim == claim }) {
			set.Volumes = append(set.Volumes, &Volume{Namespace: claim.Namespace, Name: name, Claim: claim, waiting: true, Use: all.useOf(claim)})
		}
	}
	set.findSurplus()
	set.findCrowding()
	for i := range all.wanted {
		if claim := all.wanted[i].Claim; !slices.Contains(all.group.Namespaces(), claim.Namespace) {
			return Set{}, fmt.Errorf("the recovery point has PVC %s/%s, which is outside the application's namespaces", claim.Namespace, claim.Name)
		}
		set.want(&all.wanted[i])
	}
	for _, v := range set.Volumes {
		named := find(all.claims, func(claim *corev1.PersistentVolumeClaim) bool {
			return claim.Namespace == v.Namespace && claim.Name == v.Name
		})
		if named != nil && named != v.Claim {
			v.Displaced = v.PV == nil || named.Spec.VolumeName != v.PV.Name
			if !v.Displaced && named.DeletionTimestamp != nil {
				v.DeletedPVC = named
				for _, pod := range podsUsing(named, all.pods) {
					v.PodsUsingDeletedPVC = append(v.PodsUsingDeletedPVC, pod.Name)
				}
			}
		}
		all.chooseClasses(v)
		v.privileged = all.namespaces[v.Namespace].Annotations[identity.PrivilegedAnnotation] == "true"
	}
	slices.SortFunc(set.Volumes, func(a, b *Volume) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.pvName(), b.pvName()))
	})
	set.groups = all.mirrorGroups(set.Volumes)
	var unbound []*corev1.PersistentVolumeClaim
	for i := range all.claims {
		claim := &all.claims[i]
		if claim.Status.Phase == corev1.ClaimBound && Movable(claim) && !lifeboatv1.Excluded(claim) && !all.anySelects(claim) {
			set.Unprotected = append(set.Unprotected, claim.Name)
		}
		if all.selects(all.group, claim) && claim.DeletionTimestamp == nil && all.pvs[claim.Spec.VolumeName] == nil {
			set.Unbound, unbound = append(set.Unbound, claim.Name), append(unbound, claim)
			set.Provisioning = set.Provisioning || len(all.useOf(claim).Users) > 0
		}
	}
	set.UnusedSince = all.unusedSince(unbound)
	slices.Sort(set.Unbound)
	slices.Sort(set.Unprotected)
	set.Uncaptured, set.Split, set.Notes = all.uncaptured(), all.split(), all.veleroNotes()
	set.Machines = all.machines()
	return set, nil
}

// unusedSince is zero if a volume is on its way for any of the claims.
func (all *objects) unusedSince(claims []*corev1.PersistentVolumeClaim) (since time.Time) {
	for _, claim := range claims {
		class := find(all.storageClasses, func(class *storagev1.StorageClass) bool { return class.Name == pvc.Class(claim) })
		if !pvc.BindsOnUse(claim, class) || len(all.useOf(claim).Users) > 0 {
			return time.Time{}
		}
		if created := claim.CreationTimestamp.Time; created.After(since) {
			since = created
		}
	}
	return since
}

// findSurplus marks all but the newest of the mover volumes that share a name.
func (s *Set) findSurplus() {
	for _, v := range s.Volumes {
		v.Surplus = v.ByMover() && v.Protected() && slices.ContainsFunc(s.Volumes, func(other *Volume) bool {
			return other.Key() == v.Key() && other.ByMover() && other.Protected() && byAge(v.PV, other.PV) < 0
		})
	}
}

func (s *Set) findCrowding() {
	selected := 0
	for _, v := range s.Volumes {
		if v.Selected {
			selected++
		}
	}
	for _, v := range s.Volumes {
		v.Crowded = selected > dr.MaxPVCs
	}
}

func (s *Set) want(wanted *recoverypoint.Volume) {
	at := slices.IndexFunc(s.Volumes, func(v *Volume) bool {
		if wanted.Method == dr.MethodMover {
			return v.Key() == client.ObjectKeyFromObject(wanted.Claim) && v.ByMover() && !v.Surplus
		}
		return v.pvName() == wanted.PV.Name
	})
	if at < 0 {
		at, s.Volumes = len(s.Volumes), append(s.Volumes, &Volume{})
	}
	v := s.Volumes[at]
	v.Namespace, v.Name, v.Wanted = wanted.Claim.Namespace, wanted.Claim.Name, wanted
}

func (v *Volume) pvName() string {
	if v.PV == nil {
		return ""
	}
	return v.PV.Name
}

func (all *objects) volumeOf(pv *corev1.PersistentVolume) (*Volume, error) {
	annotations, err := readAnnotations(pv)
	if err != nil {
		return nil, err
	}
	v := &Volume{PV: pv, Attached: all.attached[pv.Name]}
	v.Claim = find(all.claims, func(claim *corev1.PersistentVolumeClaim) bool {
		ref := pv.Spec.ClaimRef
		return ref != nil && ref.Namespace == claim.Namespace && ref.Name == claim.Name && (ref.UID == "" || ref.UID == claim.UID) &&
			(claim.Spec.VolumeName == "" || claim.Spec.VolumeName == pv.Name)
	})
	if v.Claim != nil {
		v.Name, v.Use = cmp.Or(all.waitsFor(v.Claim), v.Claim.Name), all.useOf(v.Claim)
		v.Namespace, v.waiting = v.Claim.Namespace, all.waitsFor(v.Claim) != ""
	}
	if annotations.Lineage == all.group.Spec.Order.Lineage {
		v.Annotations, v.Namespace, v.Name = annotations, annotations.Claim.Namespace, annotations.Claim.Name
		v.preferRecordedIdentity(all.group.Spec.Order.Step)
	} else {
		v.Rival, v.inheritedPolicy = all.rival(annotations.Lineage, v.Claim), annotations.ReclaimPolicy
	}
	v.Selected = v.Claim != nil && v.Claim.Name == v.Name && all.selects(all.group, v.Claim)
	v.Replication = find(all.replications, func(r *replicationv1.VolumeReplication) bool {
		if r.Labels[LineageLabel] != "" {
			return r.Annotations[volumeAnnotation] == pv.Name
		}
		return v.Claim != nil && r.Namespace == v.Claim.Namespace && r.Spec.DataSource.Name == v.Claim.Name
	})
	return v, nil
}

// rival names the group that has protected the volume or, failing that, an older
// one that is about to.
func (all *objects) rival(lineage string, claim *corev1.PersistentVolumeClaim) string {
	rival := find(all.groups, func(other *dr.VolumeReplicationGroup) bool {
		if lineage != "" {
			return other.Spec.Order.Lineage == lineage
		}
		return other.UID != all.group.UID && other.Spec.ReplicationState == dr.Primary && claim != nil && all.selects(other, claim) &&
			(dr.Older(other, all.group) || all.group.Spec.Order.Step == dr.StepSurvey)
	})
	switch {
	case rival == nil:
		return ""
	case rival.Spec.Order.Lineage == "":
		return fmt.Sprintf("VolumeReplicationGroup %s/%s, which is Ramen's: disable DR in Ramen first", rival.Namespace, rival.Name)
	default:
		return fmt.Sprintf("DRPlacementControl %q: delete one of the two, or relabel the PVC", rival.Name)
	}
}

// byAge puts older objects first.
func byAge(a, b metav1.Object) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}

func find[T any](items []T, match func(*T) bool) *T {
	for i := range items {
		if match(&items[i]) {
			return &items[i]
		}
	}
	return nil
}
