package dashboard

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
)

// health gives a thing its colour and its place in a list.
type health string

const (
	trouble health = "trouble"
	moving  health = "moving"
	waiting health = "waiting"
	well    health = "well"
	unknown health = "unknown"
)

// applicationView is one row of the page. Nothing in it changes by the second: the page works out ages.
type applicationView struct {
	Key       string                 `json:"key"`
	Namespace string                 `json:"namespace"`
	Name      string                 `json:"name"`
	Health    health                 `json:"health"`
	Phase     dr.Phase               `json:"phase"`
	Cluster   string                 `json:"cluster"`
	MovingTo  string                 `json:"movingTo,omitempty"`
	Standbys  []string               `json:"standbys,omitempty"`
	Failover  application.Failover   `json:"failover"`
	Workloads *application.Workloads `json:"workloads,omitempty"`
	Note      string                 `json:"note,omitempty"`
	Action    *action                `json:"action,omitempty"`

	Synchronous bool         `json:"synchronous,omitempty"`
	Synced      *metav1.Time `json:"synced,omitempty"`
	// Interval and Overdue are in seconds. Data that is older than Overdue is Late.
	Interval float64 `json:"interval,omitempty"`
	Overdue  float64 `json:"overdue,omitempty"`
	Late     bool    `json:"late,omitempty"`
}

func applicationOf(drpc *dr.DRPlacementControl, sites application.Sites, now time.Time) applicationView {
	o := application.Of(drpc, sites, now)
	a := applicationView{
		Key: keyOf(drpc), Namespace: drpc.Namespace, Name: drpc.Name, Phase: drpc.Status.Phase,
		Cluster: o.Cluster, MovingTo: o.MovingTo, Standbys: application.Standbys(drpc), Failover: o.Failover, Workloads: o.Workloads,
		Action: actionOf(drpc), Synchronous: o.Loss.Nothing, Synced: o.Loss.After, Note: o.Failover.Why,
	}
	if ledger := drpc.Status.Protection; ledger != nil && !ledger.Replication.Synchronous() {
		a.Interval, a.Overdue, a.Late = ledger.Replication.SchedulingInterval.Duration().Seconds(), drpc.Status.LateAfter().Seconds(), o.Loss.Late
	}
	if o.Failover.Possible == application.AfterFencing {
		a.Note = ""
	}
	primarySilent := sites[o.Cluster].Silent
	if o.WaitingFor != nil {
		a.Note = o.WaitingFor.Message
	} else if primarySilent {
		a.Note = "cluster " + o.Cluster + " does not answer"
	}
	switch onPerson := o.WaitingFor != nil && o.WaitingFor.OnPerson; {
	case a.Action != nil && !onPerson:
		a.Health = moving
	case onPerson || o.WaitingFor.Fault() || a.Late || primarySilent || (o.Failover.Possible == application.No && a.Synced != nil):
		a.Health = trouble
	case o.WaitingFor != nil || !o.Failover.Ready():
		a.Health = waiting
	default:
		a.Health = well
	}
	return a
}

// action is a failover or a relocation under way.
type action struct {
	Name    dr.Action `json:"name"`
	Started time.Time `json:"started"`
	Steps   []string  `json:"steps"`
	// At indexes the step that runs.
	At       int          `json:"at"`
	Transfer *dr.Transfer `json:"transfer,omitempty"`
}

const (
	stepCheck    = "Check clusters"
	stepDrain    = "Stop and upload last writes"
	stepFence    = "Fence the primary"
	stepPromote  = "Restore and promote"
	stepStart    = "Start on the target"
	stepWithdraw = "Withdraw"
)

func actionOf(drpc *dr.DRPlacementControl) *action {
	ledger := drpc.Status.Protection
	if ledger == nil || ledger.Run == nil || ledger.Run.Action == "" {
		return nil
	}
	steps := []string{stepCheck, stepDrain, stepPromote, stepStart}
	switch {
	case ledger.Pending != nil && ledger.Pending.Cause == dr.CauseKeep:
		steps = []string{stepWithdraw, stepPromote, stepStart}
	case ledger.Run.Action == dr.ActionFailover && ledger.Replication.Synchronous():
		steps = []string{stepFence, stepPromote, stepStart}
	case ledger.Run.Action == dr.ActionFailover:
		steps = []string{stepPromote, stepStart}
	}
	current := stepStart
	if pending := ledger.Pending; pending != nil {
		current = cmp.Or(map[dr.Stage]string{dr.StageChecking: stepCheck, dr.StageDraining: stepDrain, dr.StageFencing: stepFence}[pending.Stage], stepPromote)
		if pending.Cause == dr.CauseKeep {
			current = stepWithdraw
		}
	}
	return &action{
		Name: ledger.Run.Action, Started: ledger.Run.StartTime.Time, Transfer: drpc.Status.Transfer,
		Steps: steps, At: max(0, slices.Index(steps, current)),
	}
}
