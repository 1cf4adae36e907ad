package precedence

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestWayIsGivenOnlyWhileArrivalsAdvance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, arrivals := NewWithT(t), &Arrivals{}
		waited := func(patience time.Duration) time.Duration {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			began := time.Now()
			arrivals.GiveWay(ctx)
			return time.Since(began)
		}
		g.Expect(arrivals.Underway()).To(BeFalse())
		g.Expect(waited(time.Hour)).To(BeZero())

		arrivals.Advanced(10 * time.Second)
		arrivals.Advanced(time.Second)
		g.Expect(arrivals.Underway()).To(BeTrue())
		g.Expect(waited(3 * time.Second)).To(Equal(3 * time.Second))

		time.AfterFunc(5*time.Second, func() { arrivals.Advanced(10 * time.Second) })
		g.Expect(waited(time.Hour)).To(Equal(15 * time.Second))
		g.Expect(arrivals.Underway()).To(BeFalse())
	})
}
