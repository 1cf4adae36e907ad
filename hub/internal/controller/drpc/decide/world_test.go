package decide_test

import (
	"fmt"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// world is a hub with model clusters. Nothing in it moves unless it is told to.
type world struct {
	drpc    *dr.DRPlacementControl
	policy  *dr.DRPolicy
	decided []string
	fitting []string
	sites   map[string]*site
	now     time.Time
	ids     int

	// points is the store: what each committed point holds.
	points map[dr.PointID][]write
	newest map[dr.Epoch]dr.PointID
	writes int
	// survey is what each cluster finds in the stores.
	survey     dr.Survey
	outOfReach conditions.Condition
	requesters decide.Requesters
}

// write is one record of the application.
type write struct {
	number int
	epoch  dr.Epoch
}

type site struct {
	dead, lost, fenced bool
	// rebuilt means that it has none of the volumes of its points.
	rebuilt bool
	work    *dr.VolumeReplicationGroupSpec
	group   *dr.VolumeReplicationGroup
	// states is all that the group has ever been. The view shows any one of them.
	states    []*dr.VolumeReplicationGroup
	view      *dr.VolumeReplicationGroup
	viewError string
	// conditions are in each of its reports.
	conditions []metav1.Condition

	hasPVC  bool
	data    []write
	usable  bool
	running bool

	rollbackModel
}

func newWorld(clusters ...string) *world {
	w := &world{
		drpc: &dr.DRPlacementControl{
			ObjectMeta: metav1.ObjectMeta{Name: "shop", Namespace: "shop", Generation: 1},
			Spec:       dr.DRPlacementControlSpec{PreferredCluster: clusters[0], DRPolicyRef: corev1.ObjectReference{Name: "old"}},
		},
		policy:  &dr.DRPolicy{Spec: dr.DRPolicySpec{Replication: dr.Replication{SchedulingInterval: "5m"}}},
		fitting: clusters, sites: map[string]*site{}, now: time.Unix(1e9, 0),
		points: map[dr.PointID][]write{}, newest: map[dr.Epoch]dr.PointID{},
	}
	for _, name := range clusters {
		w.policy.Status.Clusters = append(w.policy.Status.Clusters, dr.PolicyCluster{Name: name, S3ProfileName: name})
		w.sites[name] = &site{}
	}
	return w
}

func (w *world) names() []string { return dr.ClusterNames(w.policy.Status.Clusters) }

func (w *world) ledger() *dr.Protection { return w.drpc.Status.Protection }

func (w *world) edit(change func(*dr.DRPlacementControlSpec)) {
	change(&w.drpc.Spec)
	w.drpc.Generation++
}

func (w *world) failOver(to string) {
	w.edit(func(spec *dr.DRPlacementControlSpec) { spec.Action, spec.FailoverCluster = dr.ActionFailover, to })
}

func (w *world) relocate(to string) {
	w.edit(func(spec *dr.DRPlacementControlSpec) { spec.Action, spec.PreferredCluster = dr.ActionRelocate, to })
}

func (w *world) withdraw() { w.edit(func(spec *dr.DRPlacementControlSpec) { spec.Action = "" }) }

func (w *world) delete() {
	w.drpc.DeletionTimestamp = &metav1.Time{Time: w.now}
	w.drpc.Generation++
}

func (w *world) decide() decide.Plan {
	w.now, w.ids = w.now.Add(time.Second), w.ids+1
	facts := decide.Facts{
		DRPC: w.drpc.DeepCopy(), Policy: w.policy, Now: w.now, RandomID: fmt.Sprintf("%x", w.ids),
		Placement: decide.Placement{Usable: true, Decided: w.decided, Fitting: w.fitting},
		Clusters:  map[string]decide.Cluster{}, OutOfReach: w.outOfReach, Requesters: w.requesters,
	}
	for name, s := range w.sites {
		cluster := decide.Cluster{Ready: !s.dead, Lost: s.lost, Fenced: s.fenced, Fencing: s.fenced, Sent: s.work, ViewFailure: s.viewError}
		if s.work != nil {
			cluster.WorkGeneration = 1
		}
		if s.dead {
			cluster.Silence = &dr.Silence{}
		}
		if s.viewError == "" {
			cluster.Report, cluster.Absent = s.view, s.view == nil && !s.dead
		}
		facts.Clusters[name] = cluster
	}
	return decide.Decide(facts)
}

// carryOut makes a plan's first writes, as a hub that is killed after them would.
func (w *world) carryOut(plan decide.Plan, writes int) {
	steps := []func(){func() { w.drpc.Status = plan.Status }}
	if plan.Undeploy {
		steps = append(steps, func() { w.decided = nil })
	}
	for _, order := range plan.Orders {
		steps = append(steps, func() { w.sites[order.Cluster].work = order.Spec.DeepCopy() })
	}
	if plan.DeployTo != "" {
		steps = append(steps, func() { w.decided = []string{plan.DeployTo} })
	}
	for _, name := range plan.Dismiss {
		steps = append(steps, func() { w.sites[name].work = nil })
	}
	for _, step := range steps[:min(writes, len(steps))] {
		step()
	}
}

func (w *world) reconcile() decide.Plan {
	plan := w.decide()
	w.carryOut(plan, 99)
	return plan
}

// tick lets a cluster do all that it can, and the hub hear of it.
func (w *world) tick(name string) {
	w.deliver(name)
	w.gitOps(name)
	w.agent(name)
	if s := w.sites[name]; !s.dead && len(s.states) > 0 {
		s.view = s.states[len(s.states)-1]
	}
}

// settle runs the hub and the named clusters, or all, until little could be left to do.
func (w *world) settle(clusters ...string) decide.Plan {
	if len(clusters) == 0 {
		clusters = w.names()
	}
	for range 16 {
		w.reconcile()
		for _, name := range clusters {
			w.tick(name)
		}
	}
	return w.reconcile()
}

func (s *site) publish() { s.states = append(s.states, s.group.DeepCopy()) }

func (w *world) deliver(name string) {
	s := w.sites[name]
	if s.dead || s.work == nil {
		return
	}
	if s.group == nil {
		s.group = &dr.VolumeReplicationGroup{}
	}
	// The CRD's validation refuses an order that goes back.
	have, order := s.group.Spec.Order, s.work.Order
	if order.Epoch.Number < have.Epoch.Number || (order.Epoch.Number == have.Epoch.Number && order.Epoch != have.Epoch) {
		return
	}
	if have.Epoch != order.Epoch || have.Step != order.Step || !reflect.DeepEqual(s.group.Spec.Next, s.work.Next) || !reflect.DeepEqual(have.Rollback, order.Rollback) {
		s.group.Spec = *s.work.DeepCopy()
		s.group.Generation++
		s.publish()
	}
}

// gitOps runs the application where the decision points, if its volume mounts.
func (w *world) gitOps(name string) {
	s := w.sites[name]
	if s.dead {
		return
	}
	named := len(w.decided) == 1 && w.decided[0] == name
	if named && !s.hasPVC {
		s.hasPVC, s.usable, s.data = true, true, nil // A new, blank volume.
	}
	s.running = named && s.usable && !s.stopped
}

func (w *world) write(name string) {
	if s := w.sites[name]; s.running && !s.dead && s.group != nil && s.group.Spec.Order.Live != nil {
		w.writes++
		s.data = append(s.data[:len(s.data):len(s.data)], write{number: w.writes, epoch: s.group.Spec.Order.Live.Epoch})
	}
}

func (w *world) commit(s *site) dr.PointID {
	epoch := s.group.Spec.Order.Live.Epoch
	id := dr.NewPointID(epoch, int64(len(w.points)+1))
	w.points[id], w.newest[epoch] = s.data, id
	s.group.Status.LastGroupSync = &dr.Point{ID: id, CaptureTime: metav1.NewTime(w.now)}
	return id
}

func (w *world) agent(name string) {
	s := w.sites[name]
	if s.dead || s.group == nil {
		return
	}
	status, order := &s.group.Status, s.group.Spec.Order
	if status.ObservedGeneration == s.group.Generation && status.Outcome.Result == dr.Done && order.Step != dr.StepServe {
		return
	}
	status.ObservedGeneration, status.Outcome = s.group.Generation, dr.Outcome{Epoch: order.Epoch, Step: order.Step, Result: dr.Done}
	if !w.obeyRollback(s, order, status) {
		w.obey(s, order, status)
	}
	for _, condition := range s.conditions {
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	s.publish()
}

func (w *world) obey(s *site, order dr.Order, status *dr.VolumeReplicationGroupStatus) {
	outcome := &status.Outcome
	if s.running && (order.Step == dr.StepDrain || order.Step == dr.StepStandby || order.Step == dr.StepPromote) {
		outcome.Result, outcome.Reason = dr.Working, dr.ReasonWaitingForPods
		return
	}
	if s.rebuilt && (order.Step == dr.StepServe || order.Step == dr.StepKeep) {
		outcome.Result, outcome.Reason = dr.Blocked, dr.ReasonPointsExist
		return
	}
	switch order.Step {
	case dr.StepSurvey:
		if status.Survey = w.survey; s.hasPVC {
			status.ProtectedPVCs = []dr.ProtectedPVC{{Name: "data"}}
		}
	case dr.StepServe:
		if s.hasPVC {
			w.commit(s)
		}
	case dr.StepDrain:
		s.usable, outcome.Point = false, w.commit(s)
	case dr.StepStandby:
		s.usable, s.hasPVC, s.data, status.LastGroupSync = false, false, nil, nil
	case dr.StepKeep:
		s.usable, outcome.Point = s.hasPVC, order.Live.BasePoint
		if newest := w.newest[order.Live.Epoch]; newest != "" {
			outcome.Point = newest
		}
	case dr.StepPromote:
		for _, id := range []dr.PointID{order.Live.BasePoint, w.newest[order.Live.Epoch], order.Point} {
			if id != "" {
				outcome.Point = id
			}
		}
		if _, exists := w.points[outcome.Point]; !exists && order.Point == "" && order.Live.Cause == dr.CauseKeep {
			outcome.Point = order.NewestKnown
		}
		if data, exists := w.points[outcome.Point]; exists {
			s.usable, s.hasPVC, s.data = true, true, data
		} else {
			outcome.Result, outcome.Reason, outcome.Point = dr.Blocked, dr.ReasonNoRecoveryPoint, ""
		}
	}
}
