package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	groupv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumegroupsnapshot/v1"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/consistency"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
)

// +kubebuilder:rbac:groups=groupsnapshot.storage.k8s.io,resources=volumegroupsnapshots,verbs=get;create;delete
// +kubebuilder:rbac:groups=groupsnapshot.storage.k8s.io,resources=volumegroupsnapshotclasses,verbs=list
// +kubebuilder:rbac:groups=groupsnapshot.storage.k8s.io,resources=volumegroupsnapshotcontents,verbs=patch

const (
	groupKind                   = "VolumeGroupSnapshot"
	defaultGroupClassAnnotation = "groupsnapshot.storage.kubernetes.io/is-default-class"
	// snapshotQuota counts the VolumeSnapshots that the snapshot controller creates for a group, too.
	snapshotQuota corev1.ResourceName = "count/volumesnapshots.snapshot.storage.k8s.io"
)

// groupObject returns an empty object of the group snapshot API, in the version that the cluster prefers. Clusters serve
// v1beta1, v1beta2 or v1, which agree in all the fields that are used here. Its error is a NoMatch if the CRDs are absent.
func (r *Runner) groupObject(kind string) (*unstructured.Unstructured, error) {
	mapping, err := r.client.RESTMapper().RESTMapping(schema.GroupKind{Group: groupv1.GroupName, Kind: kind})
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(mapping.GroupVersionKind)
	return object, nil
}

// groupsOf splits sources into those that one VolumeGroupSnapshot could hold: they are written together, and have one driver.
func groupsOf(sources []*source) (groups [][]*source) {
	for _, set := range consistency.WrittenTogether(sources, func(s *source) []types.NamespacedName { return s.Writers }) {
		byDriver := map[string][]*source{}
		for _, s := range set {
			byDriver[s.driver()] = append(byDriver[s.driver()], s)
		}
		for _, group := range byDriver {
			groups = append(groups, group)
		}
	}
	return groups
}

// GroupClass returns the driver's default among the selected VolumeGroupSnapshotClasses, or else its first by name. It is empty if there is none.
func (r *Runner) GroupClass(ctx context.Context, driver string, selected *metav1.LabelSelector) (name string, _ error) {
	selector, err := metav1.LabelSelectorAsSelector(selected)
	if err != nil {
		return "", err
	}
	class, err := r.groupObject(groupKind + "Class")
	if meta.IsNoMatchError(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	classes := &unstructured.UnstructuredList{Object: class.Object}
	if err := r.live.List(ctx, classes, client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return "", client.IgnoreNotFound(err)
	}
	for _, class := range classes.Items {
		fits := class.Object["driver"] == driver && class.GetDeletionTimestamp() == nil
		if fits && (name == "" || class.GetAnnotations()[defaultGroupClassAnnotation] == "true") {
			name = class.GetName()
		}
	}
	if name == "" && !selector.Empty() {
		return "", fmt.Errorf("the policy's volumeGroupSnapshotClassSelector matches no class of driver %s", driver)
	}
	return name, nil
}

// takeGroup snapshots the sources at one instant, and gives each its VolumeSnapshot. It does nothing if their driver has no class for that.
func (f *Snapshots) takeGroup(ctx context.Context, sources []*source) error {
	r, c := f.runner, f.operation
	class, err := r.GroupClass(ctx, sources[0].driver(), &sources[0].GroupClasses)
	if class == "" {
		return err
	}
	if err := r.checkSnapshotQuota(ctx, c.namespace, len(sources)); err != nil {
		return err
	}
	// A VolumeGroupSnapshot finds its PVCs by label only. Each has a label of its own, since a backup and a sync may overlap.
	name := c.name(groupPrefix, sources[0].Claim.Name)
	label := moverlabels.GroupLabelPrefix + name
	for _, s := range sources {
		if err := r.labelClaim(ctx, s.Claim, label, `"true"`); err != nil {
			return err
		}
	}
	group, err := r.groupObject(groupKind)
	if err != nil {
		return err
	}
	if group.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&groupv1.VolumeGroupSnapshot{
		TypeMeta: metav1.TypeMeta{APIVersion: group.GetAPIVersion(), Kind: groupKind}, ObjectMeta: c.meta(c.namespace, name),
		Spec: groupv1.VolumeGroupSnapshotSpec{
			VolumeGroupSnapshotClassName: &class,
			Source:                       groupv1.VolumeGroupSnapshotSource{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{label: "true"}}},
		},
	}); err != nil {
		return err
	}
	if err := r.client.Create(ctx, group); err != nil {
		return err
	}
	members, err := r.awaitMembers(ctx, group, sources)
	for i, member := range members {
		sources[i].taken, sources[i].snapshot, sources[i].group = member, member, name
	}
	return err
}

