// Package seal carries a store's secrets from the hub to one agent, encrypted to
// that agent's public key.
package seal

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

// Secrets is all that is confidential about a store.
type Secrets struct {
	AccessKeyID     string `json:"accessKeyID"`
	SecretAccessKey string `json:"secretAccessKey"`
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
	if err := version.CheckNote("the seal", plain); err != nil {
		return Secrets{}, err
	}
	var secrets Secrets
	if json.Unmarshal(plain, &secrets) != nil || len(secrets.Key) == 0 {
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
	return hex.EncodeToString(mac.Sum(nil)[:12])
}
