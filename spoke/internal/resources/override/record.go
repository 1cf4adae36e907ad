package override

import (
	"bytes"
	"compress/flate"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

const recordVersion = "1"

// record says what overrides have replaced in an object or a pod template, and by what.
type record struct {
	Namespace string `json:"namespace"`
	// Kind and Name are empty for a pod template.
	Kind    string      `json:"kind,omitempty"`
	Name    string      `json:"name,omitempty"`
	Patched change      `json:"patched"`
	Images  movedImages `json:"images,omitempty"`
}

func (r record) empty() bool { return r.Patched.empty() && len(r.Images) == 0 }

// Keys seal records. A record may hold a Secret's data, and one that was forged would have the agent restore values
// that no admission has seen. Each key seals a copy, so that the record outlives all but one of the stores.
type Keys [][]byte

func derive(key []byte, purpose string, data []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte("overrides " + purpose + "\n"))
	mac.Write(data)
	return mac.Sum(nil)
}

func cipherOf(key []byte) cipher.AEAD {
	block, _ := aes.NewCipher(derive(key, "key", nil)) // The length is valid.
	aead, _ := cipher.NewGCM(block)                    // So is the block size.
	return aead
}

// seal derives its nonce from the record, because a ReplicaSet's template must stay equal to its Deployment's.
func (k Keys) seal(r record) (string, error) {
	if len(k) == 0 {
		return "", errors.New("the hub has sent none of the policy's stores yet")
	}
	var packed bytes.Buffer
	zip, _ := flate.NewWriter(&packed, flate.DefaultCompression) // The level is valid.
	if err := errors.Join(json.NewEncoder(zip).Encode(r), zip.Close()); err != nil {
		return "", err
	}
	parts := []string{recordVersion, r.Namespace}
	for _, key := range k {
		aead := cipherOf(key)
		nonce := derive(key, "nonce", packed.Bytes())[:aead.NonceSize()]
		parts = append(parts, base64.RawStdEncoding.EncodeToString(aead.Seal(bytes.Clone(nonce), nonce, packed.Bytes(), nil)))
	}
	return strings.Join(parts, "."), nil
}

// open returns an empty record for one that has come with a copy from another namespace, whose application may have other keys.
func (k Keys) open(text, namespace string) (r record, opened bool) {
	parts := strings.Split(text, ".")
	if len(parts) < 3 || parts[0] != recordVersion {
		return r, false
	}
	if parts[1] != namespace {
		return r, true
	}
	for _, key := range k {
		aead := cipherOf(key)
		for _, part := range parts[2:] {
			sealed, err := base64.RawStdEncoding.DecodeString(part)
			if err != nil || len(sealed) < aead.NonceSize() {
				continue
			}
			if packed, err := aead.Open(nil, sealed[:aead.NonceSize()], sealed[aead.NonceSize():], nil); err == nil {
				encoded, err := io.ReadAll(flate.NewReader(bytes.NewReader(packed)))
				opened = err == nil && utiljson.Unmarshal(encoded, &r) == nil && r.Namespace == namespace
				return r, opened
			}
		}
	}
	return r, false
}

// put annotates an object or a pod template with a record, unless that is empty.
func (k Keys) put(holder fields, annotation string, r record) error {
	if r.empty() {
		return nil
	}
	sealed, err := k.seal(r)
	if err == nil {
		err = unstructured.SetNestedField(holder, sealed, "metadata", "annotations", annotation)
	}
	if err == nil && apivalidation.ValidateAnnotationsSize((&unstructured.Unstructured{Object: holder}).GetAnnotations()) != nil {
		err = errors.New("what the patches replace is too large to be kept in an annotation for the move back: patch less of it")
	}
	return err
}

// take removes a record from an object or a pod template. It returns an empty one if there is none.
func (k Keys) take(holder fields, annotation, namespace string) (record, error) {
	annotations := at(holder, "metadata", "annotations")
	sealed, found := annotations[annotation].(string)
	if !found {
		return record{}, nil
	}
	r, opened := k.open(sealed, namespace)
	if !opened {
		return r, fmt.Errorf("its overrides can't be undone, since no store of this application has the key to its annotation %s, "+
			"or that was edited: remove the annotation, which makes the present values the application's own", annotation)
	}
	if delete(annotations, annotation); len(annotations) == 0 {
		delete(at(holder, "metadata"), "annotations")
	}
	return r, nil
}
