package printer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
)

// Nearest returns the name that a typo was most likely meant to be, or "" if none is close.
func Nearest(typed string, names []string) (nearest string) {
	typed = strings.ToLower(typed)
	best := max(2, len(typed)/3) + 1
	for _, name := range slices.Sorted(slices.Values(names)) {
		edits := pattern.Distance(typed, name)
		if len(typed) > 2 && strings.HasPrefix(name, typed) {
			edits = min(edits, 2)
		}
		if edits < best {
			nearest, best = name, edits
		}
	}
	return nearest
}

// Hint ends a message about a name that is not among names. It is empty if nothing would help.
func Hint(typed string, names []string) string {
	if nearest := Nearest(typed, names); nearest != "" {
		return fmt.Sprintf(": did you mean %s?", nearest)
	}
	return Choices(names)
}

// Choices ends a message with the names, if there are only a few.
func Choices(names []string) string {
	const fewEnough = 8
	if len(names) == 0 || len(names) > fewEnough {
		return ""
	}
	return ": choose from " + strings.Join(names, ", ")
}
