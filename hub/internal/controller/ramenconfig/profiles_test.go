package ramenconfig

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

const (
	heading = "s3StoreProfiles:\n"
	entry   = "- {s3ProfileName: a, s3Bucket: b, s3CompatibleEndpoint: 'https://s3.example.com', s3SecretRef: {name: s}, caCertificates: cGVt}\n"
)

func TestFaultsAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		"":                                "no s3StoreProfiles",
		heading + entry + entry:           `"a" twice`,
		heading + entry + heading + entry: "already set",
		heading + "- {s3ProfileName: a}":  "s3StoreProfiles[0] needs",
		heading + strings.Replace(entry, "cGVt", "-BEGIN", 1): "base64",
	} {
		_, err := parse(file)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), file)
	}
}

func TestAnEditStandsUntilTheProfileChanges(t *testing.T) {
	g := NewWithT(t)
	profiles, err := parse("\ufeff" + strings.ReplaceAll(heading+entry, "\n", "\r\n"))
	g.Expect(err).NotTo(HaveOccurred())
	p, bucket := profiles[0], &lifeboatv1.BackupBucket{}
	g.Expect(p.applyTo(bucket, "ramen-system")).To(BeTrue())
	g.Expect(bucket.Spec.SecretRef).To(Equal(lifeboatv1.SecretReference{Name: "s", Namespace: "ramen-system"}))
	g.Expect(string(bucket.Spec.CACertificates)).To(Equal("pem"))

	bucket.Spec.Bucket, bucket.Spec.Keeper = "edited", "east"
	g.Expect(p.applyTo(bucket, "ramen-system")).To(BeFalse())
	p.Bucket = "moved"
	g.Expect(p.applyTo(bucket, "ramen-system")).To(BeTrue())
	g.Expect(bucket.Spec).To(And(HaveField("Bucket", "moved"), HaveField("Keeper", "east")))
}
