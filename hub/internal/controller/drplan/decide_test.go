package drplan

import (
	"reflect"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// site has the databases a and b, and the service c, on east. Application d runs on west.
type site struct {
	facts
	plan lifeboatv1.DRPlan
	// edited names each application whose spec the plan has changed, in order.
	edited string
}

func tier(name string) metav1.LabelSelector {
	return metav1.LabelSelector{MatchLabels: map[string]string{"tier": name}}
}

func newSite() *site {
	s := &site{facts: facts{sites: application.Sites{"east": {}, "west": {}, "north": {}}, now: time.Unix(1e9, 0)}}
	s.plan.Spec = lifeboatv1.DRPlanSpec{From: "east", Action: lifeboatv1.PlanFailover, Concurrency: 2, Waves: []lifeboatv1.Wave{{Name: "data", Selector: tier("db")}}}
	for _, a := range [][3]string{{"c", "web", "east"}, {"b", "db", "east"}, {"a", "db", "east"}, {"d", "db", "west"}} {
		s.applications = append(s.applications, dr.DRPlacementControl{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: a[0], UID: types.UID(a[0]), Generation: 1, Labels: tier(a[1]).MatchLabels},
			Status: dr.DRPlacementControlStatus{ObservedGeneration: 1, Protection: &dr.Protection{
				Clusters: []dr.PolicyCluster{{Name: "east"}, {Name: "west"}}, Live: &dr.Promotion{Cluster: a[2]},
			}},
		})
	}
	return s
}

func (s *site) app(name string) *dr.DRPlacementControl {
	for i := range s.applications {
		if s.applications[i].Name == name {
			return &s.applications[i]
		}
	}
	return nil
}

// store is a reconcile of a hub that dies before its edits.
func (s *site) store() []edit {
	if s.plan.Status.Phase.Final() {
		return nil
	}
	next := decide(&s.plan, s.facts)
	s.plan.Status = next.status
	return next.edits
}

func (s *site) settle() {
	for range 4 {
		for _, e := range s.store() {
			s.edit(e.drpc.Name, func(spec *dr.DRPlacementControlSpec) { *spec = *e.spec })
			s.edited += e.drpc.Name
		}
	}
}

func (s *site) edit(name string, change func(*dr.DRPlacementControlSpec)) {
	change(&s.app(name).Spec)
	s.app(name).Generation++
}

// land carries the action out, with the given status of WorkloadsReady.
func (s *site) land(name string, running metav1.ConditionStatus) {
	drpc := s.app(name)
	drpc.Status.ObservedGeneration = drpc.Generation
	drpc.Status.Protection.Live = &dr.Promotion{Cluster: drpc.Destination(), Epoch: dr.Epoch{Number: 2}}
	drpc.Status.Conditions = []metav1.Condition{{Type: dr.ConditionAvailable, Status: metav1.ConditionTrue}, {Type: dr.ConditionWorkloadsReady, Status: running}}
}

func (s *site) arrive(names ...string) {
	for _, name := range names {
		s.settle()
		s.land(name, metav1.ConditionTrue)
	}
}

// arriveWithoutTraffic moves all, and returns the status of a, whose traffic is still on east.
func (s *site) arriveWithoutTraffic() *dr.DRPlacementControlStatus {
	s.app("a").Spec.Traffic, s.app("a").Status.Traffic = &dr.Traffic{}, &dr.TrafficStatus{Cluster: "east"}
	s.arrive("a", "b", "c")
	s.settle()
	return &s.app("a").Status
}

func (s *site) timeOut() { s.settle(); s.now = s.now.Add(defaultTimeout) }

func failOverTo(cluster string) dr.DRPlacementControlSpec {
	return dr.DRPlacementControlSpec{Action: dr.ActionFailover, FailoverCluster: cluster}
}

// widen gives an application a third cluster.
func (s *site) widen(name string) *dr.DRPlacementControl {
	ledger := s.app(name).Status.Protection
	ledger.Clusters = append(ledger.Clusters, dr.PolicyCluster{Name: "north"})
	return s.app(name)
}

func withdraw(spec *dr.DRPlacementControlSpec) { spec.Action = "" }

