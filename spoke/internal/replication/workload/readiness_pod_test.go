package workload

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestWhyAPodIsNotReady(t *testing.T) {
	const s = time.Second
	now := time.Unix(1e9, 0)
	ago := func(d time.Duration) metav1.Time { return metav1.NewTime(now.Add(-d)) }
	type change = func(*corev1.Pod)
	state := func(state corev1.ContainerState) change {
		return func(p *corev1.Pod) { p.Status.ContainerStatuses[0].State = state }
	}
	running := func(d time.Duration) change {
		return state(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: ago(d)}})
	}
	waiting := func(reason string) change {
		return state(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}})
	}
	crashedAfter := func(d time.Duration) change {
		return func(p *corev1.Pod) {
			p.Status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, StartedAt: ago(time.Hour + d), FinishedAt: ago(time.Hour)}
		}
	}
	unready := func(d time.Duration) change {
		return func(p *corev1.Pod) {
			p.Status.Conditions[0].Status, p.Status.Conditions[0].LastTransitionTime = corev1.ConditionFalse, ago(d)
		}
	}
	probed := func(p *corev1.Pod) { p.Spec.Containers[0].ReadinessProbe = &corev1.Probe{} }
	young := func(p *corev1.Pod) { p.CreationTimestamp = ago(s) }
	unscheduled := func(p *corev1.Pod) {
		p.Status = corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse}}}
	}
	initialised := func(p *corev1.Pod) {
		p.Status.InitContainerStatuses = []corev1.ContainerStatus{{Ready: true, RestartCount: 2, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}}}
	}
	for name, test := range map[string]struct {
		changes []change
		want    dr.Reason
		recheck time.Duration
	}{
		"at rest":                           {nil, dr.ReasonReady, 0},
		"just started, without a probe":     {[]change{running(s)}, dr.ReasonStarting, 9 * s},
		"just passed its probe":             {[]change{running(s), probed}, dr.ReasonReady, 0},
		"backs off":                         {[]change{waiting("CrashLoopBackOff"), crashedAfter(s), unready(s)}, dr.ReasonCrashLoopBackOff, 0},
		"briefly ready between crashes":     {[]change{running(s), crashedAfter(s)}, dr.ReasonCrashLoopBackOff, 9 * s},
		"crashes after a minute each time":  {[]change{running(50 * s), crashedAfter(60 * s), probed}, dr.ReasonCrashLoopBackOff, 70 * s},
		"has recovered":                     {[]change{running(11 * s), crashedAfter(s)}, dr.ReasonReady, 0},
		"restarted once after a day":        {[]change{running(11 * s), crashedAfter(24 * time.Hour)}, dr.ReasonReady, 0},
		"an init container needed retries":  {[]change{initialised}, dr.ReasonReady, 0},
		"lacks its image":                   {[]change{waiting("ErrImagePull"), unready(s)}, dr.ReasonImagePullBackOff, 0},
		"lacks a Secret for a moment":       {[]change{waiting("CreateContainerConfigError"), young}, dr.ReasonPending, 29 * s},
		"lacks a Secret":                    {[]change{waiting("CreateContainerConfigError")}, dr.ReasonCreateContainerError, 0},
		"lacks a node for a moment":         {[]change{unscheduled, young}, dr.ReasonPending, 29 * s},
		"lacks a node":                      {[]change{unscheduled}, dr.ReasonUnschedulable, 0},
		"has yet to pass its probe":         {[]change{running(60 * s), unready(60 * s), probed}, dr.ReasonStarting, 540 * s},
		"never passes its probe":            {[]change{running(time.Hour), unready(time.Hour), probed}, dr.ReasonPodNotReady, 0},
		"has just begun to fail its probes": {[]change{unready(s), probed}, dr.ReasonPodNotReady, 0},
	} {
		pod := corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{CreationTimestamp: ago(2 * time.Hour)},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}},
			Status: corev1.PodStatus{
				Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{Name: "app"}},
				Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			},
		}
		for _, apply := range append([]change{running(time.Hour)}, test.changes...) {
			apply(&pod)
		}
		seen, recheck := Application{Selector: labels.Everything()}.Assess(Objects{Pods: []corev1.Pod{pod}}, now)
		if seen.Reason != test.want || seen.Ready != (test.want == dr.ReasonReady) || !seen.BarePods || max(recheck.Sub(now), 0) != test.recheck {
			t.Errorf("%s: got %+v and a recheck at %v, want %s and one in %v", name, seen, recheck, test.want, test.recheck)
		}
	}
}
