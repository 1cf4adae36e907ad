// Package validation finds what would keep a backup, a restore, a drill or a plan from ever running.
package validation

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
)

// Faults name each bad field, with its cause and its remedy.
type Faults []string

// Add records a fault in a field.
func (f *Faults) Add(field, format string, args ...any) {
	*f = append(*f, field+": "+fmt.Sprintf(format, args...))
}

func (f Faults) String() string { return strings.Join(f, "; ") }

// Tenant is the only namespace that an object in the hub namespace reaches, or empty if it reaches all.
func Tenant(admins tenancy.Admins, namespace string) string {
	if admins.IsAdmin(namespace) {
		return ""
	}
	return namespace
}

// IsLiteral reports whether a pattern is a plain name.
func IsLiteral(p string) bool { return !strings.ContainsAny(p, "*?[") }

func (f *Faults) reach(field, namespace, tenant string) {
	if tenant != "" && namespace != tenant {
		f.Add(field, "an object in namespace %s reaches only that namespace, not %q: create it in an admin namespace to reach others", tenant, namespace)
	}
}

func (f *Faults) namespace(field, name, tenant string) {
	if len(validation.IsDNS1123Label(name)) > 0 {
		f.Add(field, "%q is not the name of a namespace: use at most 63 lower-case letters, digits and hyphens", name)
		return
	}
	f.reach(field, name, tenant)
}

func (f *Faults) selector(field string, selector *metav1.LabelSelector) {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		f.Add(field, "%v", err)
	}
}

func (f *Faults) patterns(field string, patterns []string, literal func(field, name string)) {
	for i, p := range patterns {
		item := fmt.Sprintf("%s[%d]", field, i)
		if err := pattern.Validate(p); err != nil {
			f.Add(item, "%v", err)
		} else if literal != nil && IsLiteral(p) {
			literal(item, p)
		}
	}
}

func (f *Faults) filter(spec string, filter lifeboatv1.Filter, tenant string) {
	f.patterns(spec+".includedNamespaces", filter.IncludedNamespaces, func(field, name string) { f.namespace(field, name, tenant) })
	f.patterns(spec+".excludedNamespaces", filter.ExcludedNamespaces, func(field, name string) { f.namespace(field, name, "") })
	f.patterns(spec+".includedKinds", filter.IncludedKinds, nil)
	f.patterns(spec+".excludedKinds", filter.ExcludedKinds, nil)
	f.selector(spec+".labelSelector", filter.LabelSelector)
	if tenant != "" && filter.IncludeClusterResources != nil && *filter.IncludeClusterResources {
		f.Add(spec+".includeClusterResources", "an object in namespace %s reaches only that namespace: remove the field, or use an admin namespace", tenant)
	}
}
