package primary

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
)

func TestTheFirstPointIsNotWholeUntilItsHooksHaveReported(t *testing.T) {
	g, group := NewWithT(t), &dr.VolumeReplicationGroup{}
	group.Spec.KubeObjectProtection = &dr.KubeObjectProtection{}
	syncer := NewSyncer(job.NewScope(t.Context(), &job.Site{}, group, func(time.Duration) {}), nil)
	// A group without stores gets no results but those that the test gives.
	after := func(results ...result) decide.Sync {
		syncer.Begin(group, decide.Upload{Point: &decide.Point{HasData: true}, Objects: true}, nil)
		syncer.results = make(chan result, len(results))
		for _, next := range results {
			syncer.results <- next
		}
		state, _ := syncer.Observe()
		return state
	}
	stored := result{store: "west", point: &decide.Point{}}
	g.Expect(after(stored).Incomplete.Reason).To(BeEquivalentTo(dr.ReasonUploading))
	g.Expect(after(stored, result{}).Incomplete).To(BeZero())
	g.Expect(after(stored).Incomplete).To(BeZero(), "a later point goes by the one before")
}
