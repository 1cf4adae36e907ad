package hook

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// process tells one run of a container from the next, also in a new pod of the same name.
type process struct {
	pod      types.UID
	restarts int32
}

func processOf(pod *corev1.Pod, container string) process {
	found := process{pod: pod.UID}
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if status.Name == container {
			found.restarts = status.RestartCount
		}
	}
	return found
}

// checkRestarts returns a failure for each call whose container has started anew, and so knows nothing of its pre hook.
// A pod that can't be read is left to its post hook, which needs the API server too.
func (r Runner) checkRestarts(ctx context.Context, calls []Call) (failures []error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	for _, call := range calls {
		var pod corev1.Pod
		if r.Pods.Get(ctx, client.ObjectKey{Namespace: call.In.Namespace, Name: call.In.Pod}, &pod) == nil && processOf(&pod, call.In.Container) != call.process {
			failures = append(failures, fmt.Errorf("hook %s did not hold in pod %s/%s, whose container %s restarted before the post hook: see its logs, and capture again",
				call.Name, pod.Namespace, pod.Name, call.In.Container))
		}
	}
	return failures
}
