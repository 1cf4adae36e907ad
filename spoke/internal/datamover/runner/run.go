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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// cleanupTimeout bounds the cleanup that goes on after the caller's context has ended.
const cleanupTimeout = time.Minute

var errRefused = errors.New("it was refused")

// run runs the job's pod as the first identity that admission accepts. It returns nil only if onOutcome was called for every store.
func (r *Runner) run(ctx context.Context, p plan, onOutcome func(broker.Outcome)) error {
	release, err := r.slots.take(ctx, p.Purpose)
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
		if err = r.runInEitherNamespace(ctx, p, onOutcome); !errors.Is(err, errRefused) {
			return err
		}
		firstRefusal = cmp.Or(firstRefusal, err)
	}
	return firstRefusal
}

// runInEitherNamespace runs the pod in its PVC's namespace, or in the agent's if a quota or a missing pull secret prevents
// that. It does not work around an admission policy, which an administrator has set on purpose.
func (r *Runner) runInEitherNamespace(ctx context.Context, p plan, onOutcome func(broker.Outcome)) error {
	var inPlace error
	if p.host = p.claim.Namespace; p.host != r.options.Namespace && !p.Held && !p.as.OutOfRange && !r.cannotPull(p.Namespace) {
		inPlace = r.runPod(ctx, p, onOutcome)
		if errors.Is(inPlace, ErrLingering) || !errors.Is(inPlace, errNoImage) && (!errors.Is(inPlace, errRefused) || !NoRoom(inPlace)) {
			return inPlace
		}
	}
	p.host = r.options.Namespace
	err := r.runPod(ctx, p, onOutcome)
	if err == nil && errors.Is(inPlace, errNoImage) {
		r.unpullable.Set(p.Namespace, struct{}{}, unpullableTTL)
	}
	if inPlace != nil && errors.Is(err, errRefused) {
		return fmt.Errorf("%w; and before that, %s", err, inPlace.Error())
	}
	return err
}

// runPod takes one pod from its creation to the end of its process.
func (r *Runner) runPod(ctx context.Context, p plan, onOutcome func(broker.Outcome)) (err error) {
	c := r.operations.begin(p.Namespace, p.Owner)
	defer r.operations.end(c)
	if p.pullSecrets, err = r.pullSecrets(ctx, p); err != nil {
		return err
	}
	if p.mounted = p.claim.Name; p.aliased() {
		if !p.Held {
			if err := r.bindWithoutPod(ctx, p); err != nil {
				return err
			}
		}
		if p.mounted, err = r.alias(ctx, c, p.claim); err != nil {
			return err
		}
	}
	if restore := p.task.Restore; restore != nil && p.as.Assigned {
		p.task.Restore = new(*restore)
		p.task.Restore.Reown = snapshot.Owner{UID: uint32(p.as.User), GID: uint32(p.as.VolumeGroup())}
	}

	sessionCtx, revoke := context.WithCancel(ctx)
	defer revoke()
	p.task.Limited = p.Purpose.limited()
	session := r.broker.OpenSession(sessionCtx, p.repoNamespace, p.task)
	pod := p.pod(c, r.options)
	if err := r.client.Create(ctx, pod); err != nil {
		return createError(ctx, c, p.host, err)
	}
	p.logMover(ctx, pod, "created in namespace "+p.host)
	if err = r.createTokenSecret(ctx, c, pod, session.Token); err == nil {
		err = r.follow(ctx, p, pod, session, func(outcome broker.Outcome) {
			if outcome.Fault == "" && p.aliased() {
				if err := r.checkAliased(ctx, p.claim); err != nil {
					outcome = broker.Outcome{Store: outcome.Store, Fault: broker.FaultOther, Message: err.Error()}
				}
			}
			p.logOutcome(ctx, pod, outcome)
			onOutcome(outcome)
		})
	}
	if err != nil {
		p.logMover(ctx, pod, "failed: "+err.Error())
	}
	revoke()
	return errors.Join(err, r.stop(ctx, pod))
}

