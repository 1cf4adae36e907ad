package vrg

import (
	"context"
	"fmt"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// lookout watches the stores for an epoch that went live without this cluster being told.
// On a primary it also tells them of its own.
type lookout struct {
	scope *scope
	// posts are by store. Each goes at its own pace, since one may hang.
	posts map[string]*post
}

type post struct {
	job job[*dr.Promotion]
	due time.Time
	// proclaimed is the job's alone.
	proclaimed bool
}

// superseded is the promotion that the status knows to be later than the order's, if any.
func superseded(group *dr.VolumeReplicationGroup) *dr.Promotion {
	if later, live := group.Status.Superseded, group.Spec.Order.Live; later != nil && live != nil && later.Epoch.Number > live.Epoch.Number {
		return later
	}
	return nil
}

// watch returns a later promotion once a store has shown one, and says when to look again.
func (l *lookout) watch(group *dr.VolumeReplicationGroup, every time.Duration) (later *dr.Promotion, recheck time.Duration) {
	later, shelf, live := superseded(group), shelfOf(group), *group.Spec.Order.Live
	proclaims := group.Spec.Order.Step != dr.StepStandby && live.Epoch.Number > 1
	for _, name := range group.Spec.S3Profiles {
		p := l.posts[name]
		if p == nil {
			p = &post{job: job[*dr.Promotion]{scope: l.scope, quiet: func(found *dr.Promotion) bool { return found == nil }}}
			l.posts[name] = p
		}
		p.job.collect()
		if found := p.job.state.value; found != nil && (later == nil || later.Epoch.Number < found.Epoch.Number) {
			later = found
		}
		if !time.Now().Before(p.due) {
			p.due = time.Now().Add(every)
			p.job.again()
			p.job.poll(func(ctx context.Context) (found *dr.Promotion, _ error) {
				// A store that fails proves nothing, and the journal reports it.
				_ = l.scope.withStore(ctx, name, func(ctx context.Context, in objectstore.Store) (err error) {
					if proclaims && !p.proclaimed {
						p.proclaimed = shelf.WriteEpochMarker(ctx, in, live) == nil
					}
					found, err = shelf.NewerEpoch(ctx, in, live.Epoch)
					return err
				})
				return found, nil
			})
		}
		recheck = sooner(recheck, max(time.Until(p.due), time.Millisecond))
	}
	return later, recheck
}

// fence stops a superseded primary's uploads and its copy. It reports first, so that a restart does not start the copy again.
func (p pass) fence(ctx context.Context, set volume.Set, later *dr.Promotion) (findings, error) {
	p.memory.journal.rounds.abandon()
	found := findings{superseded: later, lack: &lack{reason: dr.ReasonSuperseded, blocked: true, message: fmt.Sprintf(
		"a store shows that the application went live on %s in epoch %d, so this copy is stopped until the hub is heard from", later.Cluster, later.Epoch.Number)}}
	if superseded(p.group) == nil {
		found.recheck = controller.StaleRetry
		return found, nil
	}
	_, err := p.stop(ctx, set, copyStopped)
	return found, err
}
