package rewrite

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Arrival is how a stored object differs from what was sent. It has the paths of fields, and never their values.
type Arrival struct {
	Lost, Rewritten, Added []string
}

// ReadBack compares an object that was sent with the one that the cluster stored, but for their status.
func ReadBack(sent, stored *unstructured.Unstructured) Arrival {
	custom := Custom(sent.GroupVersionKind().Group)
	want := content(sent)
	forward, backward := comparison{keepsZeros: custom}, comparison{keepsZeros: custom}
	forward.maps("", want, content(stored))
	stripped := stored.DeepCopy()
	Strip(stripped)
	backward.maps("", content(stripped), want)
	// Nobody rewrites a Service's address. It differs because the Service has another.
	if address := slices.Index(forward.rewritten, "spec.clusterIP"); address >= 0 && sent.GroupVersionKind().GroupKind() == service {
		forward.lost, forward.rewritten = append(forward.lost, "spec.clusterIP"), slices.Delete(forward.rewritten, address, address+1)
	}
	return Arrival{Lost: sorted(forward.lost), Rewritten: sorted(forward.rewritten), Added: sorted(backward.lost)}
}

// LostStatus returns the fields of the status that was sent which the cluster did not store.
func LostStatus(sent, stored *unstructured.Unstructured) []string {
	c := comparison{keepsZeros: Custom(sent.GroupVersionKind().Group)}
	c.maps("", statusOf(sent), statusOf(stored))
	// The zero that stands for the generation is no value of the source's.
	return sorted(slices.DeleteFunc(c.lost, func(path string) bool { return strings.HasSuffix(path, ".observedGeneration") }))
}

// Supplement is the JSON merge patch that gives a live object the wanted values that it lacks, and changes none that it has
// outside the lists that lack some.
func Supplement(live, wanted *unstructured.Unstructured) map[string]any {
	return supplement(content(wanted), content(live), Custom(wanted.GroupVersionKind().Group))
}

// SupplementStatus does the same for the status.
func SupplementStatus(live, wanted *unstructured.Unstructured) map[string]any {
	return supplement(statusOf(wanted), statusOf(live), Custom(wanted.GroupVersionKind().Group))
}

func statusOf(object *unstructured.Unstructured) fields {
	return fields{"status": object.Object["status"]}
}

func supplement(want, have fields, keepsZeros bool) fields {
	patch := fields{}
	for key, value := range want {
		c := comparison{keepsZeros: keepsZeros}
		if c.values("", value, have[key]); len(c.lost) == 0 {
			continue
		}
		if inner, isMap := value.(fields); isMap {
			old, _ := have[key].(fields)
			value = supplement(inner, old, keepsZeros)
		}
		patch[key] = value
	}
	return patch
}

// content is what an object's author says in it. It shares the object's maps.
func content(object *unstructured.Unstructured) fields {
	all, metadata := fields{}, at(object.Object, "metadata")
	for key, value := range object.Object {
		// The API server moves a Secret's stringData into its data.
		if key != "status" && (key != "stringData" || object.GetKind() != Secret.Kind) {
			all[key] = value
		}
	}
	annotations := fields{}
	for key, value := range at(metadata, "annotations") {
		if !controllersCounter(key) {
			annotations[key] = value
		}
	}
	all["metadata"] = fields{"labels": metadata["labels"], "annotations": annotations}
	return all
}

func sorted(paths []string) []string {
	slices.Sort(paths)
	return slices.Compact(paths)
}

// comparison collects what one value lacks of another.
type comparison struct {
	// keepsZeros is false for Kubernetes' own kinds, where a zero and no value are the same.
	keepsZeros      bool
	lost, rewritten []string
}

func (c *comparison) values(path string, want, have any) {
	switch want := want.(type) {
	case nil:
	case fields:
		if inner, isMap := have.(fields); isMap || have == nil {
			c.maps(path+".", want, inner)
		} else {
			c.rewritten = append(c.rewritten, path)
		}
	case []any:
		if inner, isList := have.([]any); isList || have == nil {
			c.lists(path, want, inner)
		} else {
			c.rewritten = append(c.rewritten, path)
		}
	default:
		switch {
		case have == nil && (c.keepsZeros || !reflect.ValueOf(want).IsZero()):
			c.lost = append(c.lost, path)
		// A number may come back as an integer.
		case have != nil && want != have && fmt.Sprint(want) != fmt.Sprint(have):
			c.rewritten = append(c.rewritten, path)
		}
	}
}

func (c *comparison) maps(prefix string, want, have fields) {
	for key, value := range want {
		c.values(prefix+key, value, have[key])
	}
}

// lists allows for admission, which inserts elements anywhere. It pairs those that are equal, then those of one name, and then the rest in order.
func (c *comparison) lists(path string, want, have []any) {
	if reflect.DeepEqual(want, have) {
		return
	}
	left := slices.Clone(have)
	paired := make([]bool, len(want))
	sameName := func(a, b any) bool { return nameOf(a) != "" && nameOf(a) == nameOf(b) }
	for _, fits := range []func(a, b any) bool{reflect.DeepEqual, sameName, func(_, _ any) bool { return true }} {
		for i, element := range want {
			if paired[i] {
				continue
			}
			other := slices.IndexFunc(left, func(candidate any) bool { return fits(element, candidate) })
			if other < 0 {
				continue
			}
			if nameOf(element) != "" && nameOf(left[other]) != "" && !sameName(element, left[other]) {
				c.rewritten = append(c.rewritten, fmt.Sprintf("%s[%d]", path, i))
			} else {
				c.values(fmt.Sprintf("%s[%d]", path, i), element, left[other])
			}
			paired[i], left = true, slices.Delete(left, other, other+1)
		}
	}
	for i := range want {
		if !paired[i] {
			c.lost = append(c.lost, fmt.Sprintf("%s[%d]", path, i))
		}
	}
}

func nameOf(element any) string {
	inner, _ := element.(fields)
	return text(inner, "name")
}
