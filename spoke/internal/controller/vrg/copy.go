package vrg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// Deletions are watched by listing, since the kinds can be any.
const (
	removalLook     = 200 * time.Millisecond
	removalPatience = 30 * time.Second
)

// stagehand has the jobs that start and remove this cluster's copy of the application.
type stagehand struct {
	restore, resume, remove, survey, verify, vet job[struct{}]
}

func newStagehand(scope *scope) stagehand {
	idle := job[struct{}]{scope: scope}
	return stagehand{restore: idle, resume: idle, remove: idle, survey: idle, verify: idle, vet: idle}
}

// errand runs a job to its end, and says until then what is awaited.
func errand(j *job[struct{}], reason dr.Reason, doing string, do func(context.Context) error) findings {
	switch state := j.poll(func(ctx context.Context) (struct{}, error) { return struct{}{}, do(ctx) }); {
	case state.done:
		return findings{}
	case state.err != nil:
		return findings{lack: &lack{reason: dr.ReasonObjectsFailed, message: doing + ": " + state.err.Error(), blocked: true}, recheck: state.retryIn}
	default:
		return findings{lack: &lack{reason: reason, message: doing}}
	}
}

func (p pass) copyOf(set volume.Set) workload.Copy {
	group := p.group
	c := workload.Copy{ID: group.Spec.Order.Lineage, Namespaces: group.Namespaces(), Claims: sets.New[types.NamespacedName]()}
	if protection := group.Spec.KubeObjectProtection; protection != nil {
		selector, err := metav1.LabelSelectorAsSelector(cmp.Or(protection.KubeObjectSelector, &metav1.LabelSelector{}))
		if c.Selector = selector; err != nil {
			c.Selector = labels.Nothing() // The hub sends no such order.
		}
	}
	for _, name := range group.Spec.S3Profiles {
		if found, err := p.stores.Get(name); err == nil {
			c.Keys = append(c.Keys, found.DeriveKey(group.Namespace, workload.KeyPurpose))
		}
	}
	for _, v := range set.Volumes {
		if v.Protected() {
			c.Claims.Insert(v.Key())
		}
	}
	return c
}

// start brings the live primary's objects into service: it restores them after a promotion, and undoes a stop.
func (p pass) start(ctx context.Context) (findings, error) {
	group, hand, marks := p.group.DeepCopy(), &p.memory.stagehand, p.marks
	inService := copyServing
	if group.Spec.KubeObjectProtection == nil {
		inService = copyUnmarked
	} else if len(marks.missing) > 0 {
		return findings{lack: &lack{reason: dr.ReasonNamespaceNotFound, blocked: true, message: fmt.Sprintf(
			"namespace %s does not exist here, so the last point stays as it is: fail over to get it back, or deploy the application", marks.missing[0])}}, nil
	}
	if inService == copyServing && marks.any(copyUnmarked) && !marks.any(copyDormant) {
		if found := p.vetUnmarked(group); !found.settled() {
			return found, nil
		}
	}
	if marks.any(copyDormant, copyRetiring, copyRestoring) {
		if err := marks.set(ctx, p.client, copyRestoring); err != nil {
			return findings{}, err
		}
		again := hand.restore.state.err != nil
		found := errand(&hand.restore, dr.ReasonRestoring, "restoring the application's objects", func(ctx context.Context) error {
			return hand.restore.scope.restoreObjects(ctx, group, again)
		})
		if !found.settled() {
			if found.lack.blocked {
				found.lack.message += fmt.Sprintf(". No new point is made meanwhile. To go on without them, annotate each namespace with %s=%s",
					marks.key, copyStopped)
			}
			return found, nil
		}
		if err := marks.set(ctx, p.client, copyStopped); err != nil {
			return findings{}, err
		}
	}
	if marks.any(copyStopped) {
		c := p.copyOf(volume.Set{})
		found := errand(&hand.resume, dr.ReasonRestoring, "starting the application", func(ctx context.Context) error { return p.stopper.Resume(ctx, c) })
		if !found.settled() {
			return found, nil
		}
	}
	hand.vet = job[struct{}]{scope: hand.vet.scope} // Its answer held for these namespaces alone.
	return findings{}, marks.set(ctx, p.client, inService)
}

