// Package velero reads the backups in a bucket of Velero's, and shows each as one of Lifeboat's: a catalog entry, a record and an archive of objects.
// Nothing in such a bucket is authenticated, so every read is bounded, and no name from it becomes a path.
package velero

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const (
	maxMetadataBytes = 4 << 20
	// formatVersion is the major version of the tarball's layout.
	formatVersion = 1
	hashLength    = 12

	labelSchedule = "velero.io/schedule-name"
	completed     = "Completed"
)

var errNewer = errors.New("a later Velero wrote it in a format that Lifeboat does not read: restore it with Velero")

// metadata is the part of Velero's Backup object that Lifeboat reads.
type metadata struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		IncludedNamespaces      []string `json:"includedNamespaces"`
		ExcludedNamespaces      []string `json:"excludedNamespaces"`
		IncludeClusterResources *bool    `json:"includeClusterResources"`
		// IncludedClusterScopedResources is the later way to ask for them.
		IncludedClusterScopedResources []string `json:"includedClusterScopedResources"`
	} `json:"spec"`
	Status struct {
		Version         int          `json:"version"`
		Phase           string       `json:"phase"`
		FailureReason   string       `json:"failureReason"`
		Errors          int          `json:"errors"`
		Start           *metav1.Time `json:"startTimestamp"`
		Completion      *metav1.Time `json:"completionTimestamp"`
		NativeSnapshots int          `json:"volumeSnapshotsAttempted"`
		CSISnapshots    int          `json:"csiVolumeSnapshotsAttempted"`
		Progress        struct {
			Items int64 `json:"itemsBackedUp"`
		} `json:"progress"`
	} `json:"status"`
}

// summary is what the small files in a backup's directory say.
type summary struct {
	metadata
	// directory is the backup's name, as the bucket has it.
	directory  string
	namespaces []string
	podVolumes podVolumeBackups
	// firstError is one of those that Velero has logged, if it has kept any.
	firstError string
}

func (s *summary) key(suffix string) string {
	return objectstore.VeleroBackups + s.directory + "/" + s.directory + suffix
}

// nameHash begins a backup's ID, which has no room for each name that Velero allows.
func nameHash(directory string) string { return names.Derive(hashLength, "", directory) }

// stored includes the UID, since Velero lets a new backup take the name of a deleted one.
func (s *summary) stored() lifeboatv1.StoredBackup {
	return lifeboatv1.StoredBackup{Namespace: lifeboatv1.VeleroNamespace, ID: nameHash(s.directory) + "-" + names.Derive(hashLength, "", string(s.UID))}
}

func directories(ctx context.Context, store objectstore.Store) ([]string, error) {
	return objectstore.Retry(ctx, callTimeout, func(ctx context.Context) ([]string, error) { return store.Directories(ctx, objectstore.VeleroBackups) })
}

// readSummary's error may be objectstore.ErrNotFound, errDamaged or errNewer.
func readSummary(ctx context.Context, store objectstore.Store, directory string) (*summary, error) {
	s, key := &summary{directory: directory}, objectstore.VeleroBackups+directory+"/"+objectstore.VeleroMetadata
	text, err := objectstore.Retry(ctx, callTimeout, func(ctx context.Context) ([]byte, error) { return store.Get(ctx, key, maxMetadataBytes) })
	if errors.Is(err, objectstore.ErrTooLarge) {
		return nil, damaged(key, objectstore.ErrTooLarge)
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &s.metadata); err != nil {
		return nil, damaged(key, err)
	}
	if s.Status.Version > formatVersion {
		return nil, fmt.Errorf("%s: %w", key, errNewer)
	}
	if s.podVolumes, err = readList[podVolumeBackups](ctx, store, s.key("-podvolumebackups.json.gz")); err != nil {
		return nil, err
	}
	listed, err := readList[map[string][]string](ctx, store, s.key("-resource-list.json.gz"))
	if err != nil {
		return nil, err
	}
	s.namespaces = namespacesIn(listed)
	if s.Status.Errors > 0 {
		// It only words a message, so the backup can do without it.
		found, _ := readList[results](ctx, store, s.key("-results.gz"))
		s.firstError = found.firstError()
	}
	return s, nil
}

