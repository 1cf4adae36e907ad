package decide

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

func rollingBack(o *Observed) {
	order := &o.Group.Spec.Order
	order.Rollback = &dr.RollbackOrder{ID: "a", Point: dr.NewPointID(live, 7)}
	if order.Step == dr.StepPromote {
		order.InPlace, order.Point, order.Saved = true, order.Rollback.Point, &dr.SavedPoint{ID: dr.NewPointID(live, 9), Drain: next}
	}
}

func keepingNewPVCs(o *Observed) { o.Group.Spec.Order.Rollback.KeepNewPVCs = true }

// checked lets the check find a whole point with the named PVCs.
func checked(claims ...string) given {
	return func(o *Observed) {
		point := &recoverypoint.Record{Point: dr.Point{ID: dr.NewPointID(live, 7)}}
		o.Rollback = Rollback{JobState: JobState{Done: true}, Point: point}
		for _, name := range claims {
			point.Volumes = append(point.Volumes, recoverypoint.Volume{Method: dr.MethodMover, Claim: claimNamed(name), Data: &oldData})
		}
		if o.ownsObjects() {
			point.Objects = &recoverypoint.Objects{}
		}
		for _, v := range o.Volumes.Volumes {
			seen := *v
			for i := range point.Volumes {
				if point.Volumes[i].Claim.Name == v.Name {
					seen.Wanted = &point.Volumes[i]
				}
			}
			o.Rollback.Volumes = append(o.Rollback.Volumes, &seen)
		}
	}
}

func TestARollbackIsCheckedWhileTheApplicationRuns(t *testing.T) {
	data, added := pvc("data", inUse), pvc("added", inUse)
	shrunk := func(o *Observed) {
		o.Rollback.Point.Volumes[0].Claim.Spec.Resources.Requests["storage"] = resource.MustParse("2Gi")
	}
	fails := func(job Job) given { return func(o *Observed) { o.Jobs[job] = JobState{Failure: storeDown} } }
	for name, test := range map[string]struct {
		given []given
		want  string
	}{
		"it asks the stores":           {[]given{data}, "Working Restoring"},
		"a whole point passes":         {[]given{data, checked("data")}, "Done"},
		"a damaged one does not":       {[]given{data, func(o *Observed) { o.Rollback.Failure = damaged }}, "Blocked DataDamaged"},
		"nor an empty one":             {[]given{data, checked()}, "Blocked NoRecoveryPoint"},
		"a mirror has no history":      {[]given{data, pvc("mirror", inUse, mirrored(0))}, "Blocked NoHistory"},
		"a volume must have room":      {[]given{data, checked("data"), shrunk}, "Blocked UnsupportedPVC"},
		"GitOps needs its new PVC":     {[]given{data, added, checked("data")}, "Blocked NotCrashConsistent"},
		"which a person may accept":    {[]given{data, added, checked("data"), keepingNewPVCs}, "Done"},
		"one that no pod uses is kept": {[]given{data, pvc("added"), checked("data")}, "Done"},
		"objects go back without it":   {[]given{withObjects(workload.Serving), data, added, checked("data")}, "Done"},

		"a restore that has stalled is undone": {[]given{withObjects(workload.Restoring), data, checked("data"), fails(RestoreObjects)}, "Done"},
		"so is a start":                        {[]given{withObjects(workload.Stopped), data, checked("data"), fails(StartWorkloads)}, "Done"},
		"one that goes on is waited for":       {[]given{withObjects(workload.Restoring), data, checked("data")}, "Working Restoring"},
		"a namespace must be there to save":    {[]given{withObjects(workload.Serving), namespaceMissing, data, checked("data")}, "Blocked NamespaceNotFound"},
	} {
		g, plan := NewWithT(t), Decide(observe(dr.StepServe, append([]given{rollingBack}, test.given...)...))
		check := plan.Report.RollbackCheck
		g.Expect(strings.TrimSpace(string(check.Result)+" "+string(check.Reason))).To(Equal(test.want), name)
		g.Expect(plan.Stop).To(BeNil(), name)
	}
}

