package viewserver

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

func TestTheWatchIsBelievedOnlyWhenItCannotBeOlder(t *testing.T) {
	at := func(uid types.UID, version string) *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		object.SetUID(uid)
		object.SetResourceVersion(version)
		return object
	}
	for name, test := range map[string]struct {
		shown, watched *unstructured.Unstructured
		want           bool
	}{
		"still absent":       {nil, nil, true},
		"unchanged":          {at("a", "9"), at("a", "9"), true},
		"newer":              {at("a", "9"), at("a", "10"), true},
		"older":              {at("a", "10"), at("a", "9"), false},
		"appeared":           {nil, at("a", "9"), false},
		"vanished":           {at("a", "9"), nil, false},
		"another object":     {at("a", "9"), at("b", "10"), false},
		"versions not known": {at("a", "x"), at("a", "y"), false},
	} {
		if got := isNotOlder(test.shown, test.watched); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
