package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// tidyTimeout bounds what is done even though the caller's context has ended.
const tidyTimeout = time.Minute

var errRefused = errors.New("it was refused")

// run takes the job through one pod, with the first identity that is admitted. It
// returns nil only if settle was given an outcome for every store.
func (r *Runner) run(ctx context.Context, p plan, settle func(broker.Outcome)) error {
	release, err := r.slots.take(ctx, p.Job)
	if err != nil {
		return err
	}
	defer release()
	choices, err := r.prepare(ctx, &p)
	if err != nil {
		return err
	}
	var firstRefusal error
	for _, p.as = range choices {
		if err = r.runWhereThereIsRoom(ctx, p, settle); !errors.Is(err, errRefused) {
			return err
		}
		firstRefusal = cmp.Or(firstRefusal, err)
	}
	return firstRefusal
}

// runWhereThereIsRoom runs the pod beside its claim if it can, and else in the agent's namespace.
// An admission policy's refusal stands, since an administrator has meant it.
func (r *Runner) runWhereThereIsRoom(ctx context.Context, p plan, settle func(broker.Outcome)) error {
	var inPlace error
	if p.host = p.claim.Namespace; p.host != r.options.Namespace && !p.as.OutOfRange && !r.cannotPull(p.Namespace) {
		inPlace = r.runPod(ctx, p, settle)
		if errors.Is(inPlace, ErrLingering) || !errors.Is(inPlace, errNoImage) && (!errors.Is(inPlace, errRefused) || !NoRoom(inPlace)) {
			return inPlace
		}
	}
	p.host = r.options.Namespace
	err := r.runPod(ctx, p, settle)
	if err == nil && errors.Is(inPlace, errNoImage) {
		r.unpullable.Set(p.Namespace, struct{}{}, pullMemory)
	}
	if inPlace != nil && errors.Is(err, errRefused) {
		return fmt.Errorf("%w; and before that, %s", err, inPlace.Error())
	}
	return err
}

// runPod takes one pod from its creation to the end of its process.
func (r *Runner) runPod(ctx context.Context, p plan, settle func(broker.Outcome)) (err error) {
	c := r.calls.begin(p.Namespace, p.Owner)
	defer r.calls.end(c)
	if p.pullSecrets, err = r.pullSecrets(ctx, p); err != nil {
		return err
	}
	if p.mounted = p.claim.Name; p.aliased() {
		if err := r.bindWithoutPod(ctx, p); err != nil {
			return err
		}
		if p.mounted, err = r.alias(ctx, c, p.claim); err != nil {
			return err
		}
	}
	if apply := p.task.Apply; apply != nil && p.as.Assigned {
		p.task.Apply = new(*apply)
		p.task.Apply.Reown = snapshot.Owner{UID: uint32(p.as.User), GID: uint32(p.as.VolumeGroup())}
	}

	granted, revoke := context.WithCancel(ctx)
	defer revoke()
	grant := r.gate.Grant(granted, p.repoNamespace, p.task)
	pod := p.pod(c, r.options)
	if err := r.client.Create(ctx, pod); err != nil {
		return refused(ctx, c, p.host, err)
	}
	if err = r.handTicket(ctx, c, pod, grant.Ticket); err == nil {
		err = r.follow(ctx, p, pod, grant, func(outcome broker.Outcome) {
			if outcome.Fault == "" && p.aliased() {
				if err := r.checkAliased(ctx, p.claim); err != nil {
					outcome = broker.Outcome{Store: outcome.Store, Fault: broker.FaultOther, Message: err.Error()}
				}
			}
			settle(outcome)
		})
	}
	revoke()
	return errors.Join(err, r.stop(ctx, pod))
}

// prepare checks that a pod can serve, learns where and as whom it may run, and clears a writer's way.
func (r *Runner) prepare(ctx context.Context, p *plan) ([]identity.Choice, error) {
	switch {
	case r.options.Image == "":
		return nil, fmt.Errorf("%w: start the agent with --mover-image", ErrCannotStart)
	case r.options.GateURL == "":
		return nil, fmt.Errorf("%w: the agent does not know its own address: give it $POD_IP or --gate-url", ErrCannotStart)
	}
	p.claim = &corev1.PersistentVolumeClaim{}
	if err := r.get(ctx, p.claimKey(), p.claim); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCannotStart, err)
	}
	if ptr.Deref(p.claim.Spec.VolumeMode, "") == corev1.PersistentVolumeBlock {
		return nil, fmt.Errorf("%w: PVC %s has volumeMode Block, and the mover copies files: use storage that mirrors itself", ErrCannotStart, p.Claim.Name)
	}
	var namespace corev1.Namespace
	if err := errors.Join(r.get(ctx, client.ObjectKey{Name: p.Namespace}, &namespace), r.place(ctx, p)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCannotStart, err)
	}
	choices := p.RunAs.Choices(namespace.ObjectMeta, p.owner)
	if !p.writes() {
		return choices, nil
	}
	return choices, r.clearClaim(ctx, p.Namespace, p.Claim)
}

