// Package validation finds what would keep a backup, a restore, a drill or a plan from ever running.
package validation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/pkg/overrides"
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

// Narrowed refuses patterns that would pick more namespaces if the object's own, which is reserved for administrators, were an
// admin namespace. Taken for a tenant's, a backup of a whole cluster would complete with next to nothing, and displace the real ones.
func Narrowed(admins tenancy.Admins, namespace, field string, patterns []string) (f Faults) {
	if admins.IsReserved(namespace) && !slices.Equal(patterns, []string{namespace}) {
		f.Add(field, "%[1]s is not an admin namespace, so this would reach only %[1]s itself: set it to [%[1]s] if that is meant, or %[2]s", namespace, tenancy.Remedy(namespace))
	}
	return f
}

func (f *Faults) reach(field, namespace, tenant string) {
	if tenant != "" && namespace != tenant {
		f.Add(field, "an object in namespace %s reaches only that namespace, not %q: create it in an admin namespace to reach others, or %s",
			tenant, namespace, tenancy.Remedy(tenant))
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
		} else if literal != nil && pattern.IsLiteral(p) {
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
		f.Add(spec+".includeClusterResources", "an object in namespace %s reaches only that namespace: remove the field, or use an admin namespace, or %s",
			tenant, tenancy.Remedy(tenant))
	}
}

// Backup checks a spec by itself. The path is where it lies in its object.
func Backup(path string, spec lifeboatv1.BackupSpec, tenant string) Faults {
	var f Faults
	if spec.Bucket == "" {
		f.Add(path+".bucket", "name a BackupBucket")
	}
	if spec.CopyOf != nil {
		if spec.Cluster != "" || spec.DRPCRef != nil || spec.Imported != nil || !equality.Semantic.DeepEqual(spec.Contents, lifeboatv1.Contents{}) {
			f.Add(path+".copyOf", "a copy holds what its original holds: set only bucket, cleanPolicy, ttl and copyTo beside it")
		}
		return f
	}
	if spec.Imported != nil {
		f.reach(path+".imported.namespace", spec.Imported.Namespace, tenant)
		return f
	}
	if (spec.Cluster == "") == (spec.DRPCRef == nil) {
		f.Add(path+".cluster", "set exactly one of cluster and drpcRef")
	}
	f.filter(path, spec.Filter, tenant)
	for i := range spec.Hooks {
		f.selector(fmt.Sprintf("%s.hooks[%d].podSelector", path, i), &spec.Hooks[i].PodSelector)
	}
	if database := spec.Database; database != nil {
		if len(database.Members.MatchLabels)+len(database.Members.MatchExpressions) == 0 {
			f.Add(path+".database.members", "an empty selector picks every pod: give the labels of the database's")
		}
		if len(spec.IncludedKinds) > 0 || spec.LabelSelector != nil || (spec.IncludeClusterResources != nil && *spec.IncludeClusterResources) {
			f.Add(path+".database", "a dump holds no objects: move includedKinds, labelSelector and includeClusterResources to a Backup of their own")
		}
		f.selector(path+".database.members", &database.Members)
		f.selector(path+".database.secondary", database.Secondary)
		f.selector(path+".database.primary", database.Primary)
	}
	return f
}

// Restore checks a spec by itself.
func Restore(spec lifeboatv1.RestoreSpec, tenant string) Faults {
	var f Faults
	f.filter("spec", spec.Filter, tenant)
	for i, entry := range spec.IncludedObjects {
		if _, err := pattern.ParseObject(entry); err != nil {
			f.Add(fmt.Sprintf("spec.includedObjects[%d]", i), "%v", err)
		}
	}
	sources := map[string]string{}
	for _, from := range slices.Sorted(maps.Keys(spec.NamespaceMapping)) {
		field, to := "spec.namespaceMapping["+from+"]", spec.NamespaceMapping[from]
		f.namespace(field, from, tenant)
		f.namespace(field, to, tenant)
		if other, taken := sources[to]; taken {
			f.Add(field, "%s is mapped to %s too, so their objects would collide: give each its own namespace", other, to)
		}
		sources[to] = from
	}
	for _, from := range slices.Sorted(maps.Keys(spec.StorageClassMapping)) {
		if to := spec.StorageClassMapping[from]; len(validation.IsDNS1123Subdomain(to)) > 0 {
			f.Add("spec.storageClassMapping["+from+"]", "%q is not the name of a StorageClass", to)
		}
	}
	if _, err := overrides.Parse(spec.Overrides); err != nil {
		f = append(f, "spec."+err.Error())
	}
	return f
}

// Source checks that a backup that has ended can be restored by the tenant.
func Source(backup *lifeboatv1.Backup, tenant string) Faults {
	var f Faults
	if !backup.Status.Phase.Restorable() || backup.Status.Stored == nil {
		f.Add("spec.backupName", "Backup %s ended %s, and only one that is Completed or PartiallyFailed can be restored", backup.Name, backup.Status.Phase)
		return f
	}
	f.reach("spec.backupName", backup.Status.Stored.Namespace, tenant)
	return f
}

// Plan checks a spec by itself.
func Plan(spec lifeboatv1.DRPlanSpec, tenant string) (f Faults) {
	f.patterns("spec.namespaces", spec.Namespaces, func(field, name string) { f.namespace(field, name, tenant) })
	f.selector("spec.selector", &spec.Selector)
	for i := range spec.Waves {
		f.selector(fmt.Sprintf("spec.waves[%d].selector", i), &spec.Waves[i].Selector)
	}
	return f
}

// Drill checks a spec by itself.
func Drill(spec lifeboatv1.DRDrillSpec) (f Faults) {
	if spec.Check != nil {
		f.selector("spec.check.podSelector", spec.Check.PodSelector)
	}
	return f
}