// vetUnmarked takes up a namespace only before the first point. After that it was deleted
// and made anew, and a point of it would push out those that hold the application.
func (p pass) vetUnmarked(group *dr.VolumeReplicationGroup) findings {
	scope, live := p.memory.scope, group.Spec.Order.Live
	remade := fmt.Errorf("it was made anew since the last recovery point, which stays as it is: fail over to get it back, "+
		"or annotate each namespace with %s=%s to protect what it holds now", p.marks.key, copyServing)
	return errand(&p.memory.stagehand.vet, dr.ReasonWaitingForSync, "taking up the application's namespace", func(ctx context.Context) error {
		if live.BasePoint != "" || group.Status.LastGroupSync != nil {
			return remade
		}
		var failures []error
		for _, name := range group.Spec.S3Profiles {
			var ids []dr.PointID
			if err := scope.withStore(ctx, name, func(ctx context.Context, in objectstore.Store) (err error) {
				ids, err = shelfOf(group).List(ctx, in, live.Epoch)
				return err
			}); err != nil {
				failures = append(failures, err)
			} else if len(ids) > 0 {
				return remade
			}
		}
		if len(failures) == len(group.Spec.S3Profiles) {
			return errors.Join(failures...)
		}
		return nil
	})
}

// stop notes that the copy is stopped before it stops anything.
func (p pass) stop(ctx context.Context, set volume.Set, state copyState) (findings, error) {
	if err := p.marks.set(ctx, p.client, state); err != nil {
		return findings{}, err
	}
	left, err := p.stopper.Stop(ctx, p.copyOf(set))
	if len(left) > 0 {
		return findings{lack: &lack{reason: dr.ReasonWaitingForPods, message: "waiting for pod " + strings.Join(left[:min(len(left), 5)], ", ") + " to stop"}}, err
	}
	return findings{}, err
}

// remove deletes a copy that a point holds, so that nothing of it can come back to life.
func (p pass) remove(ctx context.Context) (findings, error) {
	group, hand, marks := p.group, &p.memory.stagehand, p.marks
	if err := marks.set(ctx, p.client, copyRetiring); err != nil {
		return findings{}, err
	}
	c, selection := p.copyOf(volume.Set{}), selectionOf(group)
	selection.Skip = func(item resources.Item) bool { return !workload.Removable(item) }
	found := errand(&hand.remove, dr.ReasonCleaningUp, "removing the old copy's objects", func(ctx context.Context) error {
		doomed, err := p.engine.List(ctx, selection)
		if err == nil {
			err = p.stopper.Remove(ctx, c, doomed)
		}
		if err == nil {
			err = p.awaitGone(ctx, selection, doomed)
		}
		if err != nil {
			return err
		}
		return p.stopper.OpenGate(ctx, c)
	})
	if !found.settled() {
		return found, nil
	}
	return found, marks.set(ctx, p.client, copyDormant)
}

// awaitGone does not wait for what the cluster makes anew by itself.
func (p pass) awaitGone(ctx context.Context, selection resources.Selection, doomed []resources.Item) error {
	uids := sets.New[types.UID]()
	for _, object := range doomed {
		uids.Insert(object.UID)
	}
	var lingering error
	err := wait.PollUntilContextTimeout(ctx, removalLook, removalPatience, true, func(ctx context.Context) (bool, error) {
		left, err := p.engine.List(ctx, selection)
		at := slices.IndexFunc(left, func(object resources.Item) bool { return uids.Has(object.UID) })
		if at >= 0 {
			lingering = fmt.Errorf("%s is still there: see its finalizers", left[at].Ref)
		}
		return at < 0, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return cmp.Or(lingering, err)
	}
	return err
}

// releaseCopy leaves a primary's copy running, and takes Lifeboat's notes away.
func (p pass) releaseCopy(ctx context.Context) error {
	group, marks := p.group, p.marks
	var err error
	if c := p.copyOf(volume.Set{}); marks.any(copyStopped) && group.Spec.ReplicationState == dr.Primary && superseded(group) == nil {
		err = p.stopper.Resume(ctx, c)
	} else if marks.any(copyStopped, copyRetiring) {
		err = p.stopper.OpenGate(ctx, c)
	}
	if err != nil {
		return err
	}
	return marks.set(ctx, p.client, copyUnmarked)
}
