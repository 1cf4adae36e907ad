package coverage

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

type place struct{ cluster, namespace string }

// index finds what protects a namespace or a PVC without a search through the fleet.
type index struct {
	buckets map[string]*lifeboatv1.BackupBucket
	// running has the applications by where they run, and standing one that could move to each place.
	running  map[place][]*dr.DRPlacementControl
	standing map[place]*dr.DRPlacementControl
	backups  map[place][]*backup
	drilled  map[client.ObjectKey]*metav1.Time
}

// backup has a record in its bucket.
type backup struct {
	*lifeboatv1.Backup
	claims sets.Set[string]
	// filter is the original's for a copy, whose own spec has none.
	filter lifeboatv1.Filter
}

func newIndex(f *Fleet) *index {
	x := &index{
		buckets: f.Buckets, running: map[place][]*dr.DRPlacementControl{}, standing: map[place]*dr.DRPlacementControl{},
		backups: map[place][]*backup{}, drilled: map[client.ObjectKey]*metav1.Time{},
	}
	for i := range f.Applications {
		x.placeApplication(&f.Applications[i])
	}
	filters := map[lifeboatv1.StoredBackup]lifeboatv1.Filter{}
	for i := range f.Backups {
		if b := &f.Backups[i]; b.Status.Stored != nil {
			filters[*b.Status.Stored] = b.Spec.Filter
		}
	}
	for i := range f.Backups {
		if b := &f.Backups[i]; b.Status.Phase.Restorable() && b.DeletionTimestamp == nil {
			indexed := &backup{b, sets.New(b.Status.Volumes...), b.Spec.Filter}
			if b.Status.Copy != nil {
				indexed.filter = filters[b.Status.Copy.From.Stored]
			}
			for _, namespace := range b.Status.Namespaces {
				at := place{b.Status.Cluster, namespace}
				x.backups[at] = append(x.backups[at], indexed)
			}
		}
	}
	for i := range f.Drills {
		key := client.ObjectKey{Namespace: f.Drills[i].Namespace, Name: f.Drills[i].Spec.DRPCRef.Name}
		x.drilled[key] = later(x.drilled[key], f.Drills[i].Status.LastSuccessfulTime)
	}
	return x
}

func (x *index) placeApplication(drpc *dr.DRPlacementControl) {
	ledger := drpc.Status.Protection
	if ledger == nil || ledger.Live == nil || ledger.Teardown != "" {
		return
	}
	namespaces := drpc.Spec.ProtectedNamespaces
	if len(namespaces) == 0 {
		namespaces = []string{drpc.GroupNamespace()}
	}
	for _, namespace := range namespaces {
		for _, cluster := range ledger.Clusters {
			if at := (place{cluster.Name, namespace}); cluster.Name == ledger.Live.Cluster {
				x.running[at] = append(x.running[at], drpc)
			} else {
				x.standing[at] = drpc
			}
		}
	}
}

func (x *index) standbyOnly(at place) bool { return x.standing[at] != nil && len(x.running[at]) == 0 }

func (x *index) addApplication(row *Row, drpc *dr.DRPlacementControl) {
	status := &drpc.Status
	row.Protection, row.Message, row.Application = Replicated, "", nameOf(drpc)
	row.LastSync, row.LastDrill = status.LastGroupSyncTime, x.drilled[client.ObjectKeyFromObject(drpc)]
	for _, conditionType := range []string{dr.ConditionPeerReady, dr.ConditionProtected} {
		if condition := conditions.Of(status.Conditions, conditionType); !condition.IsTrue() {
			row.Protection, row.Message = AtRisk, cmp.Or(condition.Message, "its condition "+conditionType+" is not True")
		}
	}
	for _, cluster := range status.Protection.Clusters {
		checked := x.checked(cluster.S3ProfileName, &drpc.CreationTimestamp)
		if checked != nil && status.LastGroupSyncTime != nil && !slices.ContainsFunc(x.buckets[cluster.S3ProfileName].Status.Verification.DamagedPoints,
			func(damaged lifeboatv1.DamagedPoints) bool { return damaged.Lineage == status.Protection.Lineage }) {
			row.LastVerification = later(row.LastVerification, checked)
		}
	}
}

// checked is when a bucket's last complete check began, if that was after a time.
func (x *index) checked(name string, after *metav1.Time) *metav1.Time {
	if bucket := x.buckets[name]; bucket != nil && bucket.Status.Verification.Failure == "" && after.Before(bucket.Status.Verification.Time) {
		return bucket.Status.Verification.Time
	}
	return nil
}

// addBackup shows the newest of the best backups. For what moves with an application, they count wherever that ran when they were taken.
func (x *index) addBackup(row *Row, at place, moves bool) {
	places := []place{at}
	if moves {
		for _, drpc := range x.running[at] {
			for _, cluster := range drpc.Status.Protection.Clusters {
				places = append(places, place{cluster.Name, at.namespace})
			}
		}
	}
	var best *backup
	for _, from := range places {
		for _, b := range x.backups[from] {
			protection, why := b.protects(at.namespace, row.PVC)
			if from != at && protection == Unknown {
				continue
			}
			switch better := slices.Index(Protections, protection) - slices.Index(Protections, row.Protection); {
			case protection == None, better < 0:
			case better > 0 || best.Taken().Time.Before(b.Taken().Time):
				best, row.Protection, row.Message = b, protection, why
			}
		}
	}
	if best == nil || row.Protection == Unknown {
		return
	}
	if row.Backup, row.LastBackup = nameOf(best), best.Status.StartTime; best.Status.Copy != nil {
		row.LastBackup = &best.Status.Copy.Taken
	}
	if verified := meta.FindStatusCondition(best.Status.Conditions, lifeboatv1.ConditionVerified); verified != nil && verified.Status == metav1.ConditionTrue {
		row.LastVerification = later(&verified.LastTransitionTime, x.checked(best.Spec.Bucket, best.Status.CompletionTime))
	}
}

// protects says what the backup does for a namespace that it names, or for a PVC in it.
func (b *backup) protects(namespace, claim string) (_ Protection, why string) {
	filter, saved := b.filter, b.claims.Has(namespace+"/"+claim)
	switch {
	case claim != "" && !saved && len(b.claims) < int(b.Status.Progress.VolumesDone):
		return Unknown, "backup " + nameOf(b) + " does not list all its PVCs: see kubectl lifeboat backup ls"
	case claim != "" && !saved:
		return None, ""
	case b.Damaged():
		return AtRisk, "backup " + nameOf(b) + " is damaged"
	case b.Status.Phase != lifeboatv1.PhaseCompleted:
		return AtRisk, "backup " + nameOf(b) + " is " + string(b.Status.Phase) + ": " + b.Status.Message
	case claim == "" && b.Status.Member != nil:
		return Partial, "backup " + nameOf(b) + " is a database's dump"
	case claim == "" && (len(filter.IncludedKinds)+len(filter.ExcludedKinds) > 0 || filter.LabelSelector != nil):
		return Partial, "backup " + nameOf(b) + " has only some kinds or labels"
	}
	return BackedUp, ""
}