func TestARollbackOverwritesOnlyWhatItHasSaved(t *testing.T) {
	wayBack := func(o *Observed) { o.Group.Spec.Order.Epoch, o.Group.Spec.Order.Rollback = later, nil }
	objects := withObjects(workload.Drained(next))
	parked := func(v *volume.Volume, o *Observed) { drained(v, o); v.Annotations.Parked = true }
	for name, test := range map[string]struct {
		o       Observed
		actions string
	}{
		"it stops what GitOps runs":  {observe(dr.StepDrain, rollingBack, pvc("data", inUse)), "note stopped, stop, refuse pods"},
		"it demotes no mirror":       {observe(dr.StepDrain, rollingBack, pvc("data", mirrored(0))), "note stopped, stop, refuse pods"},
		"saved objects are removed":  {observe(dr.StepPromote, rollingBack, objects, pvc("data", parked), pointFound("data")), "note retiring, " + string(RemoveObjects)},
		"also on the way back":       {observe(dr.StepPromote, rollingBack, objects, pvc("data", parked), wayBack, pointFound("data")), "note retiring, " + string(RemoveObjects)},
		"which salvages no volume":   {observe(dr.StepPromote, rollingBack, pvc("data", drained), wayBack, pointFound("data")), "note stopped, stop, refuse pods, move data"},
		"unless it has other writes": {observe(dr.StepPromote, rollingBack, pvc("data", aside), pointFound("data")), "note stopped, stop, refuse pods, salvage"},
		"a new PVC is not written":   {observe(dr.StepPromote, rollingBack, pvc("data", halfRestored), pvc("added", drained), pointFound("data")), "restore data"},
	} {
		NewWithT(t).Expect(actions(Decide(test.o))).To(Equal(test.actions), name)
	}
}

func TestAVolumeIsRestoredEvenIfItOnceStartedFromThePoint(t *testing.T) {
	g := NewWithT(t)
	drain := Decide(observe(dr.StepDrain, rollingBack, pvc("data", aside, func(v *volume.Volume, _ *Observed) { v.Annotations.RestoredRoot = newestData.Root })))
	g.Expect(drain.Moves).To(HaveLen(1))
	promote := Decide(observe(dr.StepPromote, rollingBack,
		pvc("data", aside, func(v *volume.Volume, _ *Observed) { v.Annotations = drain.Moves[0].Decision.Annotations }), pointFound("data")))
	g.Expect(promote.Moves).To(ConsistOf(HaveField("Decision.Annotations.Parked", true)))
}

func TestTheSavedPointIsKeptAndListed(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Decide(observe(dr.StepDrain, rollingBack, pvc("data", drained))).Sync.Point.KeepUntil.Time).To(BeTemporally("==", now.Add(dr.UndoWindow)))
	g.Expect(Decide(observe(dr.StepDrain, pvc("data", drained))).Sync.Point.KeepUntil).To(BeNil())

	o := observe(dr.StepDrain, rollingBack, pvc("data", drained), committed(time.Second, true, "east"), storeFails("west"))
	status := o.Status(*Decide(o).Report)
	g.Expect(status.Outcome.Result).To(Equal(dr.Done))
	g.Expect(status.RecoveryPoints).To(ConsistOf(HaveField("ID", status.Outcome.Point)))
}

func TestWhatARollbackHasOverwrittenIsNotKept(t *testing.T) {
	saved := dr.NewPointID(live, 9)
	// after leaves a volume as the next write of a rollback's restore does.
	after := func(state func(*volume.Volume, *Observed)) given {
		moves := Decide(observe(dr.StepPromote, rollingBack, pvc("data", state), pointFound("data"))).Moves
		return pvc("data", aside, func(v *volume.Volume, _ *Observed) { v.Annotations = moves[0].Decision.Annotations })
	}
	listed := func(o *Observed) {
		o.Group.Status.RecoveryPoints = []dr.Point{{ID: saved, KeepUntil: new(metav1.NewTime(now))}}
	}
	wentLive := func(o *Observed) { o.Group.Spec.Order.Epoch, o.Group.Spec.Order.Live.Epoch = later, next }
	for name, test := range map[string]struct {
		given   []given
		refused bool
	}{
		"a volume under restore":  {[]given{after(drained)}, true},
		"a restored volume":       {[]given{after(holding(newestData))}, true},
		"objects that have gone":  {[]given{withObjects(workload.Dormant), listed}, true},
		"a volume only drained":   {[]given{withObjects(workload.Drained(next)), pvc("data", drained), listed}, false},
		"a rollback that is live": {[]given{withObjects(workload.Dormant), after(holding(newestData)), listed, wentLive}, false},
	} {
		g, o := NewWithT(t), observe(dr.StepKeep, test.given...)
		plan := Decide(o)
		refusal := And(HaveField("Result", dr.Blocked), HaveField("Reason", dr.ReasonOlderPoint), HaveField("Point", saved))
		if test.refused {
			g.Expect(plan.Moves).To(BeEmpty(), name)
		} else {
			refusal = HaveField("Result", Not(Equal(dr.Blocked)))
		}
		g.Expect(o.Status(*plan.Report).Outcome).To(refusal, name)
	}
}
