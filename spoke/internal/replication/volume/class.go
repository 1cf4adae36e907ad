package volume

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

const (
	// storageIDLabel has one value on all the classes that lead to one storage, on any cluster.
	storageIDLabel = "ramendr.openshift.io/storageid"
	// MirrorAnnotation marks a PV that leads to a mirror from before its protection. It may need promoting while its peer is dead.
	MirrorAnnotation = "lifeboat.io/mirror"
	// replicationIDLabel has one value on the VolumeReplicationClasses at both ends of a mirror.
	replicationIDLabel                = "ramendr.openshift.io/replicationid"
	defaultReplicationClassAnnotation = "replication.storage.openshift.io/is-default-class"
)

// chooseClasses says with which classes the volume can be replicated here.
func (all *objects) chooseClasses(v *Volume) {
	pv := v.PV
	if pv == nil && v.Wanted != nil {
		pv = v.Wanted.PV
	}
	if pv != nil {
		class := find(all.storageClasses, func(class *storagev1.StorageClass) bool { return class.Name == pv.Spec.StorageClassName })
		if v.storageClass = class; pv.Spec.CSI != nil {
			v.SnapshotClass = all.snapshotClass(pv.Spec.CSI.Driver)
			all.chooseMirrorClass(v, pv)
		}
		if class != nil && pv.Spec.CSI != nil && all.group.Spec.Sync != nil {
			v.StorageID = class.Labels[storageIDLabel]
		}
		v.Expandable = class != nil && class.AllowVolumeExpansion != nil && *class.AllowVolumeExpansion
		if !pvc.Clones(class, pv) {
			v.SnapshotClass = "" // Nothing would provision a clone.
		}
	}
}

// mirrorOption is a VolumeReplicationClass, with a StorageClass whose volumes it can mirror.
type mirrorOption struct {
	dr.MirrorClass
	name      string
	isDefault bool
	// group is set in an option that mirrors volumes in a group.
	group *replicationv1.VolumeGroupReplicationClass
}

// MirrorClasses lists what this cluster can mirror under the group's policy, for the hub to pair with the peer's list.
func (o Observer) MirrorClasses(ctx context.Context, group *dr.VolumeReplicationGroup) ([]dr.MirrorClass, error) {
	all := objects{group: group}
	if err := o.readClasses(ctx, &all); err != nil {
		return nil, fmt.Errorf("listing classes: %w", err)
	}
	var classes []dr.MirrorClass
	for _, option := range all.mirrorOptions() {
		if !slices.Contains(classes, option.MirrorClass) {
			classes = append(classes, option.MirrorClass)
		}
	}
	return classes, nil
}

// mirrorOptions puts default classes first, and is otherwise in order of name, so that a choice is stable.
func (all *objects) mirrorOptions() (options []mirrorOption) {
	for i := range all.classes {
		class := &all.classes[i]
		if !all.fitsPolicy(class.Labels, class.Spec.Parameters) {
			continue
		}
		if class.Labels[storageIDLabel] == "" {
			options = append(options, optionOf(class, nil))
		}
		for j := range all.storageClasses {
			if storage := &all.storageClasses[j]; all.canMirror(class.Spec.Provisioner, class.Labels, replicationIDLabel, storage) {
				options = append(options, optionOf(class, storage))
			}
		}
	}
	slices.SortFunc(options, func(a, b mirrorOption) int {
		return cmp.Or(defaultFirst(a.isDefault, b.isDefault), cmp.Compare(a.name, b.name), cmp.Compare(a.StorageClass, b.StorageClass))
	})
	return append(options, all.groupOptions(options)...)
}

func (all *objects) fitsPolicy(labels, parameters map[string]string) bool {
	async := all.group.Spec.Async
	return !async.Synchronous() && matches(&async.ReplicationClassSelector, labels) &&
		dr.Interval(parameters["schedulingInterval"]).Duration() == async.SchedulingInterval.Duration()
}

func isDefault(annotations map[string]string) bool {
	return strings.EqualFold(strings.TrimSpace(annotations[defaultReplicationClassAnnotation]), "true")
}

func defaultFirst(a, b bool) int {
	rank := map[bool]int{true: 0, false: 1}
	return cmp.Compare(rank[a], rank[b])
}

func optionOf(class *replicationv1.VolumeReplicationClass, storage *storagev1.StorageClass) mirrorOption {
	option := mirrorOption{
		MirrorClass: dr.MirrorClass{Provisioner: class.Spec.Provisioner, ReplicationID: class.Labels[replicationIDLabel]},
		name:        class.Name,
		isDefault:   isDefault(class.Annotations),
	}
	if storage != nil {
		option.StorageClass, option.StorageID = storage.Name, storage.Labels[storageIDLabel]
	}
	return option
}

