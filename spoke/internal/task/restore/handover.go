package restore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

const (
	// taskLabel is on temporary PVCs, and on fully restored PVs until they have their final PVC.
	taskLabel          = "lifeboat.io/restore-task"
	handoverAnnotation = "lifeboat.io/restore-handover"

	pollInterval    = 100 * time.Millisecond
	handoverTimeout = 2 * time.Minute
)

// handover moves a restored PV from its temporary PVC to the final one. It is stored on the PV once the
// data is complete, and has all that a restarted agent needs to finish.
type handover struct {
	FormatVersion int                                  `json:"formatVersion,omitempty"`
	Temporary     corev1.ObjectReference               `json:"temporary"`
	Claim         *corev1.PersistentVolumeClaim        `json:"claim"`
	ReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"reclaimPolicy"`
	// Replaces is the PVC that has Claim's name until then, if any. Such a handover goes on only once its task has committed the replacement.
	Replaces types.UID `json:"replaces,omitempty"`
}

func readHandover(pv *corev1.PersistentVolume) (h handover, _ error) {
	what, note := "the annotation "+handoverAnnotation+" of PersistentVolume "+pv.Name, []byte(pv.Annotations[handoverAnnotation])
	if err := version.CheckJSONFormat(what, note, replacingFormat); err != nil {
		return h, err
	}
	if json.Unmarshal(note, &h) != nil || h.Claim == nil {
		return h, fmt.Errorf("%s was changed: delete that volume and restore again", what)
	}
	return h, nil
}

// next returns the next step, or errNotOurs if another PVC has taken the name. Either PVC may be nil.
func (h handover) next(pv *corev1.PersistentVolume, temporary, claim *corev1.PersistentVolumeClaim, now time.Time) (pvc.Step, error) {
	if h.Replaces != "" {
		return h.nextReplacing(pv, temporary, claim, now)
	}
	ref := pv.Spec.ClaimRef
	named := ref != nil && ref.Namespace == h.Claim.Namespace && ref.Name == h.Claim.Name
	ours := claim != nil && (claim.Spec.VolumeName == pv.Name || named && ref.UID == claim.UID && claim.Spec.VolumeName == "")
	holder := temporary
	switch {
	case temporary != nil:
	case claim != nil && !ours, claim == nil && named && ref.UID != "":
		return "", errNotOurs
	case named:
		holder = claim
	}
	step, _ := pvc.Rebind(pv, holder, client.ObjectKeyFromObject(h.Claim), now)
	return step, nil
}

// handOver gives the restored volume of temporary to claim, even if ctx has ended.
func (c Cluster) handOver(ctx context.Context, task types.UID, temporary, claim *corev1.PersistentVolumeClaim) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handoverTimeout)
	defer cancel()
	pv, err := c.announce(ctx, task, temporary, handover{Claim: claim})
	if err != nil {
		return err
	}
	return c.complete(ctx, pv)
}

// announce stores a handover on the volume of temporary, and has the volume outlast that PVC.
func (c Cluster) announce(ctx context.Context, task types.UID, temporary *corev1.PersistentVolumeClaim, h handover) (*corev1.PersistentVolume, error) {
	pv := &corev1.PersistentVolume{}
	return pv, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := c.Live.Get(ctx, client.ObjectKey{Name: temporary.Spec.VolumeName}, pv); err != nil {
			return err
		}
		if pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID != temporary.UID {
			return fmt.Errorf("the temporary PVC %s lost its volume: restore again", temporary.Name)
		}
		h.Temporary, h.ReclaimPolicy = *pv.Spec.ClaimRef, pv.Spec.PersistentVolumeReclaimPolicy
		text, err := json.Marshal(h)
		if err != nil {
			return err
		}
		metav1.SetMetaDataLabel(&pv.ObjectMeta, taskLabel, string(task))
		metav1.SetMetaDataAnnotation(&pv.ObjectMeta, handoverAnnotation, string(text))
		pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
		return c.Client.Update(ctx, pv)
	})
}

// complete takes a handover from its current step to its end, unless it is a Replacer's.
func (c Cluster) complete(ctx context.Context, annotated *corev1.PersistentVolume) error {
	h, err := readHandover(annotated)
	if err != nil || h.Replaces != "" {
		return err
	}
	var outcome error
	err = wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (ended bool, _ error) {
		ended, outcome = c.advance(ctx, annotated.Name, h)
		return ended, nil
	})
	if err != nil {
		return errors.Join(fmt.Errorf("PersistentVolume %s holds the data, and could not be bound in time: check it and the finalizers of PVC %s",
			annotated.Name, h.Temporary.Name), outcome)
	}
	return outcome
}

// advance takes one step. After an error the caller tries again, unless ended is true.
func (c Cluster) advance(ctx context.Context, name string, h handover) (ended bool, _ error) {
	// The PV is read first, so that a write to it fails if it was bound after the claims were read.
	pv := &corev1.PersistentVolume{}
	if err := c.Live.Get(ctx, client.ObjectKey{Name: name}, pv); err != nil {
		return apierrors.IsNotFound(err), err
	}
	temporary, temporaryErr := c.claim(ctx, client.ObjectKey{Namespace: h.Temporary.Namespace, Name: h.Temporary.Name})
	claim, err := c.claim(ctx, client.ObjectKeyFromObject(h.Claim))
	if err = errors.Join(temporaryErr, err); err != nil {
		return false, err
	}
	step, failure := h.next(pv, temporary, claim, time.Now())
	if h.Replaces != "" && step == pvc.Bound {
		failure = c.inherit(ctx, claim, h)
	}
	if h.Replaces != "" && failure != nil {
		return false, failure // The old volume may have gone, so the new one is never given up.
	}
	if failure != nil || step == pvc.Bound {
		return c.end(ctx, pv, h, failure)
	}
	switch step {
	case pvc.DeleteOldClaim:
		err = c.Client.Delete(ctx, temporary)
	case deleteReplaced:
		err = c.deleteReplaced(ctx, claim)
	case pvc.ReserveVolume:
		pvc.Reserve(pv, client.ObjectKeyFromObject(h.Claim))
		err = c.Client.Update(ctx, pv)
	case pvc.CreateClaim:
		claim = h.Claim.DeepCopy()
		claim.Spec.Selector = nil
		pvc.Pin(claim, pv)
		// A quota counts the temporary PVC for a moment after it has gone.
		if err = c.Client.Create(ctx, claim); runner.NoRoom(err) {
			return false, err
		}
		namespaceGone := apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
		if refused := apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err); namespaceGone || refused && h.Replaces == "" {
			return c.end(ctx, pv, h, err)
		}
	case pvc.TouchClaim:
		pvc.Touch(claim, time.Now())
		err = c.Client.Update(ctx, claim)
	}
	return false, err
}

// end gives the PV its reclaim policy back. After a failure the PV is left Released, so that this policy applies.
func (c Cluster) end(ctx context.Context, pv *corev1.PersistentVolume, h handover, failure error) (ended bool, _ error) {
	if failure != nil {
		pv.Spec.ClaimRef = &h.Temporary
	}
	pv.Spec.PersistentVolumeReclaimPolicy = h.ReclaimPolicy
	delete(pv.Labels, taskLabel)
	delete(pv.Annotations, handoverAnnotation)
	if err := c.Client.Update(ctx, pv); err != nil {
		return false, err
	}
	return true, failure
}

// claim returns a PVC, or nil if there is none.
func (c Cluster) claim(ctx context.Context, key client.ObjectKey) (*corev1.PersistentVolumeClaim, error) {
	claim := &corev1.PersistentVolumeClaim{}
	if err := c.Live.Get(ctx, key, claim); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return claim, nil
}

// CleanUp finishes what a task's attempts left: fully restored volumes get their PVCs, and partial ones are deleted.
func (c Cluster) CleanUp(ctx context.Context, task types.UID) (failures error) {
	ctx, cancel := context.WithTimeout(ctx, handoverTimeout)
	defer cancel()
	var (
		complete corev1.PersistentVolumeList
		partial  corev1.PersistentVolumeClaimList
		ours     = client.MatchingLabels{taskLabel: string(task)}
	)
	if err := errors.Join(c.Live.List(ctx, &complete, ours), c.Live.List(ctx, &partial, ours)); err != nil {
		return err
	}
	for i := range partial.Items {
		failures = errors.Join(failures, client.IgnoreNotFound(c.Client.Delete(ctx, &partial.Items[i])))
	}
	for i := range complete.Items {
		failures = errors.Join(failures, c.complete(ctx, &complete.Items[i]))
	}
	return failures
}
