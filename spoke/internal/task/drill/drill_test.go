package drill

import (
	"testing"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestADrillNeedsAPointThatAFailoverWouldTakeUnasked(t *testing.T) {
	g, epoch := NewWithT(t), dr.Epoch{Number: 1, ID: "ab"}
	older, newer := dr.NewPointID(epoch, 1), dr.NewPointID(epoch, 2)
	g.Expect(unfit(dr.Point{ID: newer}, "", nil)).To(Succeed())
	g.Expect(unfit(dr.Point{ID: newer}, older, nil)).To(Succeed())
	g.Expect(unfit(dr.Point{ID: older}, newer, nil)).To(MatchError(ContainSubstring("older than the standby's")))
	torn := dr.Point{ID: newer, NotCrashConsistent: true}
	g.Expect(unfit(torn, newer, lifeboatv1.Gaps{lifeboatv1.GapOwnersChanged})).To(MatchError(ContainSubstring("spec.accept")))
	g.Expect(unfit(torn, newer, lifeboatv1.Gaps{lifeboatv1.GapNotCrashConsistent})).To(Succeed())
}
