// Package credentials carries a store's secrets from the hub to one agent, encrypted to
// that agent's public key.
package credentials

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// PrefixFormat is the version of the secrets of a store with a prefix. An agent that
// knows no prefixes refuses it, and so does not write to the top of the bucket.
const PrefixFormat = 2

// Secrets is all that is confidential about a store.
type Secrets struct {
	// FormatVersion is zero or PrefixFormat.
	FormatVersion   int    `json:"formatVersion,omitempty"`
	AccessKeyID     string `json:"accessKeyID"`
	SecretAccessKey string `json:"secretAccessKey"`
	SessionToken    string `json:"sessionToken,omitempty"`
	// Key is the bucket's key, from which all others are derived.
	Key []byte `json:"key"`
}

// String keeps the secrets out of anything that is formatted by mistake.
func (Secrets) String() string { return "(secrets)" }

// Seal encrypts the secrets to an agent's public key.
func (s Secrets) Seal(publicKey string) ([]byte, error) {
	recipient, err := age.ParseX25519Recipient(publicKey)
	if err != nil {
		return nil, fmt.Errorf("the agent's public key is not usable: %w", err)
	}
	var sealed bytes.Buffer
	writer, err := age.Encrypt(&sealed, recipient)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(json.NewEncoder(writer).Encode(s), writer.Close()); err != nil {
		return nil, err
	}
	return sealed.Bytes(), nil
}

// Open decrypts what Seal made.
func Open(sealed []byte, identity age.Identity) (Secrets, error) {
	reader, err := age.Decrypt(bytes.NewReader(sealed), identity)
	if err != nil {
		return Secrets{}, err
	}
	plain, err := io.ReadAll(reader)
	if err != nil {
		return Secrets{}, err
	}
	var secrets Secrets
	// Check the version first: a later format may fail to decode, apart from that field.
	malformed := json.Unmarshal(plain, &secrets)
	if err := version.CheckFormat("the seal", secrets.FormatVersion, PrefixFormat); err != nil {
		return Secrets{}, err
	}
	if malformed != nil || len(secrets.Key) == 0 {
		// The decoder's error would quote the plain text.
		return Secrets{}, errors.New("the sealed secrets are malformed")
	}
	return secrets, nil
}

// Revision fingerprints a store's whole configuration. It is keyed by the
// bucket's key, so it does not help to guess the credentials.
func (s Secrets) Revision(location lifeboatv1.Location) string {
	mac := hmac.New(sha256.New, s.Key)
	mac.Write(fmt.Appendf(nil, "revision%q", []string{
		s.AccessKeyID, s.SecretAccessKey, location.Provider.Type, location.Provider.Region,
		location.Bucket, location.Endpoint, string(location.CACertificates),
	}))
	// A store with neither keeps the revision that earlier releases gave it.
	if prefix := location.KeyPrefix(); prefix != "" || s.SessionToken != "" {
		mac.Write(fmt.Appendf(nil, "%q", []string{prefix, s.SessionToken}))
	}
	return hex.EncodeToString(mac.Sum(nil)[:12])
}
