package names_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

func TestAnyPartsGiveALabelOfTheirOwn(t *testing.T) {
	parts := rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.StringMatching(`[aA.-]{0,3}`)), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		limit, first, second := rapid.IntRange(12, 300).Draw(t, "limit"), parts.Draw(t, "first"), parts.Draw(t, "second")
		name := names.Derive(limit, "drpc", first...)
		if faults := validation.IsDNS1123Label(name); len(faults) > 0 || len(name) > limit {
			t.Fatalf("%q is no label within %d: %v", name, limit, faults)
		}
		if same := name == names.Derive(limit, "drpc", second...); same != slices.Equal(first, second) {
			t.Fatalf("%q and %q: same name is %v", first, second, same)
		}
	})
}

// Objects outlive releases, so a name must never change.
func TestNamesAreReadableAndStable(t *testing.T) {
	if got := names.Derive(63, "lifeboat-key", "east"); got != "lifeboat-key-east-bertpj24rw2s" {
		t.Errorf("got %q", got)
	}
	if got := names.Derive(30, "drpc", "shop", strings.Repeat("Long.", 60)); !strings.HasPrefix(got, "drpc-shop-long-lo-") {
		t.Errorf("got %q", got)
	}
}
