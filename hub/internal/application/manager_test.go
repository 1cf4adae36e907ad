package application

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhetherTheHubManagerRuns(t *testing.T) {
	for name, test := range map[string]struct {
		// Its lease is age old by this machine's clock, and is renewed after renewal unless that is zero.
		age, renewal      time.Duration
		released, refused bool
		stopped           bool
		within            time.Duration
	}{
		"it runs":                  {age: time.Second},
		"this clock is ahead":      {age: time.Hour, renewal: time.Second, within: time.Second},
		"this clock is behind":     {age: -time.Hour, renewal: time.Second, within: time.Second},
		"a replica takes over":     {age: 4 * time.Second, renewal: 8 * time.Second, within: 8 * time.Second},
		"it was killed long ago":   {age: time.Hour, stopped: true, within: 4 * time.Second},
		"it has just been stopped": {released: true, stopped: true, within: 5 * time.Second},
		"its lease may not be got": {refused: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			g, began := NewWithT(t), time.Now()
			manager, err := ObserveManager(t.Context(), "dr", func(context.Context) (*coordinationv1.Lease, error) {
				if test.refused {
					return nil, apierrors.NewForbidden(coordinationv1.Resource("leases"), "lifeboat-hub", nil)
				}
				spec := coordinationv1.LeaseSpec{HolderIdentity: new("pod"), LeaseDurationSeconds: new(int32(10)), RenewTime: &metav1.MicroTime{Time: began.Add(-test.age)}}
				if test.released {
					spec.HolderIdentity, spec.LeaseDurationSeconds = new(""), new(int32(1))
				}
				if test.renewal > 0 && time.Since(began) >= test.renewal {
					spec.RenewTime.Time = spec.RenewTime.Add(test.renewal)
				}
				return &coordinationv1.Lease{Spec: spec}, nil
			})
			g.Expect(err).NotTo(HaveOccurred(), name)
			g.Expect(manager).To(And(HaveField("Found", !test.refused), HaveField("Stopped", test.stopped)), name)
			g.Expect(time.Since(began)).To(BeNumerically("<=", test.within), name)
		})
	}
}
