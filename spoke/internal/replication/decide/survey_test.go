package decide

import (
	"testing"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

func unprotected(v *volume.Volume, _ *Observed) { v.Annotations = volume.Annotations{} }

func TestASurveyTellsTheSameVolumeFromOneOfItsName(t *testing.T) {
	for pv, same := range map[string]bool{"pv-data": true, "pv-earlier": false} {
		g := NewWithT(t)
		stored := recoverypoint.Lineage{
			StoredLineage: &dr.StoredLineage{ID: "old", Live: &dr.Promotion{Epoch: live, Cluster: "east"}},
			Volumes:       []recoverypoint.Volume{{Method: dr.MethodMover, Claim: claimNamed("data"), Data: &snapshot.Snapshot{Source: "dr/shop/data/" + pv}}},
		}
		o := observe(dr.StepSurvey, pvc("data", unprotected))
		o.Survey = map[string]StoreSurvey{"west": {JobState{Done: true}, stored}}
		g.Expect(outcome(o, Decide(o))).To(Equal("Working WaitingForSync"), "a store has yet to answer")

		o.Survey["east"] = StoreSurvey{JobState: JobState{Failure: storeDown}}
		plan := Decide(o)
		g.Expect(outcome(o, plan)).To(Equal("Done"))
		g.Expect(plan.Report.Survey).To(Equal(dr.Survey{Unreached: []string{"east"}, Lineage: &dr.StoredLineage{ID: "old", Live: stored.Live, VolumesHere: same}}))
	}
}

func TestAPrimaryWithoutItsVolumesTouchesNothing(t *testing.T) {
	for _, step := range []dr.Step{dr.StepServe, dr.StepHold, dr.StepKeep, dr.StepDrain} {
		g, o := NewWithT(t), observe(step, pvc("data", unprotected, inUse))
		g.Expect(actions(Decide(o))).To(Equal(string(CheckVolumes)))

		o.Jobs[CheckVolumes] = JobState{Failure: conditions.Stalled(dr.ReasonPointsExist, "the stores have more")}
		plan := Decide(o)
		g.Expect(actions(plan)).To(Equal(string(CheckVolumes)))
		g.Expect(outcome(o, plan)).To(Equal("Blocked PointsExist"))

		o.Jobs[CheckVolumes] = JobState{Done: true}
		g.Expect(Decide(o).Report.Members).To(HaveLen(1), "the order goes on")
	}
}
