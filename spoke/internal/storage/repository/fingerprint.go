package repository

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
)

// Fingerprint sums up a listing of a repository. While it stays the same, no pack or index has been added, lost or cut short.
type Fingerprint [sha256.Size]byte

// FingerprintOf lists a repository without opening it.
func FingerprintOf(ctx context.Context, blobs Blobs) (Fingerprint, error) {
	all, err := blobs.List(ctx, "")
	digest := sha256.New()
	for _, b := range all {
		// Maintenance rewrites its schedule even if it changes nothing else.
		if !strings.HasPrefix(b.ID, "kopia.maintenance") {
			_, _ = fmt.Fprintln(digest, b.ID, b.Size)
		}
	}
	return Fingerprint(digest.Sum(nil)), err
}
