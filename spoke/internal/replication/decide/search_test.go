package decide

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

func TestWhichPointAFailoverTakes(t *testing.T) {
	type change = func(*recoverypoint.Record)
	id := func(sequence int64) dr.PointID { return dr.NewPointID(live, sequence) }
	record := func(sequence int64, changes ...change) *recoverypoint.Record {
		made := &recoverypoint.Record{Point: dr.Point{ID: id(sequence)}, Volumes: []recoverypoint.Volume{{Method: dr.MethodMover}}}
		for _, apply := range changes {
			apply(made)
		}
		return made
	}
	torn := func(r *recoverypoint.Record) { r.NotCrashConsistent = true }
	objects := func(r *recoverypoint.Record) { r.Objects = &recoverypoint.Objects{} }
	mirror := func(r *recoverypoint.Record) { r.Volumes[0].Method = dr.MethodStorage }
	superseded := func(r *recoverypoint.Record) { r.ID = "1-a-99" }
	for name, test := range map[string]struct {
		promised, named dr.PointID
		accept          lifeboatv1.Gaps
		// inStore is the other site's best, since this site's store is away.
		inStore, passedOver *recoverypoint.Record
		// held is what the standby's volumes have. After a restart, only the status names it.
		held      *recoverypoint.Record
		restarted bool

		want  dr.PointID
		waits dr.Reason
	}{
		"the promised point":                     {promised: id(5), inStore: record(5), want: id(5)},
		"a newer one":                            {promised: id(5), inStore: record(6), held: record(5), want: id(6)},
		"an older one is only offered":           {promised: id(5), inStore: record(4), want: id(4), waits: dr.ReasonOlderPoint},
		"and taken when it is named":             {promised: id(5), named: id(4), inStore: record(4), held: record(5), want: id(4)},
		"the standby's own is taken instead":     {promised: id(5), inStore: record(4), held: record(5), want: id(5)},
		"also without any store":                 {promised: id(5), held: record(5), want: id(5)},
		"also a mirror's":                        {promised: id(5), held: record(5, mirror), want: id(5)},
		"but not if it is behind":                {promised: id(5), held: record(4), want: id(4), waits: dr.ReasonOlderPoint},
		"nor if it is superseded":                {promised: id(5), held: record(1, superseded), waits: dr.ReasonStoreFailed},
		"nor without its objects":                {promised: id(5), inStore: record(4, objects), held: record(5, objects), want: id(4), waits: dr.ReasonOlderPoint},
		"a standby that is ahead of the hub":     {promised: id(3), inStore: record(4), held: record(5), restarted: true, want: id(4), waits: dr.ReasonOlderPoint},
		"nobody knows what the silent store has": {inStore: record(4), want: id(4), waits: dr.ReasonOlderPoint},

		"only an inconsistent point":               {passedOver: record(6, torn), want: id(6), waits: dr.ReasonNotCrashConsistent},
		"only the standby's inconsistent point":    {held: record(6, torn), want: id(6), waits: dr.ReasonNotCrashConsistent},
		"it is taken when named":                   {named: id(6), held: record(6, torn), want: id(6)},
		"or when the gap is accepted":              {accept: lifeboatv1.Gaps{lifeboatv1.GapNotCrashConsistent}, held: record(6, torn), want: id(6)},
		"the promised consistent one comes first":  {promised: id(5), inStore: record(5), passedOver: record(6, torn), held: record(6, torn), want: id(5)},
		"but not one that was never promised":      {inStore: record(1), passedOver: record(6, torn), want: id(6), waits: dr.ReasonNotCrashConsistent},
		"and mirrors can't go back to a whole one": {promised: id(5), inStore: record(5, mirror), passedOver: record(6, mirror, torn), want: id(6), waits: dr.ReasonNotCrashConsistent},
	} {
		t.Run(name, func(t *testing.T) {
			g, group := NewWithT(t), observe(dr.StepPromote).Group
			group.Spec.Order.NewestKnown, group.Spec.Order.Point, group.Spec.Accept = test.promised, test.named, test.accept
			if test.held != nil {
				group.Status.HeldPoint = &test.held.Point
			}
			search := NewSearch(group)
			if !test.restarted {
				search.Held = recoverypoint.Found{Record: test.held, Store: "east"}
			}
			var err error
			if test.inStore == nil {
				err = conditions.StalledError(dr.ReasonStoreFailed, errors.New("down"))
			}

			found, err := search.Choose(recoverypoint.Found{Record: test.inStore, Store: "west", Inconsistent: test.passedOver, Unreached: []string{"east"}}, err)
			var got dr.PointID
			if found.Record != nil {
				got = found.ID
			}
			g.Expect(got).To(Equal(test.want))
			if test.waits == "" {
				g.Expect(err).NotTo(HaveOccurred())
			} else {
				g.Expect(err).To(HaveField("Condition.Reason", string(test.waits)))
			}
		})
	}
}

