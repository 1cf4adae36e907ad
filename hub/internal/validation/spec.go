package validation

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// Backup checks a spec by itself. The path is where it lies in its object.
func Backup(path string, spec lifeboatv1.BackupSpec, tenant string) Faults {
	var f Faults
	if spec.Bucket == "" {
		f.Add(path+".bucket", "name a BackupBucket")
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
