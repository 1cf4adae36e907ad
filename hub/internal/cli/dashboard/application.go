package dashboard

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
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
	Outage    *application.Outage    `json:"outage,omitempty"`
	// Rank orders the applications of one health by how badly an outage hits them.
	Rank   int     `json:"rank"`
	Note   string  `json:"note,omitempty"`
	Action *action `json:"action,omitempty"`

	Synchronous bool         `json:"synchronous,omitempty"`
	Synced      *metav1.Time `json:"synced,omitempty"`
	// Interval and Overdue are in seconds. Data that is older than Overdue is Late.
	Interval float64 `json:"interval,omitempty"`
	Overdue  float64 `json:"overdue,omitempty"`
	Late     bool    `json:"late,omitempty"`
}

func applicationOf(drpc *dr.DRPlacementControl, sites application.Sites, manager application.Manager, now time.Time) applicationView {
	o := application.Of(drpc, sites, now).Under(manager)
	a := applicationView{
		Key: keyOf(drpc), Namespace: drpc.Namespace, Name: drpc.Name, Phase: drpc.Status.Phase,
		Cluster: o.Cluster, MovingTo: o.MovingTo, Standbys: application.Standbys(drpc), Failover: o.Failover, Workloads: o.Workloads,
		Action: actionOf(drpc), Synchronous: o.Loss.Nothing, Synced: o.Loss.After, Outage: o.Outage, Rank: o.Outage.Rank(), Note: noteOf(o),
	}
	if ledger := drpc.Status.Protection; ledger != nil && !ledger.Replication.Synchronous() {
		a.Interval, a.Overdue, a.Late = ledger.Replication.SchedulingInterval.Duration().Seconds(), drpc.Status.LateAfter().Seconds(), o.Loss.Late
	}
	// An action is stuck if its outage has a command to run, or neither site can take the application.
	stuck := o.Outage != nil && (len(o.Outage.Commands) > 0 || o.Outage.Impact == application.Down && o.Failover.Possible == application.No)
	switch onPerson := o.WaitingFor != nil && o.WaitingFor.OnPerson; {
	case a.Action != nil && !onPerson && !stuck:
		a.Health = moving
	case onPerson || o.WaitingFor.Fault() || a.Late || o.Outage != nil || (o.Failover.Possible == application.No && a.Synced != nil):
		a.Health = trouble
	case o.WaitingFor != nil || !o.Failover.Ready():
		a.Health = waiting
	default:
		a.Health = well
	}
	return a
}

// toldByOutage are the reasons of waits that only repeat an outage.
var toldByOutage = []dr.Reason{dr.ReasonWaitingForCluster, dr.ReasonWaitingForLink, dr.ReasonWaitingForFencing, dr.ReasonClusterLost, dr.ReasonSyncOverdue}

// noteOf is what the application waits for, or else why it may not fail over, unless the page says that elsewhere.
func noteOf(o application.Summary) string {
	switch wait := o.WaitingFor; {
	case wait != nil && o.Outage != nil && (slices.Contains(toldByOutage, wait.Reason) || strings.Contains(o.Outage.Advice, wait.Message)):
		return ""
	case wait != nil:
		return conditions.Clip(wait.Message, maxNote)
	case o.Outage != nil || o.Stale || o.Failover.Ready():
		return ""
	default:
		return conditions.Clip(o.Failover.Why, maxNote)
	}
}

// maxNote bounds a message, since the page shows all of it.
const maxNote = 1000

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