func TestAnOfferedPointIsReportedAndNotRestored(t *testing.T) {
	g, held := NewWithT(t), &dr.Point{ID: dr.NewPointID(live, 5)}
	o := observe(dr.StepPromote, pvc("data", holding(newestData)), func(o *Observed) {
		o.Group.Status.HeldPoint, o.Offered, o.Search.Failure = held, dr.NewPointID(live, 4), conditions.Stalled(dr.ReasonOlderPoint, "older")
	})
	plan := Decide(o)
	g.Expect(actions(plan)).To(Equal("search"))
	status := o.Status(*plan.Report)
	g.Expect(status.Outcome).To(Equal(dr.Outcome{Epoch: next, Step: dr.StepPromote, Result: dr.Blocked, Reason: dr.ReasonOlderPoint, Message: "older", Point: o.Offered}))
	g.Expect(status.HeldPoint).To(Equal(held))
}

func TestAStandbyNeverFollowsAnOlderPoint(t *testing.T) {
	g := NewWithT(t)
	plan := Decide(observe(dr.StepStandby, pvc("data", holding(newestData)), pointFound("data")))
	g.Expect(plan.Follow.NewestKnown).To(Equal(dr.NewPointID(live, 7)))
	g.Expect(plan.Memory.Held.ID).To(Equal(dr.NewPointID(live, 7)))

	plan = Decide(observe(dr.StepStandby, pvc("data", halfRestored), pointFound("data"), func(o *Observed) {
		o.Memory, o.Group.Status.HeldPoint = plan.Memory, &dr.Point{ID: "1-a-99"}
	}))
	g.Expect(plan.Follow.NewestKnown).To(BeEmpty(), "a superseded point holds nothing back")
	g.Expect(plan.Memory.Held.Record).To(BeNil(), "the volume is being written")
}

func TestAnInconsistentPointCountsOnlyIfThatIsAccepted(t *testing.T) {
	g := NewWithT(t)
	o := observe(dr.StepServe, pvc("data"), committed(time.Minute, false, "east", "west"), func(o *Observed) {
		o.Sync.Newest.NotCrashConsistent, o.Sync.Newest.Inconsistency = true, "PVC data kept changing"
	})
	status := o.Status(*Decide(o).Report)
	g.Expect(status.LastGroupSync).To(BeNil())
	g.Expect(conditions.Of(status.Conditions, dr.ConditionDataProtected)).To(Equal(conditions.False(dr.ReasonNotCrashConsistent, "PVC data kept changing")))

	o.Group.Spec.Accept = lifeboatv1.Gaps{lifeboatv1.GapNotCrashConsistent}
	status = o.Status(*Decide(o).Report)
	g.Expect(status.LastGroupSync).To(Equal(&o.Sync.Newest.Point))
	g.Expect(conditions.Of(status.Conditions, dr.ConditionDataProtected).IsTrue()).To(BeTrue())
}
