package credentials_test

import (
	"bytes"
	"fmt"
	"testing"

	"filippo.io/age"
	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

var secrets = credentials.Secrets{AccessKeyID: "marker-id", SecretAccessKey: "marker-secret", Key: []byte("marker-key-0123456789")}

func TestOnlyTheAddresseeOpensASeal(t *testing.T) {
	g := NewWithT(t)
	addressee, err := age.GenerateX25519Identity()
	g.Expect(err).NotTo(HaveOccurred())
	stranger, err := age.GenerateX25519Identity()
	g.Expect(err).NotTo(HaveOccurred())

	sealed, err := secrets.Seal(addressee.Recipient().String())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(fmt.Sprintf("%s %+v", sealed, secrets)).NotTo(ContainSubstring("marker"))
	g.Expect(credentials.Open(sealed, addressee)).To(Equal(secrets))
	g.Expect(credentials.Open(sealed, stranger)).Error().To(HaveOccurred())
	g.Expect(secrets.Seal("not a key")).Error().To(MatchError(ContainSubstring("public key")))
}

func TestEveryChangeGivesAnotherRevision(t *testing.T) {
	seen := map[string]string{}
	for name, change := range map[string]func(*credentials.Secrets, *lifeboatv1.Location){
		"nothing":  func(*credentials.Secrets, *lifeboatv1.Location) {},
		"id":       func(s *credentials.Secrets, _ *lifeboatv1.Location) { s.AccessKeyID = "x" },
		"secret":   func(s *credentials.Secrets, _ *lifeboatv1.Location) { s.SecretAccessKey = "x" },
		"key":      func(s *credentials.Secrets, _ *lifeboatv1.Location) { s.Key = []byte("x") },
		"bucket":   func(_ *credentials.Secrets, l *lifeboatv1.Location) { l.Bucket = "x" },
		"endpoint": func(_ *credentials.Secrets, l *lifeboatv1.Location) { l.Endpoint = "x" },
		"region":   func(_ *credentials.Secrets, l *lifeboatv1.Location) { l.Provider.Region = "x" },
		"prefix":   func(_ *credentials.Secrets, l *lifeboatv1.Location) { l.Prefix = "x" },
		"token":    func(s *credentials.Secrets, _ *lifeboatv1.Location) { s.SessionToken = "x" },
		"format":   func(_ *credentials.Secrets, l *lifeboatv1.Location) { l.Format = lifeboatv1.FormatVelero },
		"password": func(s *credentials.Secrets, l *lifeboatv1.Location) {
			l.Format, s.VeleroPassword = lifeboatv1.FormatVelero, "x"
		},
		"CA": func(_ *credentials.Secrets, l *lifeboatv1.Location) { l.CACertificates = []byte("x") },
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

// opened encrypts any text as Seal does, and opens that.
func opened(t testing.TB, identity *age.X25519Identity, plain []byte) (credentials.Secrets, error) {
	g := NewWithT(t)
	var sealed bytes.Buffer
	writer, err := age.Encrypt(&sealed, identity.Recipient())
	g.Expect(err).To(Succeed())
	g.Expect(writer.Write(plain)).To(Equal(len(plain)))
	g.Expect(writer.Close()).To(Succeed())
	return credentials.Open(sealed.Bytes(), identity)
}

func TestANewerSealIsRefusedByName(t *testing.T) {
	g := NewWithT(t)
	identity, err := age.GenerateX25519Identity()
	g.Expect(err).To(Succeed())
	g.Expect(opened(t, identity, []byte(`{"formatVersion":4,"key":{}}`))).Error().To(MatchError(version.ErrNewer))
	g.Expect(opened(t, identity, []byte(`{"formatVersion":2,"key":"a2V5"}`))).To(HaveField("Key", credentials.Key("key")))
}

// FuzzOpen takes its input as a seal, and as what one holds.
func FuzzOpen(f *testing.F) {
	identity, err := age.GenerateX25519Identity()
	NewWithT(f).Expect(err).To(Succeed())
	f.Add([]byte(`{"accessKeyID":"id","secretAccessKey":"secret","key":"a2V5"}`))
	f.Add([]byte(`{}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		if _, err := credentials.Open(input, identity); err == nil {
			t.Fatal("bytes that were not sealed were accepted")
		}
		if got, err := opened(t, identity, input); err == nil && len(got.Key) == 0 && got.Withheld == nil {
			t.Fatal("a bucket would be written with no key")
		}
	})
}
