package application

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/deploy"
)

const (
	// freshLease is a few times the second in which the hub manager renews its lease.
	freshLease = 3 * time.Second
	leasePoll  = 250 * time.Millisecond
)

// Manager is what the hub manager's lease shows. The zero value knows nothing.
type Manager struct {
	Namespace string
	// Found is false if there is no lease, or the user may not read it.
	Found, Stopped bool
	// LastSeen is when a stopped one last renewed its lease, by its own clock.
	LastSeen time.Time
	// Ahead is how far the clock of one that runs is ahead of this machine's, within a few seconds.
	Ahead time.Duration
}

// Stale warns that nobody keeps the hub's statuses up to date.
type Stale struct {
	Since   *metav1.Time `json:"since,omitempty"`
	Message string       `json:"message"`
	// Command shows why the hub manager does not run.
	Command string `json:"command"`
}

// Stale is nil unless the hub manager is known to have stopped.
func (m Manager) Stale() *Stale {
	if !m.Stopped {
		return nil
	}
	stale := &Stale{
		Message: "The hub manager is not running, so all that the hub says is stale: a site may have failed unnoticed, and no action starts.",
		Command: fmt.Sprintf("kubectl -n %s describe deployment %s", m.Namespace, deploy.Hub),
	}
	if !m.LastSeen.IsZero() {
		stale.Since = &metav1.Time{Time: m.LastSeen}
	}
	return stale
}

// ReadManager looks for the hub manager of a namespace. It takes one request while that runs, and some seconds if it has stopped.
func ReadManager(ctx context.Context, hub client.Reader, namespace string) (Manager, error) {
	return ObserveManager(ctx, namespace, func(ctx context.Context) (*coordinationv1.Lease, error) {
		lease := &coordinationv1.Lease{}
		return lease, hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: deploy.Hub}, lease)
	})
}

// ObserveManager is ReadManager with any way to get the lease. It watches a lease that does not look fresh for a change, so that
// a wrong clock raises no alarm. It watches until the lease has run out and a standby replica could have taken it.
func ObserveManager(ctx context.Context, namespace string, get func(context.Context) (*coordinationv1.Lease, error)) (Manager, error) {
	manager := Manager{Namespace: namespace}
	lease, err := get(ctx)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return manager, nil
	} else if err != nil {
		return manager, err
	}
	renewed := func() time.Time { return ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).Time }
	first, length := renewed(), time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second
	age, held := time.Since(first), ptr.Deref(lease.Spec.HolderIdentity, "") != ""
	deadline := time.Now().Add(freshLease + max(0, length-max(0, age)))
	for manager.Found = true; (!held || age.Abs() > freshLease) && renewed().Equal(first); {
		if time.Now().After(deadline) {
			manager.Stopped, manager.LastSeen = true, first
			return manager, nil
		}
		select {
		case <-ctx.Done():
			return manager, ctx.Err()
		case <-time.After(leasePoll):
		}
		if lease, err = get(ctx); err != nil {
			return manager, client.IgnoreNotFound(err)
		}
	}
	manager.Ahead = time.Until(renewed())
	return manager, nil
}
