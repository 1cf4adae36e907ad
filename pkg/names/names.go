// Package names derives Kubernetes names from the names of their owners.
package names

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// hashLength gives 60 bits, so that nobody can pick a name to collide with another's.
const hashLength = 12

var separators = regexp.MustCompile(`[^a-z0-9]+`)

// Derive returns a DNS label of at most limit characters: as much of the prefix
// and the parts as fits, then a hash of them all. A limit under 12 shortens the hash.
func Derive(limit int, prefix string, parts ...string) string {
	limit = max(1, min(limit, validation.DNS1123LabelMaxLength))
	words := append([]string{prefix}, parts...)
	hash := digest(words)[:min(hashLength, limit)]

	readable := strings.TrimLeft(separators.ReplaceAllString(strings.ToLower(strings.Join(words, "-")), "-"), "-")
	room := max(0, limit-len(hash)-1)
	readable = strings.TrimRight(readable[:min(room, len(readable))], "-")
	if readable == "" {
		return hash
	}
	return readable + "-" + hash
}

func digest(words []string) string {
	var framed []byte
	for _, word := range words {
		framed = fmt.Appendf(framed, "%d:%s", len(word), word)
	}
	sum := sha256.Sum256(framed)
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:]))
}
