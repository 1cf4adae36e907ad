package runner

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestLowPriorityJobsLeaveRoomForReplication(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), newSlots(Options{Routine: 8, Urgent: 1})
		fill := func(job Job) (releases []func()) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			for {
				release, err := s.take(ctx, job)
				if err != nil {
					return releases
				}
				releases = append(releases, release)
			}
		}
		lowPriority := fill(Job{LowPriority: true})
		g.Expect(lowPriority).To(HaveLen(2))
		g.Expect(fill(Job{})).To(HaveLen(6))
		g.Expect(fill(Job{Urgent: true})).To(HaveLen(1))

		lowPriority[0]()
		routine := fill(Job{})
		g.Expect(fill(Job{LowPriority: true})).To(BeEmpty())
		routine[0]()
		g.Expect(fill(Job{LowPriority: true})).To(HaveLen(1), "a job that gave up kept a slot")
	})
}
