package decide_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func TestLateDataIsNotProtectedThoughThePrimarySaysNothing(t *testing.T) {
	for name, test := range map[string]struct {
		dead  bool
		ahead time.Duration
	}{
		"its report is old":   {},
		"it is dead":          {dead: true},
		"its clock is ahead":  {ahead: time.Hour},
		"its clock is behind": {ahead: -time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			g, w := NewWithT(t), newWorld("east", "west")
			protected := func() conditions.Condition {
				return conditions.Of(w.reconcile().Status.Conditions, dr.ConditionProtected)
			}
			w.settle()
			east := w.sites["east"]
			for _, conditionType := range []string{dr.ConditionDataProtected, dr.ConditionClusterDataProtected} {
				conditions.True(dr.ReasonReady, "").Set(&east.group.Status.Conditions, conditionType, 1)
			}
			w.settle()
			w.now = w.now.Add(2 * time.Hour)
			synced := w.now.Add(time.Second)
			east.view.Status.LastGroupSync = &dr.Point{ID: east.view.Status.LastGroupSync.ID, CaptureTime: metav1.NewTime(synced.Add(test.ahead))}
			g.Expect(protected()).To(HaveField("Status", metav1.ConditionTrue))

			east.dead, w.now = test.dead, synced.Add(w.drpc.Status.LateAfter()-2*time.Second)
			g.Expect(decide.UntilLate(&w.drpc.Status, w.now)).To(Equal(2 * time.Second))
			g.Expect(protected().Reason).NotTo(BeEquivalentTo(dr.ReasonSyncOverdue))
			g.Expect(protected().Reason).To(BeEquivalentTo(dr.ReasonSyncOverdue))
			g.Expect(w.decide().Status).To(Equal(w.drpc.Status), "nothing is written at rest")
		})
	}
}
