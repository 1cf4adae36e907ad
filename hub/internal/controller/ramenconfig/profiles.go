// Package ramenconfig lets what was written for Ramen's hub work here: it turns the store
// profiles of Ramen's ConfigMap into BackupBuckets.
package ramenconfig

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

const (
	configName = "ramen-hub-operator-config"
	configKey  = "ramen_manager_config.yaml"

	// sourceAnnotation names the namespace of the ConfigMap that a bucket follows.
	sourceAnnotation = "lifeboat.io/ramen-config"
	// digestAnnotation identifies the profile last copied, so that a person's edit stands until that changes.
	digestAnnotation = "lifeboat.io/ramen-profile"
)

type profile struct {
	Name           string                     `json:"s3ProfileName"`
	Bucket         string                     `json:"s3Bucket"`
	Endpoint       string                     `json:"s3CompatibleEndpoint"`
	Region         string                     `json:"s3Region"`
	Secret         lifeboatv1.SecretReference `json:"s3SecretRef"`
	CACertificates []byte                     `json:"caCertificates"`
}

// parse reads the profiles. The file's other settings are for Ramen's own processes.
func parse(file string) ([]profile, error) {
	var config struct {
		Profiles []profile `json:"s3StoreProfiles"`
	}
	// Only the strict reader notices a key that is given twice.
	if _, err := yaml.YAMLToJSONStrict([]byte(file)); err != nil {
		return nil, err
	}
	if err := yaml.Unmarshal([]byte(file), &config); err != nil {
		return nil, err
	}
	if len(config.Profiles) == 0 {
		return nil, errors.New("it lists no s3StoreProfiles")
	}
	seen := map[string]bool{}
	for i, p := range config.Profiles {
		switch {
		case p.Name == "" || p.Bucket == "" || p.Secret.Name == "" || strings.TrimSpace(p.Endpoint) == "":
			return nil, fmt.Errorf("s3StoreProfiles[%d] needs s3ProfileName, s3Bucket, s3CompatibleEndpoint and s3SecretRef.name", i)
		case seen[p.Name]:
			return nil, fmt.Errorf("s3StoreProfiles lists %q twice: remove one", p.Name)
		}
		seen[p.Name] = true
	}
	return config.Profiles, nil
}

// applyTo copies a profile of the ConfigMap in a namespace into a bucket, unless it has that one already.
func (p profile) applyTo(bucket *lifeboatv1.BackupBucket, namespace string) (changed bool) {
	encoded, _ := json.Marshal(p) // Strings and bytes always encode.
	digest := fmt.Sprintf("%.8x", sha256.Sum256(encoded))
	if bucket.Annotations[digestAnnotation] == digest {
		return false
	}
	if bucket.Annotations == nil {
		bucket.Annotations = map[string]string{}
	}
	bucket.Name, bucket.Annotations[sourceAnnotation], bucket.Annotations[digestAnnotation] = p.Name, namespace, digest
	spec := &bucket.Spec
	spec.Bucket, spec.Endpoint, spec.Provider.Region, spec.CACertificates = p.Bucket, p.Endpoint, p.Region, p.CACertificates
	spec.SecretRef = lifeboatv1.SecretReference{Name: p.Secret.Name, Namespace: cmp.Or(p.Secret.Namespace, namespace)}
	return true
}
