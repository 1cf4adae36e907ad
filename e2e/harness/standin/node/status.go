package node

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const killedExitCode = 137

// adoptedStatus is the status of a pod that has no processes: a new one, or one whose site was killed.
func adoptedStatus(pod *corev1.Pod, now metav1.Time) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	status.HostIP, status.PodIP = loopback, loopback
	if status.StartTime == nil {
		status.StartTime = &now
	}
	adopt := func(specs []corev1.Container, statuses []corev1.ContainerStatus) []corev1.ContainerStatus {
		for _, spec := range specs[min(len(statuses), len(specs)):] {
			fresh := corev1.ContainerStatus{Name: spec.Name, Image: spec.Image}
			setWaiting(&fresh, "ContainerCreating", "")
			statuses = append(statuses, fresh)
		}
		for i, s := range statuses {
			if s.State.Running != nil {
				setTerminated(&statuses[i], &corev1.ContainerStateTerminated{
					ExitCode: killedExitCode, Reason: "Unknown", StartedAt: s.State.Running.StartedAt, FinishedAt: now,
				})
			}
		}
		return statuses
	}
	status.InitContainerStatuses = adopt(pod.Spec.InitContainers, status.InitContainerStatuses)
	status.ContainerStatuses = adopt(pod.Spec.Containers, status.ContainerStatuses)
	return status
}

func findStatus(status *corev1.PodStatus, name string) *corev1.ContainerStatus {
	for _, statuses := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		if i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == name }); i >= 0 {
			return &statuses[i]
		}
	}
	return nil
}

func setState(s *corev1.ContainerStatus, state corev1.ContainerState) {
	if s.State.Terminated != nil {
		s.LastTerminationState = s.State
	}
	s.State, s.Ready, s.Started = state, state.Running != nil, new(state.Running != nil)
}

func setWaiting(s *corev1.ContainerStatus, reason, message string) {
	setState(s, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
}

func setRunning(s *corev1.ContainerStatus, since metav1.Time) {
	setState(s, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: since}})
	if s.LastTerminationState.Terminated != nil {
		s.RestartCount++
	}
}

func setTerminated(s *corev1.ContainerStatus, end *corev1.ContainerStateTerminated) {
	setState(s, corev1.ContainerState{Terminated: end})
}

func restarts(policy corev1.RestartPolicy, end *corev1.ContainerStateTerminated) bool {
	return policy == corev1.RestartPolicyAlways || policy == corev1.RestartPolicyOnFailure && end.ExitCode != 0
}

func initPolicy(pod *corev1.Pod) corev1.RestartPolicy {
	if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		return corev1.RestartPolicyNever
	}
	return corev1.RestartPolicyOnFailure
}

func isSidecar(spec corev1.Container) bool {
	return ptr.Deref(spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

func succeeded(s corev1.ContainerStatus) bool {
	return s.State.Terminated != nil && s.State.Terminated.ExitCode == 0
}

// summarise derives the phase and conditions from the containers. Over means that none will run again.
func summarise(pod *corev1.Pod, status *corev1.PodStatus, over bool) {
	initialised, started, ready, success := true, true, true, true
	for i, s := range status.InitContainerStatuses {
		initialised = initialised && (succeeded(s) || isSidecar(pod.Spec.InitContainers[i]))
	}
	for _, s := range status.ContainerStatuses {
		started = started && (s.State.Waiting == nil || s.LastTerminationState.Terminated != nil)
		ready = ready && s.Ready
		success = success && succeeded(s)
	}
	switch {
	case over && success:
		status.Phase = corev1.PodSucceeded
	case over:
		status.Phase = corev1.PodFailed
	case started:
		status.Phase = corev1.PodRunning
	default:
		status.Phase = corev1.PodPending
	}
	setCondition(status, corev1.PodScheduled, true)
	setCondition(status, corev1.PodInitialized, initialised)
	setCondition(status, corev1.ContainersReady, ready)
	setCondition(status, corev1.PodReady, ready)
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
	} else if status.Conditions[i].Status != condition.Status {
		status.Conditions[i] = condition
	}
}