// prepare checks that a pod can do the job, works out where and as whom it may run, and before a restore stops the PVC's other movers.
func (r *Runner) prepare(ctx context.Context, p *plan) ([]identity.Choice, error) {
	switch {
	case r.options.Image == "":
		return nil, fmt.Errorf("%w: start the agent with --mover-image", ErrCannotStart)
	case r.options.BrokerURL == "":
		return nil, fmt.Errorf("%w: the agent does not know its own address: give it $POD_IP or --gate-url", ErrCannotStart)
	}
	p.claim = &corev1.PersistentVolumeClaim{}
	if err := r.get(ctx, p.claimKey(), p.claim); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCannotStart, err)
	}
	var namespace corev1.Namespace
	if err := errors.Join(r.get(ctx, client.ObjectKey{Name: p.Namespace}, &namespace), r.place(ctx, p)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCannotStart, err)
	}
	choices := p.RunAs.Choices(namespace.ObjectMeta, p.owner)
	if p.device = pvc.Block(p.claim); p.device {
		choices = p.RunAs.DeviceChoices(namespace.ObjectMeta)
	}
	if !p.writes() {
		return choices, nil
	}
	return choices, r.stopMoversOf(ctx, p.Namespace, p.Claim)
}

// get reads the cache, and the API server for what is too new to be there.
func (r *Runner) get(ctx context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if r.client.Get(ctx, key, object) == nil {
		return nil
	}
	return r.live.Get(ctx, key, object)
}

// createTokenSecret creates the Secret after the pod, with the pod as its owner. That way a crash
// cannot leak it, and the agent needs no permission to read or delete Secrets.
func (r *Runner) createTokenSecret(ctx context.Context, c operation, pod *corev1.Pod, token broker.Token) error {
	text, err := json.Marshal(token)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: c.meta(pod.Namespace, c.secretName()), Immutable: new(true), Data: map[string][]byte{tokenKey: text}}
	secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}
	return createError(ctx, c, pod.Namespace, r.client.Create(ctx, secret))
}

// createError explains a failed creation. It masks the operation's ID, so that the message is the same on each attempt.
func createError(ctx context.Context, c operation, namespace string, err error) error {
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	text := strings.ReplaceAll(err.Error(), c.id, "*")
	// Admission webhooks choose their own status code. A missing service account is transient: the namespace is new.
	denied := apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	if !denied || strings.Contains(text, "error looking up service account") {
		return fmt.Errorf("%w: %s", ErrCannotStart, text)
	}
	return fmt.Errorf("%w: %w by namespace %s: %s: let its quotas and admission policies admit movers", ErrCannotStart, errRefused, namespace, text)
}

// follow passes on what the pod reports, until every store has an outcome or the pod has failed.
func (r *Runner) follow(ctx context.Context, p plan, pod *corev1.Pod, session *broker.Session, onOutcome func(broker.Outcome)) error {
	changed, unsubscribe := r.notifier.subscribe(p.Namespace)
	defer unsubscribe()
	deadlines := time.NewTicker(min(recheck, r.options.StartTimeout))
	defer deadlines.Stop()
	seen := podObservation{pod: pod, created: time.Now()}
	var failure error
	for left := len(p.task.Targets); left > 0; {
		// A pod reports before it exits, so deliver its pending outcomes before its failure.
		if failure != nil && len(session.Outcomes()) == 0 {
			return failure
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case outcome := <-session.Outcomes():
			if len(session.Progress()) > 0 {
				p.report(<-session.Progress())
			}
			onOutcome(outcome)
			left--
			continue
		case progress := <-session.Progress():
			p.report(progress)
			continue
		case <-changed:
		case <-deadlines.C:
		}
		// Ignore read errors: a mover keeps working while the API server is down.
		if current, err := r.current(ctx, pod); err == nil {
			seen = seen.next(current, session.LastSeen(), time.Now())
			if failure = seen.failure(r.options); failure == nil && !seen.started() {
				failure = r.checkClaimStays(ctx, p)
			}
		}
	}
	return nil
}

// checkClaimStays fails if the PVC is being deleted, because Kubernetes then never starts the pod.
func (r *Runner) checkClaimStays(ctx context.Context, p plan) error {
	var claim corev1.PersistentVolumeClaim
	if err := r.get(ctx, p.claimKey(), &claim); apierrors.IsNotFound(err) || claim.DeletionTimestamp != nil && !p.Held {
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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	deleted := false
	err := r.notifier.await(ctx, moverlabels.NamespaceOf(pod), func() (bool, error) {
		deleted = deleted || r.remove(ctx, pod) == nil
		current, err := r.current(ctx, pod)
		return err == nil && (current == nil || ended(current)), nil
	})
	if err != nil {
		return fmt.Errorf("%w: pod %s was deleted and has not ended: check its node", ErrLingering, pod.Name)
	}
	return nil
}
