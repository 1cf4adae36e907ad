package ramenconfig

import (
	"testing"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func FuzzProfiles(f *testing.F) {
	f.Add(heading + entry)
	f.Add("x: &a {s3Bucket: b}\n" + heading + "- <<: *a\n  s3ProfileName: 1\n  s3CompatibleEndpoint: e\n  s3SecretRef:\n    name: s\n")
	f.Fuzz(func(t *testing.T, file string) {
		profiles, _ := parse(file)
		for _, p := range profiles {
			bucket := &lifeboatv1.BackupBucket{}
			// An empty endpoint would mean Amazon S3.
			if !p.applyTo(bucket, "ramen-system") || p.applyTo(bucket, "ramen-system") || bucket.Name == "" || bucket.Spec.Endpoint == "" {
				t.Fatalf("%+v gives %+v", p, bucket)
			}
		}
	})
}
