package download

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
)

// NewSealer returns a writer that compresses, and encrypts to an age public key. Its output is whole only after Close.
func NewSealer(to io.Writer, recipient string) (io.WriteCloser, error) {
	key, err := age.ParseX25519Recipient(recipient)
	if err != nil {
		// The parser's error would quote a private key that was given by mistake.
		return nil, errors.New("the recipient is not an age public key: make one with age-keygen")
	}
	encrypted, err := age.Encrypt(to, key)
	if err != nil {
		return nil, err
	}
	compressed, err := gzip.NewWriterLevel(encrypted, gzip.BestSpeed)
	return sealer{compressed, encrypted}, err
}

type sealer struct {
	*gzip.Writer
	encrypted io.Closer
}

func (s sealer) Close() error { return cmp.Or(s.Writer.Close(), s.encrypted.Close()) }

// Seal is NewSealer for what fits in memory.
func Seal(plain []byte, recipient string) ([]byte, error) {
	var sealed bytes.Buffer
	writer, err := NewSealer(&sealed, recipient)
	if err != nil {
		return nil, err
	}
	_, err = writer.Write(plain)
	err = cmp.Or(err, writer.Close())
	return sealed.Bytes(), err
}

// Unseal copies what a sealer was given, and returns how many bytes it wrote. It writes only authenticated bytes, and
// fails if the input was cut short or holds more than limit.
func Unseal(to io.Writer, sealed io.Reader, identity age.Identity, limit int64) (int64, error) {
	compressed, err := age.Decrypt(sealed, identity)
	if err != nil {
		return 0, err
	}
	plain, err := gzip.NewReader(compressed)
	if err != nil {
		return 0, err
	}
	written, err := io.Copy(to, io.LimitReader(plain, limit))
	if err != nil {
		return written, err
	}
	// Only a read at the end checks that the end is the true one.
	more, err := io.Copy(io.Discard, io.LimitReader(plain, 1))
	if more > 0 {
		err = fmt.Errorf("it holds more than %d bytes", limit)
	}
	return written, err
}
