package resources

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// request checks the names in a Restore against the objects of its archive.
type request struct {
	v1alpha1.RestoreOptions
	backup Backup

	namespaces sets.Set[string]
	kinds      sets.Set[kube.Kind]
	// classes are the StorageClasses that the archive names, and restoredClasses those that the restore brings.
	classes, restoredClasses sets.Set[string]
	// labels has "KEY" and "KEY=VALUE" for the labels that the selector is about.
	labels sets.Set[string]
	// picked has those of the named objects that the restore takes.
	named  namedObjects
	picked sets.Set[Ref]
}

func newRequest(options v1alpha1.RestoreOptions, backup Backup) *request {
	return &request{options, backup, sets.New[string](), sets.New[kube.Kind](), sets.New[string](), sets.New[string](), sets.New[string](), nil, sets.New[Ref]()}
}

func (q *request) expressions() []metav1.LabelSelectorRequirement {
	if q.LabelSelector == nil {
		return nil
	}
	return q.LabelSelector.MatchExpressions
}

// see notes an object of the archive.
func (q *request) see(h archive.Header, picked bool) {
	q.kinds.Insert(kube.Kind{GroupVersionKind: h.GroupVersionKind(), Resource: h.Resource})
	if picked && q.named != nil {
		q.picked.Insert(h.Ref)
	}
	switch {
	case h.Namespace != "":
		q.namespaces.Insert(h.Namespace)
	case h.GroupKind() == rewrite.Namespace:
		q.namespaces.Insert(h.Name)
	case h.GroupKind() == rewrite.StorageClass:
		if q.classes.Insert(h.Name); picked {
			q.restoredClasses.Insert(h.Name)
		}
	}
	for _, need := range h.Needs {
		if need.GroupKind() == rewrite.StorageClass {
			q.classes.Insert(need.Name)
		}
	}
	for _, expression := range q.expressions() {
		if value, found := h.Labels[expression.Key]; found {
			q.labels.Insert(expression.Key, expression.Key+"="+value)
		}
	}
}

// check returns an error that names each field which asks for something that isn't there. served and storage are the target's.
func (q *request) check(served []kube.Kind, storage pvc.Storage) error {
	return nothingRestored(slices.Concat(q.backup.namespaceFaults(q.RestoreOptions, sets.List(q.namespaces)), q.kindFaults(served), q.labelFaults(), q.classFaults(storage),
		q.named.faults(q.picked, q.RestoreOptions)))
}

// CheckDump does the same for the Restore of a database's dump from that namespace.
func CheckDump(options v1alpha1.RestoreOptions, namespace string) error {
	// The backup's other namespaces were only searched for the database. Mapping one of them would not move the dump.
	faults := Backup{}.namespaceFaults(options, []string{namespace})
	if !pattern.Selects(nil, options.ExcludedNamespaces, namespace) {
		faults = append(faults, fmt.Sprintf("excludedNamespaces leaves out the backup's only namespace, %s: remove it", namespace))
	}
	if len(options.IncludedKinds)+len(options.ExcludedKinds)+len(options.StorageClassMapping) > 0 || options.LabelSelector != nil {
		faults = append(faults, "the backup holds a dump, which is loaded whole, and no objects or volumes: remove includedKinds, excludedKinds, labelSelector and storageClassMapping")
	}
	if len(options.IncludedObjects) > 0 || options.ReplaceData {
		faults = append(faults, "the backup holds a dump, and no objects or volumes: remove includedObjects and replaceData, and set existingResourcePolicy to Update to load it over a database")
	}
	return nothingRestored(faults)
}

func nothingRestored(faults []string) error {
	if len(faults) == 0 {
		return nil
	}
	return errors.New("nothing was restored: " + strings.Join(faults, "; "))
}

func (b Backup) namespaceFaults(options v1alpha1.RestoreOptions, held []string) (faults []string) {
	absent := func(field, name string) {
		faults = append(faults, fmt.Sprintf("%s: %q matches no namespace in the backup, which has %s: correct it, or remove it", field, name, some(held)))
	}
	for _, p := range pattern.Missing(options.IncludedNamespaces, held) {
		absent("includedNamespaces", p)
	}
	known := slices.Concat(held, b.Namespaces)
	for _, p := range options.ExcludedNamespaces {
		if !pattern.MatchesAny(p, known) && !slices.Contains(b.Filter.ExcludedNamespaces, p) {
			absent("excludedNamespaces", p)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(options.NamespaceMapping)) {
		if !slices.Contains(known, name) {
			absent("namespaceMapping", name)
		}
	}
	return faults
}

// kindFaults accepts a real kind of which the backup has no object, unless the backup did not look for any.
func (q *request) kindFaults(served []kube.Kind) (faults []string) {
	held, source := q.kinds.UnsortedList(), selector{filter: q.backup.Filter}
	unknown := func(field, p string) bool {
		if len(matching(p, held))+len(matching(p, served)) > 0 {
			return false
		}
		faults = append(faults, fmt.Sprintf("%s: %q matches no kind in the backup or of this cluster: %s", field, p, howToNameKinds))
		return true
	}
	for _, p := range q.ExcludedKinds {
		unknown("excludedKinds", p)
	}
	for _, p := range q.IncludedKinds {
		switch kinds := matching(p, served); {
		case unknown("includedKinds", p), len(matching(p, held)) > 0:
		case onlyVolumes(kinds):
			if !wantsClaims(q.Filter) {
				faults = append(faults, fmt.Sprintf(volumesNeedClaims, p))
			}
		case !slices.ContainsFunc(kinds, func(kind kube.Kind) bool { return source.wants(kind.GroupKind(), kind.Resource) }):
			faults = append(faults, fmt.Sprintf("includedKinds: %q was left out of the backup: remove it, or restore another backup", p))
		}
	}
	return faults
}

// labelFaults finds the keys and values that no object has. A misspelt one in NotIn would restore what it was meant to spare.
func (q *request) labelFaults() (faults []string) {
	for _, expression := range q.expressions() {
		var named []string
		for _, value := range expression.Values {
			named = append(named, expression.Key+"="+value)
		}
		if len(named) == 0 {
			named = []string{expression.Key}
		}
		for _, label := range named {
			if !q.labels.Has(label) {
				faults = append(faults, fmt.Sprintf("labelSelector: no object in the backup has the label %s: correct it, or remove it", label))
			}
		}
	}
	return faults
}

func (q *request) classFaults(storage pvc.Storage) (faults []string) {
	for _, from := range slices.Sorted(maps.Keys(q.StorageClassMapping)) {
		to := q.StorageClassMapping[from]
		if !q.classes.Has(from) {
			faults = append(faults, fmt.Sprintf("storageClassMapping: %q is no class in the backup, which has %s: correct it, or remove it", from, some(sets.List(q.classes))))
		}
		// Hand-made PVs may have a class for which there is no StorageClass.
		handMade := slices.ContainsFunc(storage.Volumes, func(pv corev1.PersistentVolume) bool { return pv.Spec.StorageClassName == to })
		if storage.Class(to) == nil && !handMade && !q.restoredClasses.Has(to) {
			faults = append(faults, fmt.Sprintf("storageClassMapping: this cluster has no StorageClass %q: correct the name, or create it", to))
		}
	}
	return faults
}

// some lists the first few names.
func some(names []string) string {
	const most = 8
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
