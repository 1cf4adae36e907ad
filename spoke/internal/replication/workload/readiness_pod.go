package workload

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
)

const (
	// minRun is how long a container without a probe must have run. The kubelet calls it ready from its start, even if it is about to crash.
	minRun = 10 * time.Second
	// stableRun is how long a container must have run for its exit not to be part of a crash loop. The kubelet resets its back-off then too.
	stableRun = 10 * time.Minute
	// setupGrace is how long a pod may lack a node, a Secret or quota. During a deployment those often come a moment after it.
	setupGrace = 30 * time.Second
	// startDeadline is how long a pod may take to become ready. It is a Deployment's default progress deadline.
	startDeadline = 10 * time.Minute
)

// problem is why one workload or pod is not ready. Its text holds no count or delay, so that the status stays the same while the cause does.
type problem struct {
	reason dr.Reason
	text   string
}

// severity puts a cause before its effects, such as a crashing pod before the Deployment that lacks it.
func (p problem) severity() int {
	return slices.Index([]dr.Reason{
		dr.ReasonStarting, dr.ReasonPending, dr.ReasonPodNotReady, dr.ReasonUnschedulable, dr.ReasonFailedCreate,
		dr.ReasonCreateContainerError, dr.ReasonImagePullBackOff, dr.ReasonCrashLoopBackOff,
	}, p.reason)
}

// timer compares times with now, and remembers the first that is still to come.
type timer struct{ now, next time.Time }

func (t *timer) reached(at time.Time) bool {
	if at.After(t.now) && (t.next.IsZero() || at.Before(t.next)) {
		t.next = at
	}
	return !at.After(t.now)
}

// pendingUntil is Pending before the deadline, and the given reason from then on.
func (t *timer) pendingUntil(deadline time.Time, reason dr.Reason) dr.Reason {
	if t.reached(deadline) {
		return reason
	}
	return dr.ReasonPending
}

// podProblem is the zero problem for a pod that is ready and has shown that it stays so.
func (s Objects) podProblem(pod *corev1.Pod, t *timer) problem {
	name, created := "Pod "+pod.Namespace+"/"+pod.Name, pod.CreationTimestamp.Time
	var found problem
	// An init container that has succeeded is done, however often it failed before.
	initialising := slices.DeleteFunc(slices.Clone(pod.Status.InitContainerStatuses), succeeded)
	for _, container := range slices.Concat(initialising, pod.Status.ContainerStatuses) {
		if p := containerProblem(container, created, t); p.severity() > found.severity() {
			found = problem{p.reason, fmt.Sprintf("%s to be ready (container %s %s)", name, container.Name, p.text)}
		}
	}
	scheduled, ready := podCondition(pod, corev1.PodScheduled), podCondition(pod, corev1.PodReady)
	switch unbound := s.unbound(pod); {
	case found != problem{}:
		return found
	case podexec.Ready(pod) && hasSettled(pod, t):
		return problem{}
	case podexec.Ready(pod):
		return problem{dr.ReasonStarting, fmt.Sprintf("%s to keep running for %v, since it has no readiness probe", name, minRun)}
	case len(unbound) > 0:
		return problem{t.pendingUntil(created.Add(startDeadline), dr.ReasonPodNotReady), name + " to be ready (" + slices.Min(unbound) + ")"}
	case scheduled.Status == corev1.ConditionFalse:
		return problem{t.pendingUntil(created.Add(setupGrace), dr.ReasonUnschedulable), name + " to get a node (" + cmp.Or(scheduled.Message, scheduled.Reason) + ")"}
	case pod.Status.Phase != corev1.PodRunning:
		return problem{t.pendingUntil(created.Add(startDeadline), dr.ReasonPodNotReady), name + " to be ready (it is Pending: see its Events)"}
	case wasReady(pod, ready) || t.reached(ready.LastTransitionTime.Add(startDeadline)):
		return problem{dr.ReasonPodNotReady, name + " to be ready (it runs, and is not ready: see its probes and its node)"}
	default:
		return problem{dr.ReasonStarting, name + " to be ready"}
	}
}

func containerProblem(container corev1.ContainerStatus, created time.Time, t *timer) problem {
	switch waiting := cmp.Or(container.State.Waiting, &corev1.ContainerStateWaiting{}); waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
		return problem{dr.ReasonImagePullBackOff, "is in ImagePullBackOff: check the name of image " + container.Image + ", and the pull secrets"}
	case "CreateContainerConfigError", "CreateContainerError":
		return problem{t.pendingUntil(created.Add(setupGrace), dr.ReasonCreateContainerError), "can't be created: " + waiting.Message}
	}
	exit := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
	if exit == nil || succeeded(container) && container.RestartCount == 0 {
		return problem{}
	}
	ran := exit.FinishedAt.Sub(exit.StartedAt.Time)
	// A container that could not be started has no start time.
	if exit.StartedAt.Unix() <= 0 {
		ran = 0
	}
	switch running := container.State.Running; {
	case ran >= stableRun:
		return problem{}
	// A restarted container must outlast its last run by a margin, or each restart would look like a recovery.
	case running != nil && t.reached(running.StartedAt.Add(max(minRun, 2*ran))):
		return problem{}
	default:
		return problem{dr.ReasonCrashLoopBackOff, fmt.Sprintf("is in CrashLoopBackOff, with exit code %d: see its logs", exit.ExitCode)}
	}
}

func succeeded(container corev1.ContainerStatus) bool {
	return container.State.Terminated != nil && container.State.Terminated.ExitCode == 0
}

// hasSettled reports whether each container has passed a probe, or has run for minRun.
func hasSettled(pod *corev1.Pod, t *timer) bool {
	return !slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		probed := slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
			return c.Name == status.Name && (c.ReadinessProbe != nil || c.StartupProbe != nil)
		})
		return !probed && status.State.Running != nil && !t.reached(status.State.Running.StartedAt.Add(minRun))
	})
}

// wasReady reports whether the pod ceased to be ready well after one of its containers had started.
func wasReady(pod *corev1.Pod, ready corev1.PodCondition) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.State.Running != nil && ready.LastTransitionTime.Sub(status.State.Running.StartedAt.Time) >= minRun
	})
}

func podCondition(pod *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return corev1.PodCondition{}
}
