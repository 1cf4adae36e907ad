// Package sealed compresses, encrypts and authenticates the small records that a bucket holds.
package sealed

import (
	"bytes"
	"compress/gzip"
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	// MaxStoredSize bounds a sealed record.
	MaxStoredSize = 8 << 20
	maxPlainSize  = 32 << 20
)

var (
	// ErrDamaged means that a record is not what was written under its key.
	ErrDamaged = errors.New("the record is damaged, or was written with another key")
	// ErrVersion means that a record is of a format that this agent does not read.
	ErrVersion = errors.New("upgrade the agent")
	// ErrTooLarge means that a record could be written, but not read again.
	ErrTooLarge = errors.New("more than a record holds")
)

// Format is how records of one type are stored.
type Format[T any] struct {
	Magic   string
	Version byte
}

// Seal authenticates the object key too, so that a record can't be passed off as another.
func (f Format[T]) Seal(record *T, secret []byte, objectKey string) ([]byte, error) {
	plain, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if _, err := zip.Write(plain); err != nil {
		return nil, err
	}
	if err := zip.Close(); err != nil {
		return nil, err
	}
	aead, err := newAEAD(secret)
	if err != nil {
		return nil, err
	}
	stored := aead.Seal(append([]byte(f.Magic), f.Version), nil, packed.Bytes(), []byte(objectKey))
	if len(plain) > maxPlainSize || len(stored) > MaxStoredSize {
		return nil, fmt.Errorf("%d bytes, %w", len(plain), ErrTooLarge)
	}
	return stored, nil
}

// Open returns what Seal was given.
func (f Format[T]) Open(stored, secret []byte, objectKey string) (*T, error) {
	body, marked := bytes.CutPrefix(stored, []byte(f.Magic))
	if !marked || len(body) == 0 {
		return nil, ErrDamaged
	}
	if body[0] != f.Version {
		return nil, fmt.Errorf("the record has format version %d, and this agent reads version %d: %w", body[0], f.Version, ErrVersion)
	}
	aead, err := newAEAD(secret)
	if err != nil {
		return nil, err
	}
	packed, err := aead.Open(nil, nil, body[1:], []byte(objectKey))
	if err != nil {
		return nil, ErrDamaged
	}
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, ErrDamaged
	}
	record := new(T)
	if err := json.NewDecoder(io.LimitReader(zip, maxPlainSize)).Decode(record); err != nil {
		return nil, ErrDamaged
	}
	return record, nil
}

func newAEAD(secret []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
