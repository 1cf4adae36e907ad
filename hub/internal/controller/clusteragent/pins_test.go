package clusteragent

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/event"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func protected(lineage, store string, base ramendrv1.PointID) ramendrv1.DRPlacementControl {
	return ramendrv1.DRPlacementControl{Status: ramendrv1.DRPlacementControlStatus{Protection: &ramendrv1.Protection{
		Lineage: lineage, Clusters: []ramendrv1.PolicyCluster{{S3ProfileName: store}}, Live: &ramendrv1.Promotion{BasePoint: base},
	}}}
}

func TestWhatIsPinned(t *testing.T) {
	type application = ramendrv1.DRPlacementControl
	all := lifeboatv1.Pin{Lineage: "l", All: true}
	for name, test := range map[string]struct {
		change func(*application)
		want   lifeboatv1.Pin
	}{
		"a named point":      {func(a *application) { a.Spec.RecoveryPoint = "1-a-2" }, lifeboatv1.Pin{Lineage: "l", Points: []string{"1-a-2", "1-a-7"}}},
		"a rollback's check": {func(a *application) { a.Status.Rollback = &ramendrv1.RollbackStatus{Phase: ramendrv1.RollbackChecking} }, all},
		"a rollback's points": {func(a *application) {
			a.Status.Rollback = &ramendrv1.RollbackStatus{Request: ramendrv1.Rollback{Point: "1-a-2"}, UndoPoint: &ramendrv1.Point{ID: "1-a-9"}}
		}, lifeboatv1.Pin{Lineage: "l", Points: []string{"1-a-2", "1-a-7", "1-a-9"}}},
		"an action under way":        {func(a *application) { a.Status.Protection.Pending = &ramendrv1.PendingPromotion{} }, all},
		"an edit not yet taken up":   {func(a *application) { a.Generation++ }, all},
		"a hub that is still unsure": {func(a *application) { a.Status.Protection.Live = nil }, all},
		"a person must decide":       {func(a *application) { a.Status.Phase = ramendrv1.PhaseWaitForUser }, all},
		"no ledger":                  {func(a *application) { a.Status.Protection = nil }, lifeboatv1.Pin{}},
	} {
		a := protected("l", "x", "1-a-7")
		test.change(&a)
		NewWithT(t).Expect(pinOf(&a)).To(Equal(test.want), name)
	}
}

func TestAKeeperHearsAtOnceOfWhatIsNewlyPinned(t *testing.T) {
	unmoved, moved, movedAgain, reborn := protected("l", "x", ""), protected("l", "x", "1-a-7"), protected("l", "x", "2-b-1"), protected("m", "x", "1-a-7")
	moving, elsewhere := protected("l", "x", "1-a-7"), protected("l", "y", "1-a-7")
	moving.Status.Protection.Pending = &ramendrv1.PendingPromotion{}
	for name, test := range map[string]struct {
		before, after *ramendrv1.DRPlacementControl
		want          bool
	}{
		"a first point":     {&unmoved, &moved, true},
		"another point":     {&moved, &movedAgain, true},
		"another lineage":   {&moving, &reborn, true},
		"another store":     {&moved, &elsewhere, true},
		"an action begins":  {&moved, &moving, true},
		"an action goes on": {&moving, &moving, false},
		"an action ends":    {&moving, &movedAgain, false},
		"the ledger goes":   {&moved, &ramendrv1.DRPlacementControl{}, false},
	} {
		NewWithT(t).Expect(pinsMore(event.UpdateEvent{ObjectOld: test.before, ObjectNew: test.after})).To(Equal(test.want), name)
	}
}

func TestPinsComeAtOnceAndGoWithTheLease(t *testing.T) {
	order := func(lease string, pins ...lifeboatv1.Pin) lifeboatv1.ClusterAgentSpec {
		return lifeboatv1.ClusterAgentSpec{Stores: []lifeboatv1.StoreOrder{{Name: "x", Keeper: &lifeboatv1.KeeperOrder{Lease: lease}}, {Name: "y"}}, Pins: pins}
	}
	all := func(lineage string) lifeboatv1.Pin { return lifeboatv1.Pin{Lineage: lineage, All: true} }
	some := func(lineage string, points ...string) lifeboatv1.Pin {
		return lifeboatv1.Pin{Lineage: lineage, Points: points}
	}
	sent := order("1", all("a"), some("b", "p", "q"))
	for name, test := range map[string]struct {
		next lifeboatv1.ClusterAgentSpec
		stay bool
	}{
		"an arrival":             {order("1", some("a", "p"), some("b", "p", "q")), true},
		"a point less":           {order("1", all("a"), some("b", "q")), true},
		"an application less":    {order("1", all("a")), true},
		"a point more":           {order("1", all("a"), some("b", "p", "r")), false},
		"an application more":    {order("1", all("a"), some("c", "p")), false},
		"an arrival and a start": {order("1", some("a", "p"), all("b")), false},
		"a renewal":              {order("2", some("a", "p")), false},
		"no lease":               {order(""), false},
	} {
		want := test.next.Pins
		if test.stay {
			want = sent.Pins
		}
		NewWithT(t).Expect(steadyPins(sent, test.next)).To(Equal(want), name)
	}
}
