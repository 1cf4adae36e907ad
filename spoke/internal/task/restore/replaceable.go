package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
)

const (
	protectedRemedy = "go back to a recovery point with kubectl lifeboat rollback, or restore into another namespace, " +
		"or run kubectl lifeboat unprotect, restore, and protect the application again"
)

// passingFinalizers go by themselves once no pod, snapshot or clone reads the PVC.
var passingFinalizers = []string{volume.InUseFinalizer, "snapshot.storage.kubernetes.io/pvc-as-source-protection", "provisioner.storage.kubernetes.io/cloning-protection"}

// replacement is a PVC that is to get the backup's data in place of its own.
type replacement struct {
	saved *backuprecord.Volume
	claim *corev1.PersistentVolumeClaim
	pv    *corev1.PersistentVolume
	// use and controllers are those from before the stop.
	use         volume.Use
	controllers []string
	// staged is the temporary PVC, once it has all of the backup's data.
	staged *corev1.PersistentVolumeClaim
}

// irreplaceable says why a PVC can't be given another volume, or is nil. The PV is empty if the PVC has none.
func irreplaceable(saved *backuprecord.Volume, claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) error {
	held := slices.IndexFunc(claim.Finalizers, func(finalizer string) bool { return !slices.Contains(passingFinalizers, finalizer) })
	switch {
	case saved.Data == nil:
		return fmt.Errorf("its data is missing from the backup (%s): restore another backup, or leave the PVC out", saved.Missing)
	case slices.Contains(claim.Finalizers, volume.Finalizer) || pv.Labels[volume.LineageLabel] != "":
		return errors.New("a DRPlacementControl protects it, and replicates the volume that it has now: " + protectedRemedy)
	case claim.DeletionTimestamp != nil:
		return errDeleting
	case held >= 0:
		return fmt.Errorf("its finalizer %s would keep it from getting another volume: end what set that, such as a VolumeReplication, or restore into another namespace", claim.Finalizers[held])
	case claim.Status.Phase != corev1.ClaimBound:
		return errors.New("it is not bound, so it has no data to replace: delete it, and restore again")
	case rewrite.Ephemeral(claim.Name, claim.OwnerReferences):
		return errors.New("it is an ephemeral volume, which goes with its pod: leave it out")
	case lifeboatv1.Excluded(claim):
		return fmt.Errorf("its label keeps it out of backups, so its present data could not be saved: label it %s=false, or leave it out", lifeboatv1.LabelExclude)
	case !pvc.MadeForClaim(pv):
		return fmt.Errorf("its PersistentVolume %s was made by hand, and the data would move to another disk: "+
			"restore into another namespace and copy the files, or back it up, delete the PVC, and restore again", pv.Name)
	case saved.Data.Block != pvc.Block(claim):
		return errors.New("it has another volumeMode than the PVC in the backup: restore into another namespace")
	}
	return nil
}

// planReplacements has a restore find the PVCs to replace before it writes anything, and end if one can't be.
func (f *volumeRestorer) planReplacements(ctx context.Context, options *resources.Options) {
	if !f.Order.ReplaceData || f.Replacer.State.Committed {
		return
	}
	f.replacements = map[types.NamespacedName]*replacement{}
	options.Replaces = func(claim resources.Claim) string {
		return f.replacements[client.ObjectKeyFromObject(claim.PVC)].preview()
	}
	earlier := options.Inspect
	options.Inspect = func(objects resources.Objects) error {
		if earlier != nil {
			if err := earlier(objects); err != nil {
				return err
			}
		}
		var faults []string
		picked := pickedData{saved: f.saved, mounted: sets.New[string]()}
		err := objects(func(item resources.Item, object *unstructured.Unstructured) {
			if picked.see(item, object); item.GroupKind() != rewrite.Claim {
				return
			}
			key := client.ObjectKeyFromObject(object)
			if err := f.planReplacement(ctx, f.saved[types.NamespacedName{Namespace: item.Namespace, Name: item.Name}], key); err != nil {
				faults = append(faults, fmt.Sprintf("the data of PVC %s can't be replaced: %v", key, err))
			}
		})
		if len(faults) == 0 && !picked.found {
			faults = append(faults, picked.lack(f.Order.RestoreOptions, f.selects))
		}
		if err == nil && len(faults) > 0 {
			err = errors.New("nothing was restored: " + strings.Join(faults, "; "))
		}
		return err
	}
}

