package seal_test

import (
	"fmt"
	"testing"

	"filippo.io/age"
	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/seal"
)

var secrets = seal.Secrets{AccessKeyID: "marker-id", SecretAccessKey: "marker-secret", Key: []byte("marker-key-0123456789")}

func TestOnlyTheAddresseeOpensASeal(t *testing.T) {
	g := NewWithT(t)
	addressee, err := age.GenerateX25519Identity()
	g.Expect(err).NotTo(HaveOccurred())
	stranger, err := age.GenerateX25519Identity()
	g.Expect(err).NotTo(HaveOccurred())

	sealed, err := secrets.Seal(addressee.Recipient().String())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(fmt.Sprintf("%s %+v", sealed, secrets)).NotTo(ContainSubstring("marker"))
	g.Expect(seal.Open(sealed, addressee)).To(Equal(secrets))
	g.Expect(seal.Open(sealed, stranger)).Error().To(HaveOccurred())
	g.Expect(secrets.Seal("not a key")).Error().To(MatchError(ContainSubstring("public key")))
}

func TestEveryChangeGivesAnotherRevision(t *testing.T) {
	seen := map[string]string{}
	for name, change := range map[string]func(*seal.Secrets, *lifeboatv1.Location){
		"nothing":  func(*seal.Secrets, *lifeboatv1.Location) {},
		"id":       func(s *seal.Secrets, _ *lifeboatv1.Location) { s.AccessKeyID = "x" },
		"secret":   func(s *seal.Secrets, _ *lifeboatv1.Location) { s.SecretAccessKey = "x" },
		"key":      func(s *seal.Secrets, _ *lifeboatv1.Location) { s.Key = []byte("x") },
		"bucket":   func(_ *seal.Secrets, l *lifeboatv1.Location) { l.Bucket = "x" },
		"endpoint": func(_ *seal.Secrets, l *lifeboatv1.Location) { l.Endpoint = "x" },
		"region":   func(_ *seal.Secrets, l *lifeboatv1.Location) { l.Provider.Region = "x" },
		"CA":       func(_ *seal.Secrets, l *lifeboatv1.Location) { l.CACertificates = []byte("x") },
	} {
		changed, location := secrets, lifeboatv1.Location{}
		change(&changed, &location)
		revision := changed.Revision(location)
		if other, taken := seen[revision]; taken {
			t.Errorf("changing %s and changing %s give one revision", name, other)
		}
		seen[revision] = name
	}
}