// labelClaim sets a label to a JSON value, or removes it for null.
func (r *Runner) labelClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim, label, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"labels":{%q:%s}}}`, claim.UID, label, value)
	return r.client.Patch(ctx, claim.DeepCopy(), client.RawPatch(types.MergePatchType, patch))
}

// checkSnapshotQuota spares a capture the wait for VolumeSnapshots that the snapshot controller would be refused.
func (r *Runner) checkSnapshotQuota(ctx context.Context, namespace string, needed int) error {
	var quotas corev1.ResourceQuotaList
	if err := r.client.List(ctx, &quotas, client.InNamespace(namespace)); err != nil {
		return err
	}
	for _, quota := range quotas.Items {
		hard, limited := quota.Spec.Hard[snapshotQuota]
		if used := quota.Status.Used[snapshotQuota]; limited && hard.Value()-used.Value() < int64(needed) {
			return fmt.Errorf("ResourceQuota %s has no room for %d VolumeSnapshots", quota.Name, needed)
		}
	}
	return nil
}

// awaitMembers returns each source's VolumeSnapshot. The snapshot controller creates them once the storage has taken the group.
func (r *Runner) awaitMembers(ctx context.Context, group *unstructured.Unstructured, sources []*source) (members []*snapshotv1.VolumeSnapshot, _ error) {
	began := time.Now()
	lastHealthy := began
	err := r.notifier.await(ctx, group.GetNamespace(), func() (bool, error) {
		found, err := r.membersOf(ctx, group)
		if err != nil {
			return false, err
		}
		members = make([]*snapshotv1.VolumeSnapshot, len(sources))
		for i, s := range sources {
			if at := slices.IndexFunc(found, func(member snapshotv1.VolumeSnapshot) bool { return r.isSnapshotOf(ctx, &member, s) }); at >= 0 {
				members[i] = &found[at]
			}
		}
		if !slices.Contains(members, nil) {
			return true, nil
		}
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(group), group); err != nil {
			return false, err
		}
		failure := groupFailure(group)
		switch {
		case failure == nil && time.Since(began) > r.options.StartTimeout:
			return false, fmt.Errorf("it was not taken within %s: check the CSI driver", r.options.StartTimeout)
		case failure == nil:
			lastHealthy = time.Now()
		case time.Since(lastHealthy) > min(snapshotErrorTimeout, r.options.StartTimeout):
			return false, failure
		}
		return false, nil
	})
	if err != nil {
		return nil, err
	}
	return members, nil
}

// groupFailure is what a VolumeGroupSnapshot's status has against it for now.
func groupFailure(group *unstructured.Unstructured) error {
	if message, failed, _ := unstructured.NestedString(group.Object, "status", "error", "message"); failed {
		return errors.New(broker.Printable(message))
	}
	if group.Object["status"] == nil {
		return errors.New("no controller took it up: turn on the feature gate CSIVolumeGroupSnapshot of the snapshot controller and the CSI driver")
	}
	return nil
}

func (r *Runner) membersOf(ctx context.Context, group client.Object) ([]snapshotv1.VolumeSnapshot, error) {
	var snapshots snapshotv1.VolumeSnapshotList
	err := r.client.List(ctx, &snapshots, client.InNamespace(group.GetNamespace()))
	return slices.DeleteFunc(snapshots.Items, func(snapshot snapshotv1.VolumeSnapshot) bool {
		return !slices.ContainsFunc(snapshot.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == group.GetUID() })
	}), err
}

// isSnapshotOf also goes by the volume's handle. The snapshot controller can't name the PVC while an alias has the same handle.
func (r *Runner) isSnapshotOf(ctx context.Context, member *snapshotv1.VolumeSnapshot, s *source) bool {
	claim := ptr.Deref(member.Spec.Source.PersistentVolumeClaimName, "")
	if claim != "" && !strings.HasPrefix(claim, aliasPrefix) {
		return claim == s.Claim.Name
	}
	var content snapshotv1.VolumeSnapshotContent
	return contentOf(member) != "" && r.live.Get(ctx, client.ObjectKey{Name: contentOf(member)}, &content) == nil &&
		ptr.Deref(content.Spec.Source.VolumeHandle, "") == s.pv.Spec.CSI.VolumeHandle
}

func contentOf(snapshot *snapshotv1.VolumeSnapshot) string {
	return ptr.Deref(ptr.Deref(snapshot.Status, snapshotv1.VolumeSnapshotStatus{}).BoundVolumeSnapshotContentName, "")
}
