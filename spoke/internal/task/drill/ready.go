package drill

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

// awaitReady returns the moment from which the workloads stayed ready. It waits for longer if they have no readiness probes.
func (r *run) awaitReady(ctx context.Context) (time.Time, error) {
	var (
		application = workload.Application{Namespaces: r.namespaces(), Selector: labels.Everything(), Machines: r.Live}
		scene       workload.Objects
		seen        dr.Workloads
		since       = time.Now()
	)
	err := await(ctx, func(ctx context.Context) (_ bool, err error) {
		if scene, err = application.Observe(ctx, r.Live); err != nil {
			return false, nil
		}
		if err := hopeless(scene.Pods, r.blanks); err != nil {
			return false, err
		}
		if r.awaitsGuest(ctx) {
			since = time.Now()
			r.tracker.Step("waiting for a virtual machine to start" + podProblem(scene.Pods))
			return false, nil
		}
		seen, _ = application.Assess(scene, time.Now())
		waiting := seen.Waiting
		if seen.Ready && seen.Presence == dr.PresenceNone && r.wantsReplicas(ctx) {
			waiting = "the first pod of a ReplicaSet"
		}
		if waiting == "" {
			return true, nil
		}
		if len(scene.Pods) == 0 || slices.ContainsFunc(scene.Pods, func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodSucceeded && !podexec.Ready(&pod) }) {
			since = time.Now()
		}
		r.tracker.Step("waiting for " + waiting)
		return false, nil
	})
	switch {
	case err != nil:
	case len(scene.Pods) == 0 || seen.Presence == dr.PresenceNone:
		r.notProved("that the application starts: nothing that was restored asks for a pod that keeps running")
	default:
		r.started = true
		r.proved("the workloads start on the restored volumes and become ready")
		r.notProved("anything that needs the network beyond the scratch namespaces, or the Kubernetes API")
	}
	return since, err
}

// hopeless names a pod with which the drill cannot pass, however long it waits. Blanks are the PVCs whose data the point
// lacks, by their names in the drill.
func hopeless(pods []corev1.Pod, blanks map[client.ObjectKey]string) error {
	for i := range pods {
		pod := &pods[i]
		if pod.Status.Phase == corev1.PodFailed && metav1.GetControllerOfNoCopy(pod) == nil {
			return fmt.Errorf("pod %s has failed%s: find out why it cannot run on the restored data", pod.Name, podProblem(pods[i:i+1]))
		}
		for _, claim := range volume.ClaimsOf(pod) {
			if original, blank := blanks[client.ObjectKey{Namespace: pod.Namespace, Name: claim}]; blank {
				return fmt.Errorf("PVC %s is not protected, so pod %s gets it blank, as it would after a failover: have spec.pvcSelector select it, or label it %s=true",
					original, pod.Name, lifeboatv1.LabelExclude)
			}
		}
	}
	return nil
}

// wantsReplicas reports whether a ReplicaSet may yet create a pod. It assumes so if it cannot list them.
func (r *run) wantsReplicas(ctx context.Context) bool {
	return slices.ContainsFunc(r.namespaces(), func(namespace string) bool {
		var replicaSets appsv1.ReplicaSetList
		return r.Live.List(ctx, &replicaSets, client.InNamespace(namespace)) != nil ||
			slices.ContainsFunc(replicaSets.Items, func(set appsv1.ReplicaSet) bool { return ptr.Deref(set.Spec.Replicas, 1) > 0 })
	})
}

// podProblem says why the first stuck pod is not running. It goes into the status, since the pod is deleted before anyone can look.
func podProblem(pods []corev1.Pod) string {
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if waiting := container.State.Waiting; waiting != nil {
				return fmt.Sprintf(" (container %s of pod %s: %s)", container.Name, pod.Name, strings.TrimSpace(waiting.Reason+" "+waiting.Message))
			}
			if end := container.State.Terminated; end != nil && end.ExitCode != 0 {
				return fmt.Sprintf(" (container %s of pod %s: exit code %d)", container.Name, pod.Name, end.ExitCode)
			}
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Status == corev1.ConditionFalse && condition.Message != "" {
				return fmt.Sprintf(" (pod %s: %s)", pod.Name, condition.Message)
			}
		}
	}
	return ""
}