func (f *volumeRestorer) planReplacement(ctx context.Context, saved *backuprecord.Volume, key types.NamespacedName) error {
	existing, err := f.claim(ctx, key)
	switch {
	case err != nil || existing == nil || existing.Annotations[restoredByAnnotation] == string(f.Task):
		return err
	case saved == nil && len(f.Order.IncludedObjects) > 0:
		return errors.New("the backup has no data of it, since it was excluded or had no volume: restore another backup")
	case saved == nil:
		return nil
	case f.Order.Undo == nil:
		return errors.New("the hub has named no backup for its present data: upgrade the hub")
	case f.Location.Store.ReadOnly():
		return fmt.Errorf("BackupBucket %s is read-only, so its present data could not be saved: restore into another namespace, or delete the PVC first", f.Location.Store.Name())
	}
	planned := &replacement{saved: saved, claim: existing}
	if err := f.checkReplaceable(ctx, planned); err != nil {
		return err
	}
	var (
		pods      corev1.PodList
		namespace corev1.Namespace
	)
	if err := errors.Join(f.Live.List(ctx, &pods, client.InNamespace(key.Namespace)), f.Live.Get(ctx, client.ObjectKey{Name: key.Namespace}, &namespace)); err != nil {
		return err
	}
	if planned.use = volume.UseOf(existing, pods.Items, namespace.ObjectMeta); planned.use.RunAs == nil {
		planned.use.RunAs, planned.use.Scheduling = &saved.RunAs, saved.Scheduling
	}
	f.replacements[key] = planned
	return nil
}

// checkReplaceable reads the PVC, its volume and its workloads anew, and fails if its data can't be replaced now.
func (f *volumeRestorer) checkReplaceable(ctx context.Context, r *replacement) error {
	claim, err := f.claim(ctx, client.ObjectKeyFromObject(r.claim))
	if err != nil {
		return err
	} else if claim == nil || claim.UID != r.claim.UID {
		return errors.New("it was deleted during the restore: restore again")
	}
	if r.claim, r.pv = claim, (&corev1.PersistentVolume{}); claim.Status.Phase == corev1.ClaimBound {
		if err := f.Live.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, r.pv); err != nil {
			return err
		}
	}
	if err := irreplaceable(r.saved, r.claim, r.pv); err != nil {
		return err
	}
	users := usersOf(f.Task, []lifeboatv1.ClaimReference{{Namespace: claim.Namespace, Name: claim.Name}})
	namespaces, err := workload.ReadNamespaces(ctx, f.Live, users.ID, users.Namespaces)
	if err != nil {
		return err
	}
	if other, namespace := namespaces.OtherCopy(); strings.HasPrefix(other, workload.RestorePrefix) {
		return fmt.Errorf("another Restore is replacing data in namespace %s: restore again once it has ended", namespace)
	} else if other != "" {
		// A recovery point would hold the workloads as they are stopped, and a failover would never start them.
		return fmt.Errorf("a DRPlacementControl captures or has stopped the workloads of namespace %s: %s", namespace, protectedRemedy)
	}
	running, err := f.Replacer.Stopper.Find(ctx, users)
	if bare := running.BarePods(); len(bare) > 0 {
		return fmt.Errorf("a pod mounts it that no controller would start again: run kubectl -n %s delete pod %s on the cluster, and restore again", claim.Namespace, strings.Join(bare, " "))
	}
	r.controllers = running.Controllers()
	return err
}

// preview is what a dry run says of the PVC. It is empty for nil.
func (r *replacement) preview() string {
	switch {
	case r == nil:
		return ""
	case len(r.controllers) == 0:
		return "its data would be saved and then replaced"
	}
	return "its data would be saved and then replaced, with these stopped meanwhile: " + strings.Join(r.controllers, ", ")
}
