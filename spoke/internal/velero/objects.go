package velero

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

const (
	apiGroup = "velero.io"
	// annotationSnapshot is on a PVC of which Velero has taken a CSI snapshot.
	annotationSnapshot = "velero.io/volume-snapshot-name"
)

var (
	// settingKinds are those of Velero's that say how it is set up. An object of any other would have it do that work again.
	settingKinds = []string{"Schedule", "BackupStorageLocation", "VolumeSnapshotLocation"}
	// claimNotes are the labels and annotations that Velero adds to its copy of a PVC. They would mislead a later backup.
	claimNotes = []string{annotationSnapshot, "velero.io/backup-name", "velero.io/data-upload-name", "backup.velero.io/must-include-additional-items"}
	// waitContainers are the init containers with which one of Velero's restores has held a pod back. They wait for a file that only it writes.
	waitContainers = []string{"restore-wait", "restic-wait"}

	snapshotClass = schema.GroupKind{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshotClass"}
)

// omits reports whether an object is never restored: what a capture would leave out, and Velero's own work.
func omits(s stored) bool {
	// A deleted PVC lasts as long as a pod uses it, and holds that pod's data.
	deleted := s.object.GetDeletionTimestamp() != nil && s.GroupKind() != rewrite.Claim
	return deleted || rewrite.OmitsItem(s.Item) || rewrite.OmitsContent(s.object) || (s.Group == apiGroup && !slices.Contains(settingKinds, s.Kind))
}

// converter writes a tarball's objects as a capture would have.
type converter struct {
	index        *index
	out          *archive.Writer
	wholeCluster bool
}

func (c converter) addNamespaced(s stored) error {
	if s.Namespace == "" || omits(s) {
		return nil
	}
	return c.add(s, false)
}

// finish adds the cluster-scoped objects in the order that archive.Header promises, and ends the archive.
func (c converter) finish() error {
	rank := map[schema.GroupKind]int{rewrite.Namespace: -2, rewrite.ClusterRoleBinding: -1, rewrite.CRD: 1}
	byRank := func(a, b stored) int { return cmp.Compare(rank[a.GroupKind()], rank[b.GroupKind()]) }
	for _, held := range slices.SortedStableFunc(slices.Values(c.index.clusterScoped), byRank) {
		kind := held.GroupKind()
		dependency := !c.wholeCluster && kind != rewrite.Namespace
		// Velero takes these along for its snapshots, which are not restored.
		if dependency && (kind == snapshotClass || (kind == rewrite.CRD && ofSnapshots(held.Name))) {
			continue
		}
		s, err := parse(held.text, held.Resource)
		if err == nil {
			err = c.add(s, dependency)
		}
		if err != nil {
			return err
		}
	}
	_, err := c.out.Close(nil)
	return err
}

func ofSnapshots(definition string) bool {
	group := schema.ParseGroupResource(definition).Group
	return group == apiGroup || group == snapshotClass.Group
}

func (c converter) add(s stored, dependency bool) error {
	object, kind := s.object, s.GroupKind()
	header := archive.Header{Item: s.Item, Needs: rewrite.Needs(object, s.Resource), Serves: rewrite.Serves(object), Dependency: dependency}
	if defined, found := c.index.definitions[kind]; found {
		header.Aliases, header.Alike = defined.aliases, slices.DeleteFunc(slices.Clone(defined.alike), func(version string) bool { return version == s.Version })
	}
	switch kind {
	case rewrite.Claim:
		claim := c.index.claims[s.Ref]
		if claim == nil {
			// It would come back blank, with no fault.
			return errors.New("it has changed since the restore began")
		}
		header.Static = rewrite.Static(claim)
		for _, note := range claimNotes {
			unstructured.RemoveNestedField(object.Object, "metadata", "labels", note)
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", note)
		}
		header.Labels = object.GetLabels()
	case rewrite.Pod:
		rewrite.StripRanges(object, c.index.namespaces[s.Namespace].Annotations)
		rewrite.DropInitContainers(object, waitContainers...)
	}
	if header.Finished = rewrite.Finished(object); header.Finished {
		header.Suspended = rewrite.Suspend(object)
	}
	rewrite.Portable(object)
	return c.out.Add(header, object.Object)
}
