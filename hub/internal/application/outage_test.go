package application

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

var noon = time.Date(2000, 1, 1, 12, 0, 0, 0, time.UTC)

const fenceEast = `kubectl patch drcluster east --type merge -p '{"spec":{"clusterFence":"Fenced"}}'`

type change func(*dr.DRPlacementControl)

func before(seconds time.Duration) *metav1.Time {
	return &metav1.Time{Time: noon.Add(-seconds * time.Second)}
}

// outageFor is what a tenant sees at noon of an application that runs on east.
func outageFor(namespace, name string, changes ...change) *Outage {
	drpc := &dr.DRPlacementControl{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Status: dr.DRPlacementControlStatus{
		LastGroupSyncTime: before(40),
		Protection: &dr.Protection{
			Clusters: []dr.PolicyCluster{{Name: "east"}, {Name: "west"}}, Live: &dr.Promotion{Cluster: "east", Epoch: dr.Epoch{Number: 1, ID: "a"}},
			Replication: dr.Replication{SchedulingInterval: "10s"}, LastSync: "1-a-5",
		},
	}}
	conditions.True(dr.ReasonSuccess, "").Set(&drpc.Status.Conditions, dr.ConditionPeerReady, 0)
	for _, change := range changes {
		change(drpc)
	}
	return Of(drpc, nil, noon).Outage
}

func unavailable(cluster dr.UnavailableCluster) change {
	return func(d *dr.DRPlacementControl) {
		d.Status.UnavailableClusters = append(d.Status.UnavailableClusters, cluster)
	}
}

func dead(name string) change {
	return unavailable(dr.UnavailableCluster{Name: name, Silence: &dr.Silence{Since: before(20)}})
}

func onSharedStorage(d *dr.DRPlacementControl) {
	d.Status.Protection.Replication.SchedulingInterval = ""
}

func withoutPoints(d *dr.DRPlacementControl) { d.Status.LastGroupSyncTime = nil }

func moving(cause dr.Cause, stage dr.Stage) change {
	return func(d *dr.DRPlacementControl) {
		d.Spec.Action, d.Spec.FailoverCluster, d.Spec.PreferredCluster = dr.Action(cause), "west", "west"
		d.Status.Protection.Pending = &dr.PendingPromotion{Promotion: dr.Promotion{Cluster: "west", Cause: cause}, Stage: stage}
	}
}

func TestWhatToDoInAnOutage(t *testing.T) {
	const failover = "kubectl lifeboat failover orders -n shop --to west"
	point := func(age time.Duration) change {
		return func(d *dr.DRPlacementControl) {
			d.Status.RecoveryPoints = []dr.Point{{ID: "1-a-6", CaptureTime: *before(age)}}
		}
	}
	east := dead("east")
	for name, test := range map[string]struct {
		changes  []change
		impact   Impact
		advice   string
		commands []string
	}{
		"the primary is dead":         {[]change{east}, Down, "If it is down, fail over:", []string{failover}},
		"its last point came late":    {[]change{east, point(25)}, Down, "If it is down", []string{failover}},
		"it is declared lost":         {[]change{unavailable(dr.UnavailableCluster{Name: "east", Lost: true})}, Down, "fail over", []string{failover}},
		"only its link is cut":        {[]change{east, point(5)}, OutOfContact, "only if", []string{failover}},
		"only its agent is silent":    {[]change{unavailable(dr.UnavailableCluster{Name: "east", Silence: &dr.Silence{Cause: "up"}})}, OutOfContact, "only if", []string{failover}},
		"it gets no orders":           {[]change{unavailable(dr.UnavailableCluster{Name: "east", LinkFault: "no klusterlet"})}, OutOfContact, "no klusterlet", nil},
		"the storage is shared":       {[]change{east, onSharedStorage}, Down, "first fence east", []string{fenceEast, failover}},
		"it is fenced":                {[]change{unavailable(dr.UnavailableCluster{Name: "east", Fenced: true, MayBeFenced: true}), onSharedStorage}, Down, "fail over:", []string{failover}},
		"there is no point":           {[]change{east, withoutPoints}, Down, "can't fail over: no recovery point", nil},
		"both sites are dead":         {[]change{east, dead("west")}, Down, "can't fail over: cluster west does not answer", nil},
		"a failover is under way":     {[]change{east, moving(dr.CauseFailover, dr.StagePromoting)}, Down, "moving to west already", nil},
		"it waits for the fence":      {[]change{east, onSharedStorage, moving(dr.CauseFailover, dr.StageFencing)}, Down, "waits for a fence", []string{fenceEast}},
		"a relocation is cut short":   {[]change{east, moving(dr.CauseRelocate, dr.StageDraining)}, Down, "fail over", []string{failover}},
		"a relocation has its point":  {[]change{east, moving(dr.CauseRelocate, dr.StagePromoting)}, Down, "moving to west already", nil},
		"the hub is not sure":         {[]change{east, func(d *dr.DRPlacementControl) { d.Status.Protection.HeldGeneration = 1 }}, Down, "not sure", nil},
		"the standby is dead":         {[]change{dead("west")}, NoStandby, "Nothing needs to move", nil},
		"the target of a move is too": {[]change{dead("west"), moving(dr.CauseRelocate, dr.StageDraining)}, NoStandby, "keep it on east", []string{"kubectl lifeboat abort orders -n shop"}},
	} {
		NewWithT(t).Expect(outageFor("shop", "orders", test.changes...)).To(And(
			HaveField("Impact", test.impact), HaveField("Advice", ContainSubstring(test.advice)), HaveField("Commands", test.commands)), name)
	}
}

