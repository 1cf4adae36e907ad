package maintenance

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func TestALeaseIsCountedFromItsNonce(t *testing.T) {
	// The lease lasts 60 s, the agent asks every 15 s, and the work takes 200 s.
	type answer struct {
		// after is the delay of the answer to a request, which is lost if that is negative.
		after time.Duration
		nonce string
	}
	const lost, s = -1, time.Second
	onlyFirst := func(after time.Duration) func(time.Duration, string) []answer {
		return func(at time.Duration, nonce string) []answer {
			if at > 0 {
				return nil
			}
			return []answer{{after, nonce}, {after + 10*s, nonce}}
		}
	}
	for name, test := range map[string]struct {
		hub          func(at time.Duration, nonce string) []answer
		began, ended time.Duration
		err          error
	}{
		"renewals carry long work":           {func(_ time.Duration, nonce string) []answer { return []answer{{20 * s, nonce}} }, 20 * s, 220 * s, nil},
		"it ends early without renewals":     {onlyFirst(s), s, 45 * s, errLeaseExpired},
		"a late order extends nothing":       {onlyFirst(31 * s), 31 * s, 45 * s, errLeaseExpired},
		"one that is too late is no lease":   {onlyFirst(46 * s), lost, 130 * s, errNoLease},
		"nor is one for an earlier process":  {func(time.Duration, string) []answer { return []answer{{s, "another"}} }, lost, 130 * s, errNoLease},
		"the hub takes it back with an edit": {func(_ time.Duration, nonce string) []answer { return []answer{{s, nonce}, {5 * s, ""}} }, s, 5 * s, errLeaseExpired},
	} {
		synctest.Test(t, func(t *testing.T) {
			g, start, began := NewWithT(t), time.Now(), time.Duration(lost)
			order := func(nonce string) lifeboatv1.KeeperOrder {
				return lifeboatv1.KeeperOrder{LeaseDuration: metav1.Duration{Duration: time.Minute}, Lease: nonce}
			}
			l, last := newLease(nil), ""
			l.notify = func() {
				if _, nonce := l.state(); nonce != "" {
					last = nonce
					for _, a := range test.hub(time.Since(start), nonce) {
						time.AfterFunc(a.after, func() { l.follow(order(a.nonce), nil) })
					}
				}
			}
			l.follow(order(""), nil)
			err := l.hold(t.Context(), func(ctx context.Context, check checkLease) error {
				began = time.Since(start)
				select {
				case <-ctx.Done():
				case <-time.After(200 * s):
				}
				_, err := check()
				return err
			})
			g.Expect([]any{began, time.Since(start), err}).To(Equal([]any{test.began, test.ended, test.err}), name)

			l.follow(order(last), nil)
			g.Expect(l.checkLease()).Error().To(MatchError(errLeaseExpired), "a lease that was given up stays so")
		})
	}
}
