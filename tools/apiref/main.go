// Command apiref prints the API reference of the hub's kinds, from their CRDs.
package main

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lifeboat-dr/lifeboat/deploy"
)

type schema = apiextensionsv1.JSONSchemaProps

const preamble = `# API reference

<!-- Written by make generate from deploy/crds. -->

These are the hub's kinds. The hub alone writes those on the other clusters, which ` + "`kubectl explain`" + ` describes there.

`

var scopes = map[apiextensionsv1.ResourceScope]string{apiextensionsv1.ClusterScoped: "cluster-scoped", apiextensionsv1.NamespaceScoped: "namespaced"}

func main() {
	var crds []apiextensionsv1.CustomResourceDefinition
	for _, object := range deploy.HubCRDs() {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
			log.Fatal(err)
		}
		crds = append(crds, crd)
	}
	fmt.Print(preamble)
	for _, crd := range crds {
		fmt.Printf("- [%s](#%s)\n", crd.Spec.Names.Kind, strings.ToLower(crd.Spec.Names.Kind))
	}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			root := version.Schema.OpenAPIV3Schema
			fmt.Printf("\n## %s\n\n`%s/%s`, %s. %s\n\n| Field | Type | Meaning |\n|---|---|---|\n",
				crd.Spec.Names.Kind, crd.Spec.Group, version.Name, scopes[crd.Spec.Scope], cell(root.Description))
			printFields("spec", root.Properties["spec"])
			printFields("status", root.Properties["status"])
		}
	}
}

func printFields(path string, parent schema) {
	if parent.Items != nil {
		printFields(path+"[]", *parent.Items.Schema)
		return
	}
	if kubernetesType(parent) != "" {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field := parent.Properties[name]
		kind := typeOf(field)
		if slices.Contains(parent.Required, name) && !strings.HasPrefix(path, "status") {
			kind += ", required"
		}
		fmt.Printf("| `%s.%s` | %s | %s |\n", path, name, kind, meaning(field))
		printFields(path+"."+name, field)
	}
}

// kubernetesType names the types whose fields Kubernetes' own reference has.
func kubernetesType(s schema) string {
	for telltale, name := range map[string]string{"matchExpressions": "LabelSelector", "lastTransitionTime": "Condition", "fieldPath": "ObjectReference"} {
		if _, has := s.Properties[telltale]; has {
			return name
		}
	}
	return ""
}

func typeOf(s schema) string {
	switch known := kubernetesType(s); {
	case known != "":
		return known
	case s.Items != nil:
		return "list of " + typeOf(*s.Items.Schema)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return "map of " + typeOf(*s.AdditionalProperties.Schema)
	case s.Format == "date-time":
		return "time"
	case s.XIntOrString:
		return "integer or string"
	}
	return s.Type
}

func meaning(s schema) string {
	sentences := []string{s.Description}
	var values []string
	for _, value := range s.Enum {
		values = append(values, literal(value))
	}
	if len(values) > 0 {
		sentences = append(sentences, "One of "+strings.Join(values, ", ")+".")
	}
	if s.Default != nil {
		sentences = append(sentences, "Default: "+literal(*s.Default)+".")
	}
	if slices.ContainsFunc(s.XValidations, func(v apiextensionsv1.ValidationRule) bool { return v.Rule == "self == oldSelf" }) {
		sentences = append(sentences, "Immutable.")
	}
	return cell(strings.Join(sentences, " "))
}

func literal(value apiextensionsv1.JSON) string {
	if text := strings.Trim(string(value.Raw), `"`); text != "" {
		return "`" + text + "`"
	}
	return "empty"
}

// cell puts text on one line, and keeps Markdown from reading into it.
func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "*", `\*`, "<", "&lt;").Replace(strings.Join(strings.Fields(text), " "))
}
