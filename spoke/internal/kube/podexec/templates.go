package podexec

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Template describes the pods that a workload makes. It tells a selector for pods that don't run now from a misspelt one.
type Template struct {
	Labels labels.Set
	// Wanted means that the workload asks for replicas now.
	Wanted bool
}

// Templates lists those of the workloads in these namespaces.
func Templates(ctx context.Context, reader client.Reader, namespaces []string) (templates []Template, _ error) {
	add := func(pod *corev1.PodTemplateSpec, replicas *int32, generated labels.Set) {
		templates = append(templates, Template{labels.Merge(pod.Labels, generated), ptr.Deref(replicas, 0) > 0})
	}
	for _, namespace := range namespaces {
		var (
			deployments  appsv1.DeploymentList
			statefulSets appsv1.StatefulSetList
			daemonSets   appsv1.DaemonSetList
			replicaSets  appsv1.ReplicaSetList
			controllers  corev1.ReplicationControllerList
			jobs         batchv1.JobList
			cronJobs     batchv1.CronJobList
		)
		for _, list := range []client.ObjectList{&deployments, &statefulSets, &daemonSets, &replicaSets, &controllers, &jobs, &cronJobs} {
			if err := reader.List(ctx, list, client.InNamespace(namespace)); err != nil {
				return nil, fmt.Errorf("list the workloads of namespace %s: %w", namespace, err)
			}
		}
		for _, w := range deployments.Items {
			add(&w.Spec.Template, w.Spec.Replicas, nil)
		}
		for _, w := range statefulSets.Items {
			first := fmt.Sprint(ptr.Deref(w.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
			add(&w.Spec.Template, w.Spec.Replicas, labels.Set{appsv1.StatefulSetPodNameLabel: w.Name + "-" + first, appsv1.PodIndexLabel: first})
		}
		for _, w := range daemonSets.Items {
			add(&w.Spec.Template, &w.Status.DesiredNumberScheduled, nil)
		}
		for _, w := range replicaSets.Items {
			// A Deployment's old ReplicaSets have labels that its pods no longer get.
			if owner := metav1.GetControllerOf(&w); owner == nil || owner.Kind != "Deployment" {
				add(&w.Spec.Template, w.Spec.Replicas, nil)
			}
		}
		for _, w := range controllers.Items {
			if w.Spec.Template != nil {
				add(w.Spec.Template, w.Spec.Replicas, nil)
			}
		}
		for _, w := range jobs.Items {
			add(&w.Spec.Template, nil, nil)
		}
		for _, w := range cronJobs.Items {
			add(&w.Spec.JobTemplate.Spec.Template, nil, nil)
		}
	}
	return templates, nil
}
