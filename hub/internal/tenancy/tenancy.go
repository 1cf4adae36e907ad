// Package tenancy says which hub namespaces reach beyond their namesakes on other clusters.
package tenancy

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Admins are the hub namespaces whose objects reach every namespace. The zero value has none.
type Admins struct{ namespaces []string }

// With returns these admins and more. The hub manager adds its own namespace.
func (a Admins) With(namespaces ...string) Admins {
	return Admins{slices.Concat(a.namespaces, namespaces)}
}

// IsAdmin reports whether objects in the hub namespace may reach other namespaces.
func (a Admins) IsAdmin(namespace string) bool { return slices.Contains(a.namespaces, namespace) }

// BindFlags gives a its default, and declares the flag that replaces it.
func (a *Admins) BindFlags(flags *flag.FlagSet) {
	a.namespaces = []string{"lifeboat-system", "ramen-ops", "openshift-dr-ops", "argocd", "openshift-gitops"}
	flags.Var(a, "admin-namespaces", "The hub `namespaces`, with commas between them, whose objects may reach any namespace. The manager's own always may.")
}

func (a *Admins) String() string { return strings.Join(a.namespaces, ",") }

// Set reads the flag's value.
func (a *Admins) Set(list string) error {
	namespaces := strings.Fields(strings.ReplaceAll(list, ",", " "))
	for _, namespace := range namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q is not the name of a namespace: give whole names, with commas between them", namespace)
		}
	}
	a.namespaces = namespaces
	return nil
}
