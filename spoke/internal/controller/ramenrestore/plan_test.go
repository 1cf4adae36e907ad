package ramenrestore

import (
	"bytes"
	"compress/gzip"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	asked   = []string{"app-0"}
	classes = []storagev1.StorageClass{{ObjectMeta: metav1.ObjectMeta{Name: "block"}, Provisioner: "fake.csi.test"}}
)

func recorded(t testing.TB, kind string) []byte {
	text, err := os.ReadFile("testdata/v1." + kind + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func pack(text []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(text) // A buffer takes all.
	_ = writer.Close()
	return packed.Bytes()
}

func unpack(pvText, claimText []byte) (records, error) {
	pv, err := decode[corev1.PersistentVolume](pack(pvText))
	if err != nil {
		return records{}, err
	}
	claim, err := decode[corev1.PersistentVolumeClaim](pack(claimText))
	return records{[]corev1.PersistentVolume{pv}, []corev1.PersistentVolumeClaim{claim}}, err
}

func TestWhatIsRefused(t *testing.T) {
	for want, change := range map[string]func(*records, *cluster){
		"no PVC of that group": func(r *records, _ *cluster) { r.claims = nil },
		"no record of its":     func(r *records, _ *cluster) { r.pvs = nil },
		"was not asked for":    func(r *records, _ *cluster) { r.claims[0].Namespace = "other" },
		"not a CSI volume":     func(r *records, _ *cluster) { r.pvs[0].Spec.HostPath = &corev1.HostPathVolumeSource{Path: "/data"} },
		"no StorageClass":      func(r *records, _ *cluster) { r.pvs[0].Spec.CSI.Driver = "other" },
		"shares its name":      func(r *records, _ *cluster) { r.claims = append(r.claims, r.claims[0]) },
		"twin is in the way":   func(r *records, c *cluster) { c.pvs = append(c.pvs, r.pvs[0]); c.pvs[0].Name = "twin" },
		"is not reserved":      func(r *records, c *cluster) { c.pvs = r.pvs },
		"a PVC of that name": func(r *records, c *cluster) {
			c.claims = append(c.claims, r.claims[0])
			c.claims[0].Spec.VolumeName = ""
		},
	} {
		g, here := NewWithT(t), cluster{classes: classes}
		found, err := unpack(recorded(t, "PersistentVolume"), recorded(t, "PersistentVolumeClaim"))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(plan(found, asked, cluster{found, classes})).To(HaveLen(1), "what exists already is no obstacle")
		change(&found, &here)
		g.Expect(plan(found, asked, here)).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestARecordIsBounded(t *testing.T) {
	NewWithT(t).Expect(unpack(bytes.Repeat([]byte(" "), maxRecord+1), nil)).Error().To(MatchError(ContainSubstring("more than 256 KiB")))
}

func FuzzRecords(f *testing.F) {
	f.Add(recorded(f, "PersistentVolume"), recorded(f, "PersistentVolumeClaim"))
	f.Add(pack([]byte("{}")), []byte("null"))
	f.Fuzz(func(t *testing.T, pvText, claimText []byte) {
		_, _ = decode[corev1.PersistentVolume](pvText) // As stored bytes, it must only not crash.
		found, err := unpack(pvText, claimText)
		if err != nil {
			return
		}
		pairs, _ := plan(found, asked, cluster{classes: classes})
		for _, p := range pairs {
			if spec := p.pv.Spec; spec.CSI.Driver != "fake.csi.test" || spec.HostPath != nil || spec.ClaimRef.Namespace != "app-0" ||
				spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain || p.claim.Namespace != "app-0" || p.claim.Finalizers != nil {
				t.Errorf("planned %v for %v", p.pv, p.claim)
			}
		}
	})
}

func TestAPVIsRestoredForThisSite(t *testing.T) {
	for clusterID, handle := range map[string]string{"west": "on-west", "east": "on-east"} {
		g := NewWithT(t)
		found, err := unpack(recorded(t, "PersistentVolume"), recorded(t, "PersistentVolumeClaim"))
		g.Expect(err).NotTo(HaveOccurred())
		pv, class := &found.pvs[0], classes[0]
		metav1.SetMetaDataAnnotation(&pv.ObjectMeta, peerHandleAnnotation, "on-west")
		pv.Spec.CSI.VolumeHandle, pv.Spec.CSI.VolumeAttributes = "on-east", map[string]string{"clusterID": "east"}
		class.Parameters = map[string]string{"clusterID": clusterID}

		pairs, err := plan(found, asked, cluster{classes: []storagev1.StorageClass{class}})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(pairs[0].pv.Spec.CSI).To(And(HaveField("VolumeHandle", handle), HaveField("VolumeAttributes", class.Parameters)))
	}
}
