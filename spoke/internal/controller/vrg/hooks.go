package vrg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/hook"
)

// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=volumereplicationgroups/status,verbs=patch

var errHook = errors.New("a hook failed")

// quiescer runs one group's hooks. It outlasts orders, so that one session has ended before the next begins.
type quiescer struct {
	turn   sync.Mutex
	runner hook.Runner
	client client.Client
	group  client.ObjectKey
}

// newQuiescer first runs what an earlier process left owing.
func newQuiescer(ctx context.Context, runner hook.Runner, c client.Client, group *dr.VolumeReplicationGroup) *quiescer {
	q := &quiescer{runner: runner, client: c, group: client.ObjectKeyFromObject(group)}
	if owed := group.Status.DeepCopy().OwedHooks; len(owed) > 0 {
		q.turn.Lock()
		go func() {
			defer q.turn.Unlock()
			if err := errors.Join(runner.Session(q.note, owed).Post(ctx)...); err != nil {
				log.FromContext(ctx).Error(err, "Running the post hooks of a capture that was cut short", "group", q.group)
			}
		}()
	}
	return q
}

func (q *quiescer) note(ctx context.Context, owed []lifeboatv1.OwedHook) error {
	encoded, err := json.Marshal(owed)
	if err != nil {
		return err
	}
	group := &dr.VolumeReplicationGroup{}
	group.Namespace, group.Name = q.group.Namespace, q.group.Name
	return q.client.Status().Patch(ctx, group, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"owedHooks":%s}}`, encoded)))
}

// quiesce runs the pre hooks. Whatever it returns, call resume, which runs the post hooks once.
func (q *quiescer) quiesce(ctx context.Context, namespaces []string, hooks []lifeboatv1.Hook) (resume func() error, _ error) {
	if len(hooks) == 0 {
		return func() error { return nil }, nil
	}
	q.turn.Lock()
	session := q.runner.Session(q.note, nil)
	calls, _, err := q.runner.Find(ctx, namespaces, hooks)
	if err == nil {
		err = session.Pre(ctx, calls)
	}
	return sync.OnceValue(func() error {
		defer q.turn.Unlock()
		return hookFailure(errors.Join(session.Post(ctx)...))
	}), hookFailure(err)
}

func hookFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errHook, err)
}
