package decide_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// loseHubWith leaves a new hub that has the spec without its action, and that has never heard from the site.
func (w *world) loseHubWith(name string) {
	w.drpc.Status, w.decided = dr.DRPlacementControlStatus{}, nil
	w.drpc.Spec.Action, w.drpc.Spec.FailoverCluster = "", ""
	for _, s := range w.sites {
		s.work = nil
	}
	w.sites[name].dead, w.sites[name].view = true, nil
}

func TestANewHubWhosePrimaryIsDeadShowsNoAction(t *testing.T) {
	for name, report := range map[string]func(*dr.VolumeReplicationGroupStatus, *dr.Point){
		"a mover's volumes": func(status *dr.VolumeReplicationGroupStatus, point *dr.Point) { status.HeldPoint = point },
		"mirrors":           func(status *dr.VolumeReplicationGroupStatus, point *dr.Point) { status.MirroredPoint = point },
	} {
		t.Run(name, func(t *testing.T) {
			g, w := NewWithT(t), newWorld("east", "west")
			w.settle()
			point := dr.Point{ID: w.ledger().LastSync, CaptureTime: metav1.NewTime(w.now)}
			w.loseHubWith("east")
			standbys := &w.sites["west"].view.Status
			report(standbys, &point)
			conditions.True(dr.ReasonReady, "").Set(&standbys.Conditions, dr.ConditionDataProtected, 0)
			w.settle()

			g.Expect(w.summary()).To(Equal(summary{dr.PhaseDeployed, completed, dr.ReasonWaitingForCluster, "", "", standby}))
			g.Expect(w.sites["west"].work.Order.PrimarySilent).To(BeTrue())
			g.Expect(w.drpc.Status.Conditions).NotTo(ContainElement(HaveField("Reason", string(dr.ReasonActionUnderWay))))
			g.Expect(application.Of(w.drpc, nil, w.now)).To(And(HaveField("Cluster", "east"), HaveField("MovingTo", ""),
				HaveField("Failover.Possible", application.Yes), HaveField("Loss.After", &point.CaptureTime)))
			g.Expect(application.NothingToAbort(w.drpc)).To(BeTrue())

			w.failOver("west")
			w.reconcile()
			g.Expect(w.ledger().Pending.NewestKnown).To(Equal(point.ID))
			w.settle()
			g.Expect(w.summary()).To(And(HaveField("Phase", dr.PhaseFailedOver), HaveField("Decided", "west")))
		})
	}
}

func TestAWithdrawalEndsThoughThePrimaryIsDead(t *testing.T) {
	for name, order := range map[string]func(*world, string){"failover": (*world).failOver, "relocation": (*world).relocate} {
		g, w := NewWithT(t), newWorld("east", "west")
		w.settle()
		w.sites["east"].dead = true
		order(w, "west")
		w.reconcile()
		w.tick("west")
		g.Expect(application.AwaitsPrimary(w.drpc)).To(BeFalse(), name)
		w.withdraw()
		w.settle()
		g.Expect(w.drpc.Status.Phase).To(Equal(dr.PhaseDeployed), name)
		g.Expect(application.AwaitsPrimary(w.drpc)).To(BeTrue(), name)
		g.Expect(application.FailoverTo(w.drpc, nil, "").Why).To(ContainSubstring("can still be failed over to"), name)

		w.sites["east"].dead = false
		w.settle()
		g.Expect(w.summary()).To(Equal(onEast), name)
	}
}

func TestANewHubComparesTheClustersWithTheLastKnownPrimary(t *testing.T) {
	lastKnown := func(cluster string) func(*world) {
		return func(w *world) {
			w.drpc.Annotations = map[string]string{dr.LastPrimaryAnnotation: cluster}
			w.settle()
		}
	}
	run(t, func(w *world) { w.settle(); w.failOver("west"); w.settle(); w.loseHubWith("west") }, []scenario{
		{"that agrees", lastKnown("west"), summary{dr.PhaseDeployed, completed, dr.ReasonWaitingForCluster, "", standby, ""}},
		{"that does not", lastKnown("east"), refused(dr.ReasonSpecDisagrees, "", "", "")},
		{"or else with the preferred cluster", lastKnown(""), refused(dr.ReasonSpecDisagrees, "", "", "")},
	})
}