func TestWhatAPlanDoes(t *testing.T) {
	for name, test := range map[string]struct {
		do           func(*site)
		want, edited string
	}{
		"starts with the first wave": {func(*site) {}, "InProgress Moving Moving Pending", "ab"},
		"bounds concurrency":         {func(s *site) { s.plan.Spec.Concurrency = 1 }, "InProgress Moving Pending Pending", "a"},
		"waits for the whole wave":   {func(s *site) { s.arrive("a") }, "InProgress Ready Moving Pending", "ab"},
		"waits for workloads": {func(s *site) { s.arrive("a"); s.land("b", metav1.ConditionFalse) },
			"InProgress Ready Starting Pending", "ab"},
		"completes": {func(s *site) { s.arrive("a", "b", "c") }, "Completed Ready Ready Ready", "abc"},
		"relocates": {func(s *site) { s.plan.Spec.Action = lifeboatv1.PlanRelocate; s.arrive("a", "b", "c") },
			"Completed Ready Ready Ready", "abc"},
		"goes on after a crash before its edits": {func(s *site) { s.store() }, "InProgress Moving Moving Pending", "ab"},
		"stops after a time-out":                 {func(s *site) { s.arrive("a"); s.timeOut() }, "PartiallyFailed Ready Failed Skipped", "ab"},
		"does not wait for a point that was never made": {func(s *site) {
			s.settle()
			a := s.app("a")
			a.Status.ObservedGeneration, a.Status.Conditions = a.Generation, []metav1.Condition{{Type: dr.ConditionAvailable, Reason: string(dr.ReasonNoRecoveryPoint)}}
		}, "InProgress Failed Moving Pending", "ab"},
		"fails if none arrives":              {func(s *site) { s.timeOut() }, "Failed Failed Failed Skipped", "ab"},
		"finishes a wave that has a failure": {func(s *site) { s.plan.Spec.Concurrency = 1; s.timeOut() }, "InProgress Failed Moving Pending", "ab"},
		"continues if told to": {func(s *site) { s.plan.Spec.OnFailure = lifeboatv1.FailureContinue; s.timeOut() },
			"InProgress Failed Failed Moving", "abc"},
		"never repeats a withdrawn action": {func(s *site) { s.settle(); s.edit("a", withdraw) }, "InProgress Overridden Moving Pending", "ab"},
		"yields to an edit after its intent": {func(s *site) { s.store(); s.edit("a", withdraw) },
			"InProgress Overridden Moving Pending", "b"},
		"follows a person's move to the same place": {func(s *site) {
			s.settle()
			s.edit("c", func(spec *dr.DRPlacementControlSpec) { spec.Action, spec.PreferredCluster = dr.ActionRelocate, "west" })
			s.arrive("a", "b", "c")
		}, "Completed Ready Ready Ready", "ab"},
		"replaces a relocation that was stuck before it": {func(s *site) { s.app("a").Spec.Action, s.app("a").Spec.PreferredCluster = dr.ActionRelocate, "west" },
			"InProgress Moving Moving Pending", "ab"},
		"ends a dry run first": {func(s *site) {
			s.app("a").Spec = dr.DRPlacementControlSpec{DryRun: true, Action: dr.ActionFailover, FailoverCluster: "west"}
		}, "InProgress Moving Moving Pending", "aba"},
		"never withdraws a failover for a relocation": {func(s *site) {
			s.plan.Spec.Action, s.plan.Spec.To = lifeboatv1.PlanRelocate, "west"
			s.app("a").Spec, s.widen("b").Spec = failOverTo("west"), failOverTo("north")
		}, "InProgress Moving Failed Pending", ""},
		"does not move on what an earlier action has moved": {func(s *site) {
			s.plan.Spec.To, s.widen("c").Spec = "west", failOverTo("north")
			s.arrive("c", "a", "b")
		}, "PartiallyFailed Ready Ready Failed", "ab"},
		"leaves a relocation that has arrived before its turn": {func(s *site) {
			s.app("c").Spec.Action, s.app("c").Spec.PreferredCluster = dr.ActionRelocate, "west"
			s.arrive("c", "a", "b")
		}, "Completed Ready Ready Ready", "ab"},
		"does not answer for a person where the hub is not sure": {func(s *site) {
			s.app("a").Status.Protection.HeldGeneration = 1
			s.store()
			s.app("b").Status.Protection.HeldGeneration = 1
		}, "Failed Failed Failed Skipped", ""},
		"moves on while traffic lags": {func(s *site) { s.arriveWithoutTraffic() }, "InProgress Ready Ready Ready", "abc"},
		"ends once traffic has followed": {func(s *site) {
			s.arriveWithoutTraffic().Traffic = &dr.TrafficStatus{Cluster: "west"}
			conditions.True("Published", "done").Set(&s.app("a").Status.Conditions, dr.ConditionTrafficPublished, 1)
		}, "Completed Ready Ready Ready", "abc"},
		"reports a lasting fault of traffic": {func(s *site) {
			conditions.Stalled(dr.ReasonNoExternalDNS, "no CRD").Set(&s.arriveWithoutTraffic().Conditions, dr.ConditionTrafficPublished, 1)
			s.now = s.now.Add(application.TrafficFaultTimeout)
		}, "PartiallyFailed Ready Ready Ready", "abc"},
		"reports traffic that never follows": {func(s *site) { s.arriveWithoutTraffic(); s.timeOut() }, "PartiallyFailed Ready Ready Ready", "abc"},
		"leaves a namesake alone":            {func(s *site) { s.settle(); s.app("c").UID = "new" }, "InProgress Moving Moving Overridden", "ab"},
		"starts no more if cancelled":        {func(s *site) { s.settle(); s.plan.Spec.Cancel = true; s.arrive("a", "b") }, "Cancelled Ready Ready Skipped", "ab"},
		"picks by label":                     {func(s *site) { s.plan.Spec.Selector = tier("web") }, "InProgress Moving", "c"},
		"picks by namespace":                 {func(s *site) { s.plan.Spec.Namespaces = []string{"bank-*"} }, "Completed", ""},
		"keeps to each policy":               {func(s *site) { s.plan.Spec.To = "north" }, "Failed Failed Failed Failed", ""},
		"refuses a lost target":              {func(s *site) { s.plan.Spec.To, s.sites["west"] = "west", application.Site{Lost: true} }, "FailedValidation", ""},
		"refuses a misspelt source":          {func(s *site) { s.plan.Spec.From = "eats" }, "FailedValidation", ""},
		"refuses a bad selector":             {func(s *site) { s.plan.Spec.Waves[0].Selector = tier("no good") }, "FailedValidation", ""},
		"refuses a tenant's reach":           {func(s *site) { s.tenant, s.plan.Spec.Namespaces = "shop", []string{"bank"} }, "FailedValidation", ""},
		"refuses a copy of a plan":           {func(s *site) { s.plan.Annotations = map[string]string{idAnnotation: "old"} }, "FailedValidation", ""},
	} {
		s := newSite()
		test.do(s)
		s.settle()
		got := []string{string(s.plan.Status.Phase)}
		for _, move := range s.plan.Status.Applications {
			got = append(got, string(move.State))
		}
		if strings.Join(got, " ") != test.want || s.edited != test.edited {
			t.Errorf("%s: got %v after editing %q, want %s after %q", name, got, s.edited, test.want, test.edited)
		}
	}
}

func TestWhatAPlanOrders(t *testing.T) {
	for name, test := range map[string]struct {
		do   func(*site)
		want string
	}{
		"the first standby":                 {func(s *site) { s.widen("a") }, "west"},
		"a standby that answers":            {func(s *site) { s.widen("a"); s.sites["west"] = application.Site{Silent: true} }, "north"},
		"a silent one if there is no other": {func(s *site) { s.sites["west"] = application.Site{Silent: true} }, "west"},
		"where it is going already":         {func(s *site) { s.widen("a").Spec = failOverTo("north") }, "north"},
		"no point that was left behind":     {func(s *site) { s.app("a").Spec.RecoveryPoint = "1-ab-1" }, "west"},
	} {
		s := newSite()
		test.do(s)
		s.settle()
		if got := s.app("a").Spec; !reflect.DeepEqual(got, failOverTo(test.want)) {
			t.Errorf("%s: got %+v, want a failover to %s from the newest point", name, got, test.want)
		}
	}
}
