package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
)

// Call is one hook in one container, or a hook that has no pod to run in.
type Call struct {
	lifeboatv1.Hook
	In lifeboatv1.PodContainer

	// process is the container's, when the hook found it.
	process process
	// absence is zero if the hook runs.
	absence    absence
	namespaces []string
	// pod is the one that is restarting, or whose annotations have the hook.
	pod lifeboatv1.PodContainer
	// postIn is where the post hook runs, if not in In.
	postIn lifeboatv1.PodContainer
	// continues means that the capture goes on if the pre hook fails.
	continues bool
	// inTurn means that the pod has Velero hooks, which another capture may be running.
	inTurn bool
	// invalid is what is wrong with the pod's annotations.
	invalid error
}

// Runs reports whether the hook has a pod.
func (c Call) Runs() bool { return c.absence == 0 }

// absence is why a hook has no running container.
type absence int

const (
	// stopped means that its workload is scaled to zero, or runs only at times. Nothing writes, so the hook is not needed.
	stopped absence = iota + 1
	// starting means that a pod is expected.
	starting
	// stopping means that a pod is being deleted, and may still write.
	stopping
	// restarting means that its container is down in a pod that runs, whose other containers may write.
	restarting
	// unknown means that it fits no pod and no workload.
	unknown
	// invalid means that its annotations can't be read.
	invalid
)

// timeout is how long a capture waits for that to change. A pod gets 30 s to stop by default.
func (a absence) timeout() time.Duration {
	return map[absence]time.Duration{starting: 15 * time.Second, restarting: 15 * time.Second, stopping: 40 * time.Second}[a]
}

// Find returns the calls of hooks in these namespaces, and a warning for each hook whose workload is stopped.
// A hook that picks no pod for another reason fails in Session.Post, so that the data is still captured.
func (r Runner) Find(ctx context.Context, namespaces []string, hooks []lifeboatv1.Hook) (calls []Call, warnings []string, _ error) {
	began := time.Now()
	for _, hook := range hooks {
		pods, why, err := r.await(ctx, namespaces, hook, began)
		if err != nil {
			return nil, nil, fmt.Errorf("hook %s: %w", hook.Name, err)
		}
		if why != 0 {
			calls = append(calls, Call{Hook: hook, absence: why, namespaces: namespaces})
		}
		if why == stopped || why == starting {
			warnings = append(warnings, fmt.Sprintf("hook %s was not needed, since no pod of its workload runs", hook.Name))
		}
		for i := range pods {
			in, err := podexec.Container(&pods[i], hook.Container)
			if err != nil {
				return nil, nil, fmt.Errorf("hook %s: %w", hook.Name, err)
			}
			if isDown(&pods[i], hook.Container) {
				calls = append(calls, Call{Hook: hook, absence: restarting, pod: in})
			} else {
				calls = append(calls, Call{Hook: hook, In: in, process: processOf(&pods[i], in.Container), inTurn: HasVeleroHooks(&pods[i], true)})
			}
		}
	}
	return calls, warnings, nil
}

// await returns the hook's running pods, or why there are none. It waits a while for a pod that starts, restarts or stops.
func (r Runner) await(ctx context.Context, namespaces []string, hook lifeboatv1.Hook, began time.Time) ([]corev1.Pod, absence, error) {
	selector, err := metav1.LabelSelectorAsSelector(&hook.PodSelector)
	if err != nil {
		return nil, 0, fmt.Errorf("correct its podSelector: %w", err)
	}
	for {
		pods, why, err := r.look(ctx, namespaces, hook, selector)
		timeout := why.timeout()
		if slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return isDown(&pod, hook.Container) }) {
			timeout = restarting.timeout()
		}
		if err != nil || time.Since(began) >= timeout {
			return pods, why, err
		}
		select {
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		case <-time.After(retryPause):
		}
	}
}

func (r Runner) look(ctx context.Context, namespaces []string, hook lifeboatv1.Hook, selector labels.Selector) ([]corev1.Pod, absence, error) {
	running, err := podexec.Running(ctx, r.Pods, namespaces, &hook.PodSelector)
	if err != nil || len(running) > 0 {
		return running, 0, err
	}
	pods, err := podexec.Pods(ctx, r.Pods, namespaces, &metav1.LabelSelector{})
	if err != nil {
		return nil, 0, err
	}
	templates, err := podexec.Templates(ctx, r.Pods, namespaces)
	return nil, explain(selector, pods, templates), err
}

// isDown reports whether the container in which a hook runs waits to be restarted.
func isDown(pod *corev1.Pod, container string) bool {
	in, err := podexec.Container(pod, container)
	return err == nil && slices.ContainsFunc(slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses), func(c corev1.ContainerStatus) bool {
		return c.Name == in.Container && (c.State.Waiting != nil || c.State.Terminated != nil)
	})
}

// explain says why the selector picked no running pod. pods are all of the namespaces'.
func explain(selector labels.Selector, pods []corev1.Pod, templates []podexec.Template) absence {
	picks := func(selector labels.Selector, phases ...corev1.PodPhase) bool {
		return slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
			return slices.Contains(phases, pod.Status.Phase) && selector.Matches(labels.Set(pod.Labels))
		})
	}
	switch {
	case picks(selector, corev1.PodRunning, corev1.PodUnknown):
		return stopping
	case picks(selector, corev1.PodPending):
		return starting
	}
	why := unknown
	if selector.Empty() || picks(selector, corev1.PodSucceeded, corev1.PodFailed) {
		why = stopped
	}
	for _, template := range templates {
		// An operator may give running pods further labels, such as a role. Those can be judged only while pods run.
		known := onKeysOf(template.Labels, selector)
		if !selector.Matches(template.Labels) && (known.Empty() || !known.Matches(template.Labels) || picks(known, corev1.PodRunning)) {
			continue
		}
		if template.Wanted {
			return starting
		}
		why = stopped
	}
	return why
}

// onKeysOf returns the part of a selector that is about the keys of set.
func onKeysOf(set labels.Set, selector labels.Selector) labels.Selector {
	requirements, _ := selector.Requirements()
	return labels.NewSelector().Add(slices.DeleteFunc(slices.Clone(requirements), func(r labels.Requirement) bool { return !set.Has(r.Key()) })...)
}

// checkAbsent returns the failure of a hook that had no pod, or nil if none of its pods ran during the capture.
func (r Runner) checkAbsent(ctx context.Context, call Call) error {
	if call.pod.Pod != "" {
		return r.checkAbsentIn(ctx, call)
	}
	switch call.absence {
	case unknown:
		return fmt.Errorf("hook %s did not run: its podSelector %q picks no pod and no workload's pod template in namespace %s: correct it, or remove the hook",
			call.Name, metav1.FormatLabelSelector(&call.PodSelector), strings.Join(call.namespaces, ", "))
	case stopping:
		return fmt.Errorf("hook %s did not run: its pods are being deleted, and may still write: see why they take so long, and capture again", call.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	pods, err := podexec.Running(ctx, r.Pods, call.namespaces, &call.PodSelector)
	switch {
	case err != nil:
		return fmt.Errorf("hook %s did not run, and it is unknown whether its pods stayed stopped: %w", call.Name, err)
	case len(pods) > 0:
		return fmt.Errorf("hook %s did not run in pod %s/%s, which started during the capture: capture again", call.Name, pods[0].Namespace, pods[0].Name)
	}
	return nil
}