// canMirror reports whether both classes lead to the same storage. A replication class that
// names no storage fits one that is named only while the driver serves no other.
func (all *objects) canMirror(provisioner string, labels map[string]string, idLabel string, storage *storagev1.StorageClass) bool {
	id, replicationID := storage.Labels[storageIDLabel], storage.Labels[idLabel]
	switch {
	case provisioner != storage.Provisioner, replicationID != "" && replicationID != labels[idLabel]:
		return false
	case labels[storageIDLabel] != "" || id == "":
		return labels[storageIDLabel] == id
	default:
		return !slices.ContainsFunc(all.storageClasses, func(other storagev1.StorageClass) bool {
			otherID := other.Labels[storageIDLabel]
			return other.Provisioner == storage.Provisioner && otherID != "" && otherID != id
		})
	}
}

// chooseMirrorClass begins a mirror only with a class that has a counterpart on the peer.
// A mirror that exists keeps its class, and a point's volume gets the counterpart of the one it had.
func (all *objects) chooseMirrorClass(v *Volume, pv *corev1.PersistentVolume) {
	storageClass, peer := "", all.group.Spec.Order.Peer
	if v.storageClass != nil {
		storageClass = v.storageClass.Name
	}
	options := slices.DeleteFunc(all.mirrorOptions(), func(option mirrorOption) bool {
		return option.Provisioner != pv.Spec.CSI.Driver || option.StorageClass != storageClass ||
			(v.Wanted != nil && v.Wanted.ReplicationID != "" && v.Wanted.ReplicationID != option.ReplicationID)
	})
	begun := v.Mirrored() || v.Replication != nil || pv.Annotations[MirrorAnnotation] == "true"
	mirrorable, inGroup := len(options) > 0 || all.hasGroupClass(pv.Spec.CSI.Driver), all.group.Spec.MirrorInGroups && all.group.Spec.Sync == nil
	options = slices.DeleteFunc(options, func(option mirrorOption) bool {
		if begun {
			return option.GroupReplicationID != v.namedGroup().ReplicationID
		}
		return (option.group != nil) != inGroup
	})
	paired := func(option *mirrorOption) bool {
		return peer != nil && slices.Contains(peer.Classes, option.MirrorClass)
	}
	chosen := find(options, paired)
	if begun {
		inUse := find(options, func(option *mirrorOption) bool {
			return v.Replication != nil && v.Replication.Spec.VolumeReplicationClass == option.name
		})
		for i := range all.classes {
			if class := &all.classes[i]; v.Replication != nil && v.Replication.Spec.VolumeReplicationClass == class.Name {
				v.mirrorInterval = dr.Interval(class.Spec.Parameters["schedulingInterval"]).Duration()
			}
		}
		v.slowMirror = v.mirrorInterval > all.group.Spec.Async.SchedulingInterval.Duration()
		chosen = cmp.Or(inUse, chosen, find(options, func(*mirrorOption) bool { return true }))
		v.unpaired = v.Mirrored() && peer != nil && (chosen == nil || !paired(chosen))
	}
	if chosen != nil {
		v.ReplicationClass, v.replicationID, v.groupClass = chosen.name, chosen.ReplicationID, chosen.group
	}
	if inGroup && v.namedGroup().IsZero() && v.groupClass == nil && (begun || mirrorable) {
		v.ungrouped = v.whyUngrouped(begun, peer != nil, storageClass)
	}
}

// GroupSlowerThan reports whether the volume is in a mirror group that can't keep to an interval.
func (v *Volume) GroupSlowerThan(interval time.Duration) bool {
	return v.group != nil && v.mirrorInterval > interval
}

// Unpaired says why the peer could not promote the volume's mirror. It is zero if the peer could, or has not reported yet.
func (v *Volume) Unpaired() conditions.Condition {
	if !v.unpaired {
		return conditions.Condition{}
	}
	if v.group != nil {
		return conditions.Stalled(dr.ReasonNoPeerClass, "PVC %s is mirrored in a group, but its classes have no counterpart on the peer: %s",
			v.Name, groupClassesNeeded(v.PV.Spec.StorageClassName))
	}
	return conditions.Stalled(dr.ReasonNoPeerClass, "PVC %s is mirrored, but its classes have no counterpart on the peer: each cluster needs the StorageClass %q, and a "+
		"VolumeReplicationClass with the policy's interval, that StorageClass's %s, and the same %s as on the other",
		v.Name, v.PV.Spec.StorageClassName, storageIDLabel, replicationIDLabel)
}
