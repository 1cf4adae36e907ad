package hubsave

import (
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"io"
	"os"
	"path/filepath"
	"testing"

	"filippo.io/age"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/formats"
)

func TestTheSavesOfAFixtureOpenWhole(t *testing.T) {
	g := NewWithT(t)
	var kinds []string
	for _, fixture := range formats.All(t) {
		var secret corev1.Secret
		g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(fixture.Objects(t, "Secret", formats.Standby)[0].Object, &secret)).To(Succeed())
		survivor, err := age.ParseX25519Identity(string(secret.Data["identity"]))
		g.Expect(err).NotTo(HaveOccurred())
		paths, err := filepath.Glob(filepath.Join(fixture.BucketDir(), "lifeboat", "v1", "_hub", "*", "*", "1-of-1"))
		if g.Expect(err).NotTo(HaveOccurred()); len(paths) == 0 {
			continue // Its release saved no hub.
		}
		newest := paths[len(paths)-1]
		sealed, err := os.ReadFile(newest)
		g.Expect(err).NotTo(HaveOccurred())
		name := filepath.Dir(newest)
		save, err := Open(lifeboatv1.StoredHubSave{Hub: lifeboatv1.HubID(filepath.Base(filepath.Dir(name))), Name: filepath.Base(name), Parts: 1}, sealed, survivor)
		g.Expect(err).NotTo(HaveOccurred())

		packed, err := age.Decrypt(bytes.NewReader(sealed[headerSize+ed25519.SignatureSize:]), survivor)
		g.Expect(err).NotTo(HaveOccurred())
		zip, err := gzip.NewReader(packed)
		g.Expect(err).NotTo(HaveOccurred())
		plain, err := io.ReadAll(zip)
		g.Expect(err).NotTo(HaveOccurred())
		formats.ExpectWhole(t, newest, plain, save)
		for _, object := range save.Objects {
			kinds = append(kinds, object.Kind)
		}
	}
	g.Expect(kinds).To(ContainElements(KindCluster.Kind, KindBucket.Kind, KindPolicy.Kind, KindApplication.Kind))
}
