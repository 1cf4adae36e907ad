package repository

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

func TestALongJobRidesOutAShortOutage(t *testing.T) {
	for name, test := range map[string]struct {
		worked, outage time.Duration
		fails          bool
	}{
		"a new job gives up":        {0, time.Second, true},
		"a long job waits":          {time.Hour, 50 * time.Second, false},
		"but not for ever":          {time.Hour, 2 * time.Minute, true},
		"a short job waits a while": {time.Minute, 10 * time.Second, false},
		"and no longer":             {time.Minute, 20 * time.Second, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newStorage(nil)
				time.Sleep(test.worked)
				recovered := time.Now().Add(test.outage)
				err := s.call(t.Context(), stallTimeout, func(context.Context, func()) error {
					if time.Now().Before(recovered) {
						return errors.New("SlowDown")
					}
					return nil
				})
				NewWithT(t).Expect(err != nil).To(Equal(test.fails))
			})
		})
	}
}

func TestACallThatKopiaEndsAbortsNothingElse(t *testing.T) {
	guarded, end := withAbort(t.Context())
	defer end()
	ctx, cancel := context.WithCancel(guarded)
	err := newStorage(nil).call(ctx, stallTimeout, func(context.Context, func()) error {
		cancel()
		return ctx.Err()
	})
	g := NewWithT(t)
	g.Expect(err).To(MatchError(context.Canceled))
	g.Expect(guarded.Err()).To(Succeed())
}

func TestOnlyAJobWithLongRetriesOutlastsAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		through := func(ctx context.Context) error {
			recovered := time.Now().Add(time.Minute)
			return newStorage(nil).call(ctx, stallTimeout, func(ctx context.Context, _ func()) error {
				if time.Now().Before(recovered) {
					<-ctx.Done()
				}
				return ctx.Err()
			})
		}
		g := NewWithT(t)
		g.Expect(through(objectstore.WithLongRetry(t.Context()))).To(Succeed())
		g.Expect(through(t.Context())).To(MatchError(errStalled))
	})
}
