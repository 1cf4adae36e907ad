package restore

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
)

// Annotations of a PVC that a restore has made.
const (
	// restoredFromAnnotation holds the source of its data, which names the backup and the PVC.
	restoredFromAnnotation = "lifeboat.io/restored-from"
	restoredByAnnotation   = "lifeboat.io/restored-by"
	warningsAnnotation     = "lifeboat.io/restore-warnings"
)

// action is what is to be done about one PVC of a backup.
type action int

const (
	// restoreData makes the PVC with its data.
	restoreData action = iota + 1
	// createBlank makes a PVC that had no volume.
	createBlank
	// skipBlank leaves a PVC for which the backup has no data.
	skipBlank
	// skipData leaves the PVC that was backed up, or that another restore has made from this backup. Either
	// holds whatever the application has written since, and not the backup's data.
	skipData
	// restoredBefore means that an earlier attempt of this restore made it.
	restoredBefore
)

var errNotOurs = errors.New("a PVC of that name exists that is not the one backed up, such as a blank one that a StatefulSet made, and it is " +
	"overwritten only on request: set replaceData, or scale its workload to zero, delete that PVC and restore again, or restore into another namespace")

var errDeleting = errors.New("a PVC of that name is being deleted: stop the pods that use it, wait until it has gone, and restore again")

// decide says what to do about a PVC. Saved is nil if the PVC had no volume, and existing is nil if its name is free.
func decide(saved *backuprecord.Volume, existing *corev1.PersistentVolumeClaim, task types.UID) (action, error) {
	switch {
	case existing != nil && existing.DeletionTimestamp != nil:
		return 0, errDeleting
	case saved == nil && existing == nil:
		return createBlank, nil
	case saved == nil:
		return skipBlank, nil
	case existing != nil && existing.UID == saved.UID:
		return skipData, nil
	case saved.Data == nil:
		return 0, fmt.Errorf("its data is missing from the backup (%s): restore another backup, or leave the PVC out with excludedKinds or labelSelector", saved.Missing)
	case existing == nil:
		return restoreData, nil
	case existing.Annotations[restoredFromAnnotation] != saved.Data.Source || existing.Status.Phase != corev1.ClaimBound:
		return 0, errNotOurs
	case existing.Annotations[restoredByAnnotation] == string(task):
		return restoredBefore, nil
	}
	return skipData, nil
}