// get reads the cache, and the API server for what is too new to be there.
func (r *Runner) get(ctx context.Context, key client.ObjectKey, object client.Object) error {
	if r.client.Get(ctx, key, object) == nil {
		return nil
	}
	return r.live.Get(ctx, key, object)
}

// handTicket makes the Secret after the pod and as its dependent. So no crash can
// leave one behind, and the agent needs no right to read or delete Secrets.
func (r *Runner) handTicket(ctx context.Context, c call, pod *corev1.Pod, ticket broker.Ticket) error {
	text, err := json.Marshal(ticket)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: c.meta(pod.Namespace, c.secretName()), Immutable: new(true), Data: map[string][]byte{ticketKey: text}}
	secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}
	return refused(ctx, c, pod.Namespace, r.client.Create(ctx, secret))
}

// refused words the failure of a creation, if any, without the name that differs on each attempt.
func refused(ctx context.Context, c call, namespace string, err error) error {
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	text := strings.ReplaceAll(err.Error(), c.id, "*")
	// Admission webhooks choose their own code. A namespace lacks its service account only while it is new.
	denied := apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	if !denied || strings.Contains(text, "error looking up service account") {
		return fmt.Errorf("%w: %s", ErrCannotStart, text)
	}
	return fmt.Errorf("%w: %w by namespace %s: %s: let its quotas and admission policies admit movers", ErrCannotStart, errRefused, namespace, text)
}

// follow passes on what the pod reports, until every store is settled or the pod has failed.
func (r *Runner) follow(ctx context.Context, p plan, pod *corev1.Pod, grant *broker.Grant, settle func(broker.Outcome)) error {
	rung, leave := r.bell.listen(p.Namespace)
	defer leave()
	deadlines := time.NewTicker(min(recheck, r.options.StartTimeout))
	defer deadlines.Stop()
	seen := sighting{pod: pod, created: time.Now()}
	var failure error
	for left := len(p.task.Targets); left > 0; {
		// A pod reports before it ends, so outcomes go before its failure.
		if failure != nil && len(grant.Outcomes()) == 0 {
			return failure
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case outcome := <-grant.Outcomes():
			if len(grant.Progress()) > 0 {
				p.report(<-grant.Progress())
			}
			settle(outcome)
			left--
			continue
		case progress := <-grant.Progress():
			p.report(progress)
			continue
		case <-rung:
		case <-deadlines.C:
		}
		// A mover rides out an API server that is away.
		if current, err := r.current(ctx, pod); err == nil {
			seen = seen.next(current, grant.Heard(), time.Now())
			if failure = seen.judge(r.options); failure == nil && !seen.started() {
				failure = r.checkClaimStays(ctx, p)
			}
		}
	}
	return nil
}

// checkClaimStays ends the wait for a pod that Kubernetes will never start.
func (r *Runner) checkClaimStays(ctx context.Context, p plan) error {
	var claim corev1.PersistentVolumeClaim
	if err := r.get(ctx, p.claimKey(), &claim); apierrors.IsNotFound(err) || claim.DeletionTimestamp != nil {
		return claimDeleted(p.claimKey().Name)
	}
	return nil
}

func claimDeleted(name string) error {
	return fmt.Errorf("%w: PVC %s was deleted, as when its application moves away: try again where it is", ErrCannotStart, name)
}

// current returns the pod as it is now, or nil if it is gone.
func (r *Runner) current(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	for _, reader := range []client.Reader{r.client, r.live} {
		found := &corev1.Pod{}
		if err := reader.Get(ctx, client.ObjectKeyFromObject(pod), found); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if found.UID == pod.UID {
			return found, nil
		}
	}
	return nil, nil
}

// stop deletes a pod and waits for the end of its process.
func (r *Runner) stop(ctx context.Context, pod *corev1.Pod) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	deleted := false
	err := r.bell.await(ctx, moverlabels.NamespaceOf(pod), func() (bool, error) {
		deleted = deleted || r.remove(ctx, pod) == nil
		current, err := r.current(ctx, pod)
		return err == nil && (current == nil || ended(current)), nil
	})
	if err != nil {
		return fmt.Errorf("%w: pod %s was deleted and has not ended: check its node", ErrLingering, pod.Name)
	}
	return nil
}
