package workload

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

const (
	// RestorePrefix begins the ID of a copy that a restore suspends, which no lineage does.
	RestorePrefix = "restore-"

	suspendPoll = 500 * time.Millisecond
)

// SuspendedByRestore reports whether a restore has stopped workloads in the namespace.
func SuspendedByRestore(namespace metav1.Object) bool {
	for key := range namespace.GetAnnotations() {
		if strings.HasPrefix(key, statePrefix+RestorePrefix) {
			return true
		}
	}
	return false
}

// Suspend stops whatever mounts the copy's PVCs, and returns once no pod has one and none can get one. It is
// for a task, which has no reconcile to take a stop further. Readmit and Resume undo it, also after an error.
func (s Stopper) Suspend(ctx context.Context, c Copy, waiting func(pods []string)) error {
	if err := s.note(ctx, c, Stopped); err != nil {
		return err
	}
	// The policy must be in effect even if nothing runs, or a pod could start and write unnoticed.
	err := s.storePolicy(ctx, c, Running{}, true)
	if err == nil {
		err = s.awaitPolicy(ctx, c, true)
	}
	if err != nil {
		return fmt.Errorf("keeping pods from the PVCs, with ValidatingAdmissionPolicy %s: %w", policyName(c), err)
	}
	var obstacle error
	err = wait.PollUntilContextCancel(ctx, suspendPoll, true, func(ctx context.Context) (bool, error) {
		running, err := s.Find(ctx, c)
		if err == nil {
			err = s.Stop(ctx, c, running, true)
		}
		if pods := running.PodNames(); err == nil && len(pods) > 0 {
			waiting(pods)
			err = fmt.Errorf("pod %s has not stopped: check its node and its finalizers", strings.Join(pods, ", "))
		}
		if ctx.Err() == nil {
			obstacle = err
		}
		return err == nil, nil
	})
	if err != nil {
		return errors.Join(obstacle, err)
	}
	return nil
}

// Readmit lets pods have the PVCs of a suspended copy again, but leaves its workloads stopped.
func (s Stopper) Readmit(ctx context.Context, c Copy) error {
	namespaces, err := ReadNamespaces(ctx, s.Live, c.ID, c.Namespaces)
	if err != nil {
		return err
	}
	// A workload that a GitOps tool has scaled up meanwhile backs off after its refused pods. Stopping it
	// again has Resume wake its controller. If that fails, the workload only starts later.
	if running, err := s.Find(ctx, c); err == nil && namespaces.Any(Stopped) && len(running.pods) == 0 {
		_ = s.Stop(ctx, c, running, true)
	}
	if err := s.note(ctx, c, Unmanaged); err != nil {
		return err
	}
	return s.AdmitPods(ctx, c)
}

// RefusedByStop reports whether the error is the answer of a stopped copy's admission policy.
func RefusedByStop(err error) bool {
	return apierrors.IsInvalid(err) && strings.Contains(err.Error(), refusal)
}

// StillStopped names the workloads that have the notes of the copy's stop, as in "Deployment shop/web". It leaves out those that a controller makes.
func (s Stopper) StillStopped(ctx context.Context, c Copy) (names []string, _ error) {
	for _, namespace := range c.Namespaces {
		all, err := s.workloads(ctx, namespace)
		if err != nil {
			return nil, err
		}
		for _, w := range all {
			if w.GetAnnotations()[byAnnotation] == c.ID && metav1.GetControllerOf(w) == nil {
				names = append(names, w.kind.Kind+" "+namespace+"/"+w.GetName())
			}
		}
	}
	return names, nil
}

func (s Stopper) note(ctx context.Context, c Copy, state State) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		namespaces, err := ReadNamespaces(ctx, s.Live, c.ID, c.Namespaces)
		if err != nil {
			return err
		}
		return namespaces.Set(ctx, s.Client, state)
	})
}

// OtherCopy returns the ID of another copy whose objects Lifeboat captures or has stopped in one of the namespaces, and that namespace.
func (n Namespaces) OtherCopy() (id, namespace string) {
	for _, active := range n.Active {
		for key, state := range active.Annotations {
			if id, isState := strings.CutPrefix(key, statePrefix); isState && key != n.Annotation && State(state) != Dormant {
				return id, active.Name
			}
		}
	}
	return "", ""
}

// BarePods names the pods that no controller would start again.
func (s Running) BarePods() (names []string) {
	for _, p := range s.pods {
		if metav1.GetControllerOf(p) == nil && p.DeletionTimestamp == nil {
			names = append(names, p.Name)
		}
	}
	return names
}

// Controllers names what a stop would scale down or keep from making pods, as in "Deployment web".
func (s Running) Controllers() (names []string) {
	for _, w := range s.workloads {
		if !w.scaledByDeployment() && !w.finished() {
			names = append(names, w.kind.Kind+" "+w.GetName())
		}
	}
	for _, p := range s.pods {
		if owner := metav1.GetControllerOf(p); owner != nil && !builtIn(*owner) {
			names = append(names, "pod "+p.Name)
		}
	}
	return names
}
