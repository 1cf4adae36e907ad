package vrg

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/fencing"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/primary"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/promotion"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/recipe"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/standby"
)

// orderWork is the work in flight for one order of the hub's. Losing it costs only that work.
type orderWork struct {
	id     orderID
	scope  *job.Scope
	cancel context.CancelFunc
	memory decide.Memory
	// stopped and quotaRefused say how earlier writes have fared.
	stopped, quotaRefused bool
	// promoted means that the order follows a promotion, and running that a pod has been seen on a volume since.
	promoted, running bool

	epochs   *fencing.Watcher
	hooks    *primary.Hooks
	syncer   *primary.Syncer
	salvage  *primary.Salvage
	survey   *primary.Survey
	follower *standby.Follower
	restorer *standby.Restorer
	checker  *standby.Checker
	base     *promotion.Base
	rollback *promotion.RollbackCheck
	recipe   *recipe.Follower
	// workflow and restoreBegun belong to the job that restores the objects.
	workflow     recipe.Progress
	restoreBegun bool
	// cleanUp belongs to the two jobs of the user's turn, one after the other.
	cleanUp primary.CleanUp
	jobs    map[decide.Job]*job.Task
}

// orderID leaves out the generation, since an amended order goes on with its work.
type orderID struct {
	group    types.UID
	lineage  string
	epoch    dr.Epoch
	step     dr.Step
	deleting bool
}

// orders has the work for each group's current order.
type orders struct {
	// ctx ends with the process.
	ctx   context.Context
	site  *job.Site
	queue controller.Queue

	mutex   sync.Mutex
	byGroup map[client.ObjectKey]*orderWork
}

// of returns the work for the group's current order, and ends that of an earlier one.
func (o *orders) of(group *dr.VolumeReplicationGroup) *orderWork {
	key := client.ObjectKeyFromObject(group)
	id := orderID{group.UID, group.Spec.Order.Lineage, group.Spec.Order.Epoch, group.Spec.Order.Step, group.DeletionTimestamp != nil}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	var (
		hooks    *primary.Hooks
		memory   decide.Memory
		promoted bool
	)
	switch last := o.byGroup[key]; {
	case last == nil:
		hooks = primary.NewHooks(o.ctx, o.site, group)
	case last.id == id:
		return last
	default:
		last.cancel()
		if hooks = last.hooks; last.id.group == id.group && (id.step == dr.StepPromote || id.step == dr.StepStandby) {
			memory.Held = last.memory.Held
		}
		promoted = last.id.group == id.group && last.id.step == dr.StepPromote && id.step == dr.StepServe
	}
	if promoted || id.step == dr.StepPromote {
		o.site.Takeovers.Note(id.group, time.Now())
	}
	ctx, cancel := context.WithCancel(o.ctx)
	scope := job.NewScope(ctx, o.site, group, func(after time.Duration) { o.queue.AddAfter(reconcile.Request{NamespacedName: key}, after) })
	o.byGroup[key] = &orderWork{
		id: id, scope: scope, cancel: cancel, hooks: hooks, memory: memory, promoted: promoted, survey: primary.NewSurvey(scope), jobs: map[decide.Job]*job.Task{},
		epochs: &fencing.Watcher{Scope: scope}, syncer: primary.NewSyncer(scope, hooks), salvage: &primary.Salvage{Scope: scope},
		follower: &standby.Follower{Scope: scope}, restorer: standby.NewRestorer(scope), recipe: &recipe.Follower{Scope: scope},
		checker: &standby.Checker{Scope: scope, Live: o.site.Stopper.Live}, base: &promotion.Base{Scope: scope}, rollback: &promotion.RollbackCheck{Scope: scope},
	}
	return o.byGroup[key]
}

func (o *orders) forget(key client.ObjectKey) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if last := o.byGroup[key]; last != nil {
		last.cancel()
		delete(o.byGroup, key)
	}
}
