package pattern

import (
	"slices"
	"strings"
	"unicode"
)

// IsLiteral reports whether a pattern is a plain name.
func IsLiteral(p string) bool { return !strings.ContainsAny(p, "*?[") }

// MatchesAny reports whether one of the names fits the pattern.
func MatchesAny(p string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return Match(p, name) })
}

// Missing returns the includes that none of the names fits. "shop-*" beside "shop" is not missing: that name shows
// that it is spelt right, and it stands for namespaces that may come later.
func Missing(includes, names []string) []string {
	return slices.DeleteFunc(slices.Clone(includes), func(p string) bool {
		stem, family := strings.CutSuffix(p, "-*")
		return MatchesAny(p, names) || (family && slices.Contains(includes, stem) && slices.Contains(names, stem))
	})
}

// Meant returns a name that the pattern misses by one typing error, or "" if there is none or a name fits it as it is.
func Meant(p string, names []string) string {
	if MatchesAny(p, names) {
		return ""
	}
	variants := corrections(strings.ToLower(p))
	for _, name := range names {
		if slices.ContainsFunc(variants, func(variant string) bool { return Match(variant, name) }) {
			return name
		}
	}
	return ""
}

// minWord is the length from which two words that differ in one letter are more likely a typing error than two names.
const minWord = 4

// corrections returns the pattern with one letter dropped, added, changed or swapped. It leaves numbers and short words alone,
// since shop-1 and shop-2, or shop-eu and shop-us, are different names.
func corrections(p string) []string {
	const letter = "[a-z]"
	variants, start := []string{p}, 0
	for end, r := range p + " " {
		if unicode.IsLetter(r) {
			continue
		}
		for i := start; i < end && end-start >= minWord; i++ {
			variants = append(variants, p[:i]+p[i+1:], p[:i]+letter+p[i:], p[:i]+letter+p[i+1:], p[:i+1]+letter+p[i+1:])
			if i+1 < end {
				variants = append(variants, p[:i]+p[i+1:i+2]+p[i:i+1]+p[i+2:])
			}
		}
		start = end + 1
	}
	return variants
}

// Distance is Levenshtein's: the number of typing errors that turn one word into the other.
func Distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
