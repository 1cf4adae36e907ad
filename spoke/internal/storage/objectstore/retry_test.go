package objectstore

import (
	"context"
	"net"
	"net/http"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestWhichJobsRideOutWhichOutages(t *testing.T) {
	answer := func(status int, code string) error { return responseError{code, status} }
	var (
		slowDown  = answer(http.StatusServiceUnavailable, "SlowDown")
		refused   = &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
		plain     = func(ctx context.Context) context.Context { return ctx }
		reachable = func(ctx context.Context) context.Context { ctx = WithLongRetry(ctx); MarkReachable(ctx); return ctx }
		ended     = func(worked time.Duration) func(context.Context) context.Context {
			return func(ctx context.Context) context.Context {
				ctx = WithLongRetry(ctx)
				time.Sleep(worked)
				EndLongRetry(ctx)
				return ctx
			}
		}
	)
	for name, test := range map[string]struct {
		job func(context.Context) context.Context
		// failure is nil for a stall.
		failure error
		// waits is how long the job tries if the outage never ends.
		waits time.Duration
	}{
		"SlowDown":                         {WithLongRetry, slowDown, outageLimit},
		"500":                              {WithLongRetry, answer(http.StatusInternalServerError, "InternalError"), outageLimit},
		"429":                              {WithLongRetry, answer(http.StatusTooManyRequests, "HTTP 429"), outageLimit},
		"an expired token":                 {WithLongRetry, answer(http.StatusBadRequest, "ExpiredToken"), outageLimit},
		"a stall":                          {WithLongRetry, nil, 4 * 30 * time.Second},
		"a restart":                        {reachable, refused, outageLimit},
		"a store that was never reached":   {WithLongRetry, refused, 0},
		"a refusal":                        {reachable, answer(http.StatusForbidden, "AccessDenied"), 0},
		"a full store":                     {reachable, answer(http.StatusInsufficientStorage, "InsufficientStorage"), 0},
		"a failover":                       {plain, slowDown, 0},
		"a short sync that is in a store":  {ended(0), slowDown, 0},
		"a longer sync that is in a store": {ended(time.Minute), slowDown, 15 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, tries := NewWithT(t), 0
				through := func(ctx context.Context, outage time.Duration) (time.Duration, error) {
					began := time.Now()
					err := RetryCall(ctx, 30*time.Second, func(ctx context.Context) error {
						if tries++; time.Since(began) >= outage {
							return nil
						}
						if test.failure == nil {
							<-ctx.Done()
							return ctx.Err()
						}
						return &Error{Err: test.failure}
					})
					return time.Since(began), err
				}
				_, err := through(test.job(t.Context()), time.Minute)
				g.Expect(err == nil).To(Equal(test.waits >= time.Minute))
				g.Expect(tries).To(BeNumerically("<", 20), "the pauses grow")

				job := test.job(t.Context())
				waited, err := through(job, time.Hour)
				g.Expect(err).To(HaveOccurred())
				g.Expect(waited).To(BeNumerically("~", test.waits, 2*time.Second))
				g.Expect(HasLongRetry(job) && waited > 0).To(BeFalse(), "a job waits in vain only once")
			})
		})
	}
}
