package pattern_test

import (
	"strings"
	"testing"

	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
)

func TestValidate(t *testing.T) {
	for p, fault := range map[string]string{
		"*": "", "shop-?": "", "team-[a-c0-9]*": "", "[^a]*": "", "*.Example.com": "",
		"": "empty", "shop[": "malformed", "*[a-": "malformed", "[]": "malformed", "[a-]": "malformed",
		"a]": "stray", "^shop": "stray", "[z-a]": "backward", "{a,b}": "'{'", "a/b": "'/'", "é": "'é'", `a\*`: "no name",
	} {
		if err := pattern.Validate(p); (err == nil) != (fault == "") || (err != nil && !strings.Contains(err.Error(), fault)) {
			t.Errorf("%q: got %v, want %q", p, err, fault)
		}
	}
}

func TestSelects(t *testing.T) {
	for _, c := range []struct {
		includes, excludes, name string
		want                     bool
	}{
		{"", "", "shop", true},
		{"shop", "", "shop-1", false},
		{"web shop-?", "", "shop-1", true},
		{"shop-?", "", "shop-10", false},
		{"team-[a-c]*", "", "team-blue", true},
		{"team-[a-c]*", "", "team-red", false},
		{"shop", "s*", "shop", false},
		{"", "kube-*", "kube-system", false},
		{"shop[", "", "shop[", false},
	} {
		if got := pattern.Selects(strings.Fields(c.includes), strings.Fields(c.excludes), c.name); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
