package secrets

import (
	"fmt"
	"maps"
	"strings"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// FromFile returns the entries of a Secret for one profile of an AWS credentials file, so that the others stay with their owner.
func FromFile(content []byte, profile string) (map[string][]byte, error) {
	found, err := readCredentialsFile(content, profile, "--profile")
	entries := map[string][]byte{
		lifeboatv1.SecretAccessKeyID: []byte(found.AccessKeyID), lifeboatv1.SecretSecretAccessKey: []byte(found.SecretAccessKey), lifeboatv1.SecretSessionToken: []byte(found.SessionToken),
	}
	maps.DeleteFunc(entries, func(_ string, value []byte) bool { return len(value) == 0 })
	return entries, err
}

// FromEnvironment returns the entries of a Secret from the variables of the same names.
func FromEnvironment(getenv func(string) string, provider lifeboatv1.Provider) (map[string][]byte, error) {
	names := []string{lifeboatv1.SecretAccessKeyID, lifeboatv1.SecretSecretAccessKey, lifeboatv1.SecretSessionToken}
	if provider.IsAzure() {
		names = []string{lifeboatv1.SecretStorageAccount, lifeboatv1.SecretStorageKey}
	}
	entries := map[string][]byte{}
	for _, name := range names {
		if value := strings.TrimSpace(getenv(name)); value != "" {
			entries[name] = []byte(value)
		} else if name != lifeboatv1.SecretSessionToken {
			return nil, fmt.Errorf("the variable %s is empty: export it", name)
		}
	}
	return entries, nil
}
