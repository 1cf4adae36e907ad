package pattern

import (
	"strings"
	"testing"
)

func TestMissing(t *testing.T) {
	for includes, want := range map[string]string{
		"":              "",
		"shop b*":       "",
		"shop shpo":     "shpo",
		"shop shop-*":   "",
		"shop shpo-*":   "shpo-*",
		"bank shop-*":   "shop-*",
		"store store-*": "store store-*",
	} {
		if got := strings.Join(Missing(strings.Fields(includes), []string{"bank", "shop"}), " "); got != want {
			t.Errorf("%q: got %q, want %q", includes, got, want)
		}
	}
}

func TestMeant(t *testing.T) {
	names := strings.Fields("shop shop-1 shop-eu shop-scratch vault vaults")
	for typed, want := range map[string]string{
		"shop-scrach": "shop-scratch", "shop-scratchh": "shop-scratch", "shop-scrathc": "shop-scratch", "shop-skratch": "shop-scratch",
		"shop-scratc": "shop-scratch", "shpo-s*": "shop-scratch", "Shop-S*": "shop-scratch",
		"vault": "", "shop-2": "", "shop-ru": "", "shop-staging": "", "tmp-*": "",
	} {
		if got := Meant(typed, names); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}
