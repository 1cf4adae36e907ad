// Package credentials has a store's secrets and the keys that are derived from them, and carries
// them between the hub and one agent, encrypted to the receiver's public key.
package credentials

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// The versions of sealed secrets. An agent refuses one that it doesn't know, and so never ignores a setting.
const (
	// prefixFormat is that of a store with a prefix.
	prefixFormat = 2
	// Format is that of a store with a withheld or rotated key, or with other settings than an S3 address and its access key.
	Format = 3
)

// Secrets is all that is confidential about a store.
type Secrets struct {
	FormatVersion   int    `json:"formatVersion,omitempty"`
	AccessKeyID     string `json:"accessKeyID"`
	SecretAccessKey string `json:"secretAccessKey"`
	SessionToken    string `json:"sessionToken,omitempty"`
	// StorageAccount and StorageKey are the credentials of Azure Blob.
	StorageAccount string `json:"storageAccount,omitempty"`
	StorageKey     string `json:"storageKey,omitempty"`
	// VeleroPassword opens the repositories in a bucket of Velero's.
	VeleroPassword string `json:"veleroPassword,omitempty"`
	// Key is the bucket's key. Only its keeper gets it, and any other agent gets Withheld.
	Key      Key       `json:"key,omitempty"`
	Withheld *Withheld `json:"withheld,omitempty"`
}

// Withheld is what an agent needs to know of a key that it does not get.
type Withheld struct {
	// Fingerprints name the key's generations, oldest first.
	Fingerprints []string `json:"fingerprints"`
	// RevisionKey takes the key's place in the revision.
	RevisionKey []byte `json:"revisionKey"`
}

// String keeps the secrets out of anything that is formatted by mistake.
func (Secrets) String() string { return "(secrets)" }

// WithoutKey returns the secrets for an agent that is not the keeper.
func (s Secrets) WithoutKey() Secrets {
	s.Withheld, s.Key, s.FormatVersion = &Withheld{s.Key.Fingerprints(), s.Key.Derive("", "revision")}, nil, Format
	return s
}

// Fingerprints name the generations of the bucket's key, oldest first.
func (s Secrets) Fingerprints() []string {
	if s.Withheld != nil {
		return s.Withheld.Fingerprints
	}
	return s.Key.Fingerprints()
}

// FormatFor returns the oldest version that an agent must know to use the store.
func (s Secrets) FormatFor(location lifeboatv1.Location) int {
	switch {
	case len(s.laterSettings(location)) > 0 || s.Withheld != nil || len(s.Key.Generations()) > 1:
		return Format
	case location.KeyPrefix() != "":
		return prefixFormat
	}
	return 0
}

// laterSettings lists those that came with Format, if any of them is set.
func (s Secrets) laterSettings(location lifeboatv1.Location) []string {
	if s.StorageAccount == "" && location.Credentials != lifeboatv1.CredentialsWorkloadIdentity && location.ImmutableFor == nil && location.ReadOnlyBy() == "" {
		return nil
	}
	settings := []string{s.StorageAccount, s.StorageKey, string(location.Credentials), string(ptr.Deref(location.ImmutableFor, ""))}
	if location.AsOf != nil {
		settings = append(settings, location.AsOf.UTC().Format(time.RFC3339))
	}
	if location.IsVelero() {
		// An agent that does not know these comes to another revision, and so refuses the bucket instead of writing to it.
		settings = append(settings, string(location.Format), s.VeleroPassword)
	}
	return settings
}

// Revision fingerprints a store's whole configuration. It is keyed by the
// bucket's key, so it does not help to guess the credentials.
func (s Secrets) Revision(location lifeboatv1.Location) string {
	key := []byte(s.Key)
	if s.Withheld != nil {
		key = s.Withheld.RevisionKey
	}
	mac := hmac.New(sha256.New, key)
	mac.Write(fmt.Appendf(nil, "revision%q", []string{
		s.AccessKeyID, s.SecretAccessKey, location.Provider.Type, location.Provider.Region,
		location.Bucket, location.Endpoint, string(location.CACertificates),
	}))
	// A store with none of these keeps the revision that is stored in its agents' orders.
	if prefix := location.KeyPrefix(); prefix != "" || s.SessionToken != "" {
		mac.Write(fmt.Appendf(nil, "%q", []string{prefix, s.SessionToken}))
	}
	if later := s.laterSettings(location); later != nil {
		mac.Write(fmt.Appendf(nil, "later%q", later))
	}
	return hex.EncodeToString(mac.Sum(nil)[:12])
}
