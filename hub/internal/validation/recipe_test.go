package validation

import (
	"strings"
	"testing"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestRecipe(t *testing.T) {
	named := func(namespace, name string) *dr.KubeObjectProtection {
		return &dr.KubeObjectProtection{RecipeRef: &dr.RecipeRef{Namespace: namespace, Name: name}}
	}
	for _, test := range []struct {
		protection   *dr.KubeObjectProtection
		tenant, want string
	}{
		{nil, "shop", ""},
		{named("", "r"), "shop", ""},
		{named("shop", "r"), "shop", ""},
		{named("bank", "r"), "", ""},
		{named("bank", "r"), "shop", "reaches only that namespace"},
		{named("shop", ""), "", "is not the name of a Recipe"},
		{named("ramen-ops", "vm-recipe"), "", "vm-recipe is not supported"},
		{&dr.KubeObjectProtection{RecipeParameters: map[string][]string{"A": {"b"}}}, "", "there is no recipeRef"},
	} {
		if got := Recipe(test.protection, test.tenant).String(); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%+v for %q: got %q, want %q", test.protection, test.tenant, got, test.want)
		}
	}
}
