package restore

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

func claimOf(uid types.UID, volume string, phase corev1.PersistentVolumeClaimPhase) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data", UID: uid},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: volume}, Status: corev1.PersistentVolumeClaimStatus{Phase: phase},
	}
}

func deleting(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	claim = claim.DeepCopy()
	claim.DeletionTimestamp = new(metav1.Now())
	return claim
}

func TestDecide(t *testing.T) {
	saved, missing := &backuprecord.Volume{UID: "original", Data: &snapshot.Snapshot{Source: "this"}}, &backuprecord.Volume{UID: "original", Missing: "why"}
	original, blank := claimOf("original", "pv", corev1.ClaimBound), claimOf("blank", "pv", corev1.ClaimBound)
	restored := func(from, by string, phase corev1.PersistentVolumeClaimPhase) *corev1.PersistentVolumeClaim {
		claim := claimOf("copy", "pv", phase)
		claim.Annotations = map[string]string{restoredFromAnnotation: from, restoredByAnnotation: by}
		return claim
	}
	const refuse action = 0
	for name, c := range map[string]struct {
		saved    *backuprecord.Volume
		existing *corev1.PersistentVolumeClaim
		want     action
	}{
		"a free name":              {saved, nil, restoreData},
		"the original":             {saved, original, skipData},
		"the original, going":      {saved, deleting(original), refuse},
		"a blank one":              {saved, blank, refuse},
		"an earlier attempt's":     {saved, restored("this", "task", corev1.ClaimBound), restoredBefore},
		"an earlier restore's":     {saved, restored("this", "other", corev1.ClaimBound), skipData},
		"its manifest, unbound":    {saved, restored("this", "other", corev1.ClaimPending), refuse},
		"another backup's":         {saved, restored("that", "other", corev1.ClaimBound), refuse},
		"no data":                  {missing, nil, refuse},
		"no data, and a blank one": {missing, blank, refuse},
		"no data, but the same":    {missing, original, skipData},
		"never bound":              {nil, nil, createBlank},
		"never bound, and there":   {nil, blank, skipBlank},
	} {
		if got, err := decide(c.saved, c.existing, "task"); got != c.want || (err != nil) != (c.want == refuse) {
			t.Errorf("%s: got %d, %v; want %d", name, got, err, c.want)
		}
	}
}

// Each row is also where a restarted agent may find a handover.
func TestHandoverMoves(t *testing.T) {
	pv := func(claim string, uid types.UID, phase corev1.PersistentVolumePhase) *corev1.PersistentVolume {
		return &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: "pv"}, Status: corev1.PersistentVolumeStatus{Phase: phase},
			Spec: corev1.PersistentVolumeSpec{ClaimRef: &corev1.ObjectReference{Namespace: "shop", Name: claim, UID: uid}},
		}
	}
	written, reserved, taken := pv("temporary", "t", corev1.VolumeBound), pv("data", "", corev1.VolumeAvailable), pv("data", "c", corev1.VolumeBound)
	temporary := claimOf("t", "pv", corev1.ClaimBound)
	temporary.Name = "temporary"
	const abandon pvc.Step = ""
	for name, c := range map[string]struct {
		pv               *corev1.PersistentVolume
		temporary, claim *corev1.PersistentVolumeClaim
		want             pvc.Step
	}{
		"written":                     {written, temporary, nil, pvc.DeleteOldClaim},
		"the temporary is going":      {written, deleting(temporary), nil, pvc.AwaitFree},
		"free":                        {pv("temporary", "t", corev1.VolumeReleased), nil, nil, pvc.ReserveVolume},
		"not yet released":            {written, nil, nil, pvc.AwaitFree},
		"the binder has not seen it":  {pv("data", "", corev1.VolumeReleased), nil, nil, pvc.AwaitFree},
		"reserved":                    {reserved, nil, nil, pvc.CreateClaim},
		"pending":                     {reserved, nil, claimOf("c", "pv", corev1.ClaimPending), pvc.TouchClaim},
		"bound":                       {taken, nil, claimOf("c", "pv", corev1.ClaimBound), pvc.Bound},
		"a rival is binding to it":    {taken, nil, claimOf("c", "", corev1.ClaimPending), pvc.TouchClaim},
		"a rival came first":          {written, nil, claimOf("c", "", corev1.ClaimPending), abandon},
		"a rival got another volume":  {taken, nil, claimOf("c", "blank", corev1.ClaimBound), abandon},
		"its claim was deleted again": {taken, nil, nil, abandon},
	} {
		if got, err := (handover{Claim: claimOf("", "", "")}).next(c.pv, c.temporary, c.claim, time.Now()); got != c.want || (err != nil) != (c.want == abandon) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestVolumesThatSharedANodeShareOneAgain(t *testing.T) {
	var nodes volumeRestorer
	late := &storagev1.StorageClass{VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer)}
	for _, c := range []struct {
		former string
		class  *storagev1.StorageClass
		want   string
	}{{"a", late, ""}, {"b", late, ""}, {"a", late, "new-a"}, {"a", &storagev1.StorageClass{}, ""}, {"", late, ""}, {"", late, ""}} {
		_ = nodes.place(&backuprecord.Volume{Node: c.former}, c.class, func(node string) (string, error) {
			if node != c.want {
				t.Errorf("a volume of node %q was sent to %q, want %q", c.former, node, c.want)
			}
			return "new-" + c.former, nil
		})
	}
}
