package decide

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// Plan is what to do for a group. Its writes are made in the order of the fields,
// and a field's are not made if an earlier field's have failed, so an intent is stored before the step that it announces.
type Plan struct {
	// WatchEpoch is the epoch above which to look for a promotion in the stores.
	WatchEpoch *dr.Epoch
	// WriteEpochMarker tells the stores, and through them an old primary, that the order's epoch is live.
	WriteEpochMarker bool
	CancelSync       bool
	// DropPoint discards the point that was found, so that another is looked for.
	DropPoint bool
	// Follow looks for newer points from time to time, and Search for one point once.
	Follow *recoverypoint.Query
	Search *Search
	// Survey asks the stores for the points of any lineage.
	Survey bool
	// CheckRollback asks them whether the point of the order's rollback is whole.
	CheckRollback bool

	CreateNamespaces []metav1.ObjectMeta
	// CopyState is noted on the application's namespaces.
	CopyState *workload.State
	// Labels are added to a namespace, as far as a tenant may set them.
	Labels *Labels
	Stop   *Stop
	Goal   volume.Goal
	Moves  []Move

	// Restores write the point From to volumes.
	Restores []Restore
	From     recoverypoint.Found
	// Sync is a new point to make of Volumes, and Salvage one of a former primary.
	Sync, Salvage *Upload
	// Commit gives the newest point's record to each store that lacks it.
	Commit bool
	Jobs   []Job

	// Report is nil if the status is to stay as it is.
	Report       *Report
	Memory       Memory
	RequeueAfter time.Duration
}

// Stop scales down, suspends or deletes whatever runs the application's pods.
type Stop struct {
	// RefusePods also keeps out new pods that are the application's or name a protected PVC, whoever creates them.
	RefusePods bool
}

// Move is one write for one volume.
type Move struct {
	Volume   *volume.Volume
	Decision volume.Decision
}

// Restore is a mover that writes a point to a waiting volume.
type Restore struct {
	Volume *volume.Volume
	// Node is where it must run, if anywhere.
	Node string
}

// Upload is a point with what it is made of.
type Upload struct {
	Point   *Point
	Volumes []*volume.Volume
	Objects bool
}

// Job is work that is done once for an order. Its value says what it does.
type Job string

// The jobs.
const (
	CheckNamespaces Job = "taking up the application's namespace"
	CheckVolumes    Job = "checking that no recovery point holds volumes that this cluster lacks"
	ListObjects     Job = "reading the application's objects"
	VerifyObjects   Job = "checking the objects of the recovery point"
	RestoreObjects  Job = "restoring the application's objects"
	StartWorkloads  Job = "starting the application"
	AdmitPods       Job = "admitting the application's pods again"
	PrepareCleanUp  Job = "listing the old copy for the user"
	AwaitCleanUp    Job = "waiting for the user to delete the old copy"
	RemoveObjects   Job = "removing the old copy's objects"
	Salvage         Job = "keeping what this cluster holds as a salvaged recovery point"
)

// Outdated reports whether the plan changes what its report rests on. The next reconcile reports instead.
func (p Plan) Outdated() bool { return len(p.Moves) > 0 || len(p.CreateNamespaces) > 0 }

// Failed is the plan of a reconcile whose reads or writes failed, with the failure in its report.
func (p Plan) Failed(failure conditions.Condition) Plan {
	var report Report
	if p.Report != nil {
		report = *p.Report
	}
	report.Point, report.Held, report.RollbackCheck = "", nil, nil
	if p.Memory.PointInUse {
		// The standby has carried out its order. It is only the waiting volumes that fall behind.
		report.Unreplicated, p.Memory.RestoreFailure, p.Memory.PointInUse = failure, failure, false
	} else {
		report.Pending, report.Unstarted = failure, failure
	}
	p.Report = &report
	return p
}