func TestThereIsNoOutageWhileTheApplicationCanRunAndMove(t *testing.T) {
	g := NewWithT(t)
	g.Expect(outageFor("shop", "orders")).To(BeNil())
	g.Expect(outageFor("shop", "orders", unavailable(dr.UnavailableCluster{Name: "east", Fenced: true, MayBeFenced: true}))).To(BeNil(), "its storage is not shared")
	g.Expect(outageFor("shop", "orders", dead("north"), func(d *dr.DRPlacementControl) {
		d.Status.Protection.Clusters = append(d.Status.Protection.Clusters, dr.PolicyCluster{Name: "north"})
	})).To(BeNil())
}

func TestASitesOutageHasOneCommandAndTheGreatestLoss(t *testing.T) {
	g, east := NewWithT(t), dead("east")
	onWest := func(d *dr.DRPlacementControl) { d.Status.Protection.Live.Cluster = "west" }
	older := func(d *dr.DRPlacementControl) { d.Status.LastGroupSyncTime = before(60) }
	shop := []*Outage{outageFor("shop", "blog", east, onWest), nil, outageFor("shop", "cart", east), outageFor("shop", "orders", east, older)}
	g.Expect(BySite(shop)).To(HaveExactElements(And(
		HaveField("Message", "Cluster east does not answer, so 2 applications may be down."),
		HaveField("WouldLose", "at most what was written after 2000-01-01T11:59:00Z"),
		HaveField("Commands", ConsistOf("kubectl lifeboat evacuate east --failover -n shop")), HaveField("Alternatives", HaveLen(2)),
	), And(HaveField("Message", "Cluster east does not answer, so there is no standby for shop/blog."), HaveField("Commands", BeEmpty()))))

	shop = append(shop, outageFor("bank", "ledger", east, onSharedStorage))
	for i := range 7 {
		shop = append(shop, outageFor("new", fmt.Sprint("app-", i), east, withoutPoints))
	}
	g.Expect(BySite(shop)[0]).To(And(
		HaveField("Commands", []string{fenceEast, "kubectl lifeboat evacuate east --failover"}),
		HaveField("Notes", And(HaveLen(listed+1), ContainElement(HavePrefix("new/app-0: It can't fail over")))),
	))
}

func TestOneApplicationsPointsCastDoubtOnItsSitesDeath(t *testing.T) {
	syncing := func(d *dr.DRPlacementControl) {
		d.Status.RecoveryPoints = []dr.Point{{ID: "1-a-6", CaptureTime: *before(5)}}
	}
	NewWithT(t).Expect(BySite([]*Outage{outageFor("shop", "cart", dead("east"), syncing), outageFor("shop", "orders", dead("east"))})).To(HaveExactElements(
		And(HaveField("Impact", Down), HaveField("Notes", ConsistOf(ContainSubstring("seem to be running")))), HaveField("Impact", OutOfContact)))
}
