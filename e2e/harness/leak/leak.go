// Package leak searches for a secret that is encoded or compressed, but not encrypted.
package leak

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"io"
	"regexp"
	"slices"

	"github.com/klauspost/compress/zstd"
)

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{24,}`)

// Find names the places that hold any of the secrets: as it is, in hex, in up to two layers of base64, or compressed.
func Find(places map[string][]byte, secrets ...string) (found []string) {
	var wanted [][]byte
	for _, secret := range secrets {
		wanted = append(wanted, spellings([]byte(secret))...)
	}
	for place, data := range places {
		data = decompressed(decoded(data))
		if slices.ContainsFunc(wanted, func(spelling []byte) bool { return bytes.Contains(data, spelling) }) {
			found = append(found, place)
		}
	}
	return found
}

// spellings returns a secret's encodings. Base64 has three, one for each alignment of the secret in the encoded data.
func spellings(secret []byte) [][]byte {
	all := [][]byte{secret, hex.AppendEncode(nil, secret)}
	for skip := range 3 {
		rest := secret[skip:]
		all = append(all, base64.StdEncoding.AppendEncode(nil, rest[:len(rest)/3*3]))
	}
	return all
}

// decoded adds to data what each run of base64 in it stands for.
func decoded(data []byte) []byte {
	all := bytes.Clone(data)
	for _, run := range base64Run.FindAll(data, -1) {
		all, _ = base64.RawStdEncoding.AppendDecode(all, run) // What was decoded before an error is kept.
	}
	return all
}

// decompressed adds to data whatever a gzip or zstd stream anywhere in it yields.
func decompressed(data []byte) []byte {
	all := bytes.NewBuffer(bytes.Clone(data))
	for i := range data {
		if rest := data[i:]; bytes.HasPrefix(rest, []byte("\x1f\x8b\x08")) {
			if stream, err := gzip.NewReader(bytes.NewReader(rest)); err == nil {
				_, _ = io.Copy(all, stream)
			}
		} else if bytes.HasPrefix(rest, []byte("\x28\xb5\x2f\xfd")) {
			if stream, err := zstd.NewReader(bytes.NewReader(rest)); err == nil {
				_, _ = io.Copy(all, stream)
				stream.Close()
			}
		}
	}
	return all.Bytes()
}
