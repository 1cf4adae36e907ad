package restore

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

const handoverV1 = `{"temporary":{"namespace":"shop","name":"lifeboat-restore-a","uid":"1"},` +
	`"claim":{"metadata":{"name":"data","namespace":"shop"}},"reclaimPolicy":"Delete"}`

func handedOver(note string) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"lifeboat.io/restore-handover": note}}}
}

func TestAHandoverIsReadByItsVersion(t *testing.T) {
	g := NewWithT(t)
	g.Expect(readHandover(handedOver(handoverV1))).To(And(
		HaveField("Temporary.Name", "lifeboat-restore-a"), HaveField("Claim.Name", "data"), HaveField("ReclaimPolicy", corev1.PersistentVolumeReclaimDelete)))
	g.Expect(readHandover(handedOver(`{"formatVersion":3}`))).Error().To(MatchError(version.ErrNewer))
}

func FuzzHandover(f *testing.F) {
	f.Add(handoverV1)
	f.Fuzz(func(t *testing.T, note string) {
		pv := handedOver(note)
		h, err := readHandover(pv)
		if err != nil {
			return
		}
		if step, _ := h.next(pv, nil, nil, time.Now()); step != pvc.ReserveVolume {
			t.Fatalf("a free volume is not reserved for %+v", h)
		}
	})
}
