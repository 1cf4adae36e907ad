// Package hubsave is what a hub saves of its own objects, and the format in which a bucket holds that. A save has no Secret.
package hubsave

import (
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"filippo.io/age"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

const (
	magic, format = "LBHS", 1
	headerSize    = len(magic) + 1
	maxPlainSize  = 256 << 20
)

var (
	// ErrForged means that a save is not what its hub wrote under that name.
	ErrForged = errors.New("it is damaged, or its hub did not sign it")
	// ErrNotReader means that the save was not encrypted to this agent.
	ErrNotReader = errors.New("it is not encrypted to this cluster")
	// ErrTooLarge means that the hub's objects don't fit into a save.
	ErrTooLarge = fmt.Errorf("the hub's objects take more than a save holds, which is %d MiB, and %d MiB once compressed",
		maxPlainSize>>20, lifeboatv1.MaxHubSaveParts*lifeboatv1.HubSavePartBytes>>20)
)

// Save is all that a new hub needs, but for Secrets.
type Save struct {
	// Restored means that hub restore had run to its end on the hub, so that what the save lacks of an earlier hub's was deleted on purpose.
	Restored bool `json:"restored,omitempty"`
	// Objects are in the order in which to create them.
	Objects []Object `json:"objects"`
	// Namespaces are those with Backups, which a new hub lists again there.
	Namespaces            []string `json:"namespaces,omitempty"`
	AdminNamespaces       []string `json:"adminNamespaces,omitempty"`
	FormerAdminNamespaces []string `json:"formerAdminNamespaces,omitempty"`
}

// Object is one of the hub's, without what asks for something to be done once.
type Object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	// Spec is absent if Buckets is set and lacks the one that holds the save.
	Spec json.RawMessage `json:"spec,omitempty"`
	// Buckets, if set, are the only ones that may hold the spec.
	Buckets []string `json:"buckets,omitempty"`
	// Epoch is the number of an application's live epoch.
	Epoch int64 `json:"epoch,omitempty"`
	// KeyFingerprint names a bucket's key.
	KeyFingerprint string `json:"keyFingerprint,omitempty"`
	// Drill has a drill's last result.
	Drill *lifeboatv1.DRDrillStatus `json:"drill,omitempty"`
}

// Reference names the object for a person, and tells it from every other.
func (o Object) Reference() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// GoesTo reports whether a bucket takes the hub's saves.
func GoesTo(bucket *lifeboatv1.BackupBucket) bool {
	return !bucket.Spec.SkipHubSave && bucket.Spec.ReadOnlyBy() == ""
}

// For returns the save as one bucket may hold it.
func (s Save) For(bucket string) Save {
	s.Objects = slices.Clone(s.Objects)
	for i, object := range s.Objects {
		if object.Buckets != nil && !slices.Contains(object.Buckets, bucket) {
			s.Objects[i].Spec = nil
		}
	}
	return s
}

// Seal compresses the save, encrypts it to some agents' public keys, signs it under its name, and splits it into parts.
func (s Save) Seal(name string, key ed25519.PrivateKey, readers []age.Recipient) ([][]byte, error) {
	plain, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	encrypted, err := age.Encrypt(&body, readers...)
	if err != nil {
		return nil, err
	}
	zip := gzip.NewWriter(encrypted)
	_, err = zip.Write(plain)
	if err := errors.Join(err, zip.Close(), encrypted.Close()); err != nil {
		return nil, err
	}
	header := append([]byte(magic), format)
	sealed := slices.Concat(header, ed25519.Sign(key, signed(header, name, body.Bytes())), body.Bytes())
	parts := slices.Collect(slices.Chunk(sealed, lifeboatv1.HubSavePartBytes))
	if len(plain) > maxPlainSize || len(parts) > lifeboatv1.MaxHubSaveParts {
		return nil, ErrTooLarge
	}
	return parts, nil
}

// signed includes the name, so that an old save can't be passed off as a newer one.
func signed(header []byte, name string, body []byte) []byte {
	return slices.Concat(header, []byte(name), body)
}

// Open returns what Seal was given. Its error may be ErrForged, ErrNotReader or version.ErrNewer.
func Open(stored lifeboatv1.StoredHubSave, sealed []byte, reader age.Identity) (*Save, error) {
	hub, err := hex.DecodeString(string(stored.Hub))
	if err != nil || len(hub) != ed25519.PublicKeySize || len(sealed) < headerSize+ed25519.SignatureSize || !bytes.HasPrefix(sealed, []byte(magic)) {
		return nil, ErrForged
	}
	// The signature comes first, in every version, or anyone with the bucket's credentials could block a restore by a save that looks newer.
	header, signature, body := sealed[:headerSize], sealed[headerSize:][:ed25519.SignatureSize], sealed[headerSize+ed25519.SignatureSize:]
	if !ed25519.Verify(hub, signed(header, stored.Name, body), signature) {
		return nil, ErrForged
	}
	if err := version.CheckFormat("the save", int(header[len(magic)]), format); err != nil {
		return nil, err
	}
	packed, err := age.Decrypt(bytes.NewReader(body), reader)
	if err != nil {
		return nil, ErrNotReader
	}
	var save Save
	zip, err := gzip.NewReader(packed)
	if err != nil || json.NewDecoder(io.LimitReader(zip, maxPlainSize)).Decode(&save) != nil {
		return nil, ErrForged
	}
	return &save, nil
}