// namespacesIn takes the names of a backup's objects by their kinds, as in "v1/Pod": ["shop/web"].
func namespacesIn(listed map[string][]string) []string {
	found := sets.New(listed["v1/Namespace"]...)
	for _, objects := range listed {
		for _, object := range objects {
			if namespace, _, namespaced := strings.Cut(object, "/"); namespaced {
				found.Insert(namespace)
			}
		}
	}
	return slices.DeleteFunc(sets.List(found), func(name string) bool { return len(validation.IsDNS1123Label(name)) > 0 })
}

// results are the errors that Velero has logged during a backup.
type results struct {
	Errors struct {
		Velero     []string            `json:"velero"`
		Cluster    []string            `json:"cluster"`
		Namespaces map[string][]string `json:"namespaces"`
	} `json:"errors"`
}

func (r results) firstError() string {
	all := slices.Concat(r.Errors.Velero, r.Errors.Cluster)
	for _, namespace := range slices.Sorted(maps.Keys(r.Errors.Namespaces)) {
		all = append(all, r.Errors.Namespaces[namespace]...)
	}
	return strings.TrimPrefix(broker.Printable(cmp.Or(all...)), "message: /")
}

// run is how the backup ended for Velero. Its phase is empty if it has not.
func (s *summary) run() lifeboatv1.Run {
	run := lifeboatv1.Run{StartTime: s.Status.Start, CompletionTime: cmp.Or(s.Status.Completion, s.Status.Start), Progress: lifeboatv1.Progress{Objects: s.Status.Progress.Items}}
	cause := cmp.Or(broker.Printable(s.Status.FailureReason), s.firstError, "no cause was kept")
	switch s.Status.Phase {
	case completed:
		run.Phase = lifeboatv1.PhaseCompleted
	case "PartiallyFailed":
		run.Phase, run.Message = lifeboatv1.PhasePartiallyFailed, fmt.Sprintf("Velero saved only a part (%s): see its log, %.600s", cause, s.key("-logs.gz"))
	case "Failed", "FailedValidation":
		run.Phase, run.Message = lifeboatv1.PhaseFailed, fmt.Sprintf("Velero's backup failed (%s): restore another", cause)
	}
	return run
}

// entry is Completed only if Lifeboat can restore the data of every PVC that Velero has saved.
func (s *summary) entry() lifeboatv1.CatalogEntry {
	entry := lifeboatv1.CatalogEntry{Stored: s.stored(), Name: s.directory, Schedule: broker.Printable(s.Labels[labelSchedule]), Namespaces: s.namespaces, Run: s.run()}
	var restic, withoutClaim int
	for _, saved := range s.podVolumes {
		if saved.claim() == "" && saved.hasData() {
			withoutClaim++
		} else if saved.Spec.UploaderType != uploaderKopia && saved.hasData() {
			restic++
		}
	}
	var gaps []string
	if snapshots := s.Status.NativeSnapshots + s.Status.CSISnapshots; snapshots > 0 {
		gaps = append(gaps, fmt.Sprintf("%d of its volumes are snapshots at the storage provider, with no data in the bucket", snapshots))
	}
	if restic > 0 {
		gaps = append(gaps, fmt.Sprintf("%d of its volumes are in restic repositories", restic))
	}
	if len(gaps) > 0 {
		text := "Lifeboat can't restore all that Velero has saved, since " + strings.Join(gaps, ", and ") + ": keep Velero to restore those"
		if entry.Run.Phase == lifeboatv1.PhaseCompleted {
			entry.Run.Phase, entry.Run.Message = lifeboatv1.PhasePartiallyFailed, text
		}
		entry.Run.Warnings = append(entry.Run.Warnings, text)
	}
	if withoutClaim > 0 {
		entry.Run.Warnings = append(entry.Run.Warnings, fmt.Sprintf("%d of its volumes have files and no PVC, such as an emptyDir: only Velero restores those", withoutClaim))
	}
	return entry
}

// takesWholeCluster reports whether the backup has cluster-scoped objects for their own sake, and not just because others need them.
func (s *summary) takesWholeCluster() bool {
	if include := s.Spec.IncludeClusterResources; include != nil {
		return *include
	}
	everyNamespace := len(s.Spec.IncludedNamespaces) == 0 || slices.Contains(s.Spec.IncludedNamespaces, "*")
	return len(s.Spec.IncludedClusterScopedResources) > 0 || (everyNamespace && len(s.Spec.ExcludedNamespaces) == 0)
}
