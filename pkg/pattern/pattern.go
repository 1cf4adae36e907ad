// Package pattern matches names against patterns with *, ? and [a-z].
package pattern

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Validate says what is wrong with a pattern.
func Validate(p string) error {
	if p == "" {
		return errors.New(`a pattern is empty: remove it, or write "*" for everything`)
	}
	if at := strings.IndexFunc(p, foreign); at >= 0 {
		return fmt.Errorf("pattern %q has %q, which no name can hold: use letters, digits, '-', '.', *, ? and [a-z]", p, []rune(p[at:])[0])
	}
	if _, err := path.Match(p, ""); err != nil {
		return fmt.Errorf("pattern %q is malformed: write a set of characters as in [a-z], [abc] or [^0-9]", p)
	}
	return validateSets(p)
}

func foreign(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-.*?[]^", r)
}

// validateSets refuses what path.Match takes, and would never match.
func validateSets(p string) error {
	inSet := false
	for i := range len(p) {
		switch c := p[i]; {
		case c == '[' && !inSet, c == ']' && inSet:
			inSet = !inSet
		case c == '[', c == ']', c == '^' && (i == 0 || p[i-1] != '['):
			return fmt.Errorf("pattern %q has a stray %q: write a set of characters as in [a-z], [abc] or [^0-9]", p, c)
		case c == '-' && inSet && p[i-1] > p[i+1]:
			return fmt.Errorf("pattern %q has the backward range %s: put the lower end first", p, p[i-1:i+2])
		}
	}
	return nil
}

// Match reports whether the whole name fits the pattern. A malformed pattern fits nothing.
func Match(p, name string) bool {
	matched, err := path.Match(p, name)
	return matched && err == nil
}

// Selects reports whether name is included and not excluded. No includes means all.
func Selects(includes, excludes []string, name string) bool {
	fits := func(p string) bool { return Match(p, name) }
	return (len(includes) == 0 || slices.ContainsFunc(includes, fits)) && !slices.ContainsFunc(excludes, fits)
}
