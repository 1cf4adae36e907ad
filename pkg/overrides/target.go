package overrides

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// target picks objects, as kustomize's selector does, except that it ignores the letter case of a kind.
type target struct {
	group, version, kind, name, namespace *regexp.Regexp
	labels, annotations                   labels.Selector
	// text describes it in messages.
	text string
}

func parseTarget(spec lifeboatv1.PatchTarget) (t target, err error) {
	var described []string
	for _, field := range []struct {
		name, value, flags string
		expression         **regexp.Regexp
		selector           *labels.Selector
	}{
		{name: "group", value: spec.Group, expression: &t.group},
		{name: "version", value: spec.Version, expression: &t.version},
		{name: "kind", value: spec.Kind, expression: &t.kind, flags: "i"},
		{name: "namespace", value: spec.Namespace, expression: &t.namespace},
		{name: "name", value: spec.Name, expression: &t.name},
		{name: "labelSelector", value: spec.LabelSelector, selector: &t.labels},
		{name: "annotationSelector", value: spec.AnnotationSelector, selector: &t.annotations},
	} {
		value := strings.TrimSpace(field.value)
		if value != "" {
			described = append(described, field.name+": "+value)
		}
		switch {
		case field.selector != nil:
			*field.selector, err = labels.Parse(value)
		case value != "":
			*field.expression, err = regexp.Compile("^(?" + field.flags + ":" + value + ")$")
		}
		if err != nil {
			return target{}, fmt.Errorf("target.%s is not valid (%w): correct it", field.name, err)
		}
	}
	t.text = "{" + strings.Join(described, ", ") + "}"
	return t, nil
}

// targetNamedBy picks the object that a strategic merge patch names. If that has no namespace, it may be in any.
func targetNamedBy(patch *unstructured.Unstructured) (target, error) {
	kind := patch.GroupVersionKind()
	if kind.Kind == "" || patch.GetName() == "" {
		return target{}, errors.New("it names no object: give it apiVersion, kind and metadata.name, or a target")
	}
	if _, _, err := unstructured.NestedString(patch.Object, "metadata", "namespace"); err != nil {
		return target{}, errors.New("its metadata.namespace is not a string: put it in quotes")
	}
	t, err := parseTarget(lifeboatv1.PatchTarget{
		Group: regexp.QuoteMeta(kind.Group), Version: regexp.QuoteMeta(kind.Version), Kind: regexp.QuoteMeta(kind.Kind),
		Name: regexp.QuoteMeta(patch.GetName()), Namespace: regexp.QuoteMeta(patch.GetNamespace()),
	})
	if kind.Group == "" && kind.Version != "" {
		t.group = regexp.MustCompile("^$")
	}
	t.text = strings.ReplaceAll(t.text, `\`, "")
	return t, err
}

func (t target) matches(object *unstructured.Unstructured, formerNamespace string) bool {
	fits := func(expression *regexp.Regexp, value string) bool {
		return expression == nil || expression.MatchString(value)
	}
	kind := object.GroupVersionKind()
	return fits(t.kind, kind.Kind) && fits(t.name, object.GetName()) && fits(t.group, kind.Group) && fits(t.version, kind.Version) &&
		(fits(t.namespace, object.GetNamespace()) || fits(t.namespace, formerNamespace)) &&
		t.labels.Matches(labels.Set(object.GetLabels())) && t.annotations.Matches(labels.Set(object.GetAnnotations()))
}
