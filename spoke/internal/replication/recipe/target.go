package recipe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
)

var errNoMatch = errors.New("its selectors match no object: correct them, or remove the hook")

// kindIn resolves selectResource, which is GROUP/VERSION/PLURAL or a kind of the core or the apps group.
func (t *target) kindIn(served []kube.Kind) (kube.Kind, error) {
	parts := strings.Split(t.resource, "/")
	for _, kind := range served {
		builtIn := len(parts) == 1 && (kind.Group == "" || kind.Group == appsv1.GroupName) && (t.resource == word(kind.Kind) || t.resource == kind.Resource)
		if qualified := len(parts) == 3 && parts[0] == kind.Group && parts[2] == kind.Resource; !builtIn && !qualified {
			continue
		} else if qualified {
			kind.Version = parts[1]
		}
		if !kind.Namespaced {
			return kind, fmt.Errorf("selectResource %q is cluster-scoped, which is not supported: check an object of the application", t.resource)
		}
		return kind, nil
	}
	return kube.Kind{}, fmt.Errorf("selectResource %q is no kind of this cluster: write pod, deployment, statefulset or GROUP/VERSION/PLURAL", t.resource)
}

// objects lists what the hook selects, past the cache. It is an error if there is nothing, unless the hook is optional.
func (t *target) objects(ctx context.Context, site *job.Site) ([]unstructured.Unstructured, error) {
	catalog, err := site.Objects.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	kind, err := t.kindIn(catalog.Kinds())
	if err != nil {
		if t.optional && kind.Kind == "" {
			return nil, nil
		}
		return nil, err
	}
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := site.Stopper.Live.List(ctx, &list, client.InNamespace(t.namespace)); err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(list.Items, func(object unstructured.Unstructured) bool {
		selected := t.labels.Matches(labels.Set(object.GetLabels())) || (t.names != nil && t.names.MatchString(object.GetName()))
		return !selected || object.GetDeletionTimestamp() != nil || object.GetLabels()[moverlabels.OwnerLabel] != ""
	})
	if len(found) == 0 && !t.optional {
		return nil, errNoMatch
	}
	return found, nil
}

// podsOf returns the pods of a workload that have not ended, or the object itself if it is such a pod.
func podsOf(object *unstructured.Unstructured, all []corev1.Pod) []corev1.Pod {
	return slices.DeleteFunc(slices.Clone(all), func(pod corev1.Pod) bool {
		switch controller := metav1.GetControllerOf(&pod); {
		case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
			return true
		case controller == nil || object.GetKind() == "Pod":
			return pod.UID != object.GetUID()
		case object.GetKind() == "Deployment":
			return controller.Kind != "ReplicaSet" || controller.Name != object.GetName()+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		default:
			return controller.UID != object.GetUID()
		}
	})
}

func podsIn(ctx context.Context, site *job.Site, namespace string) ([]corev1.Pod, error) {
	return podexec.Pods(ctx, site.Stopper.Live, []string{namespace}, &metav1.LabelSelector{})
}

// count reads a number of a workload, which is zero if it is absent.
func count(object *unstructured.Unstructured, field ...string) int64 {
	number, _, _ := unstructured.NestedInt64(object.Object, field...)
	return number
}

func wantsPods(object *unstructured.Unstructured) bool {
	return count(object, "spec", "replicas") > 0 || object.GetKind() == "DaemonSet"
}

// containerRuns reports whether a command could run in the container. A pod that lacks it is left to the command's failure.
func containerRuns(pod *corev1.Pod, container string) bool {
	in, err := podexec.Container(pod, container)
	return !podexec.NotRunning(*pod) && (err != nil || statusOf(pod, in.Container).State.Running != nil)
}

func statusOf(pod *corev1.Pod, container string) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if status.Name == container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// pods returns where an exec action runs now. awaited says which pod has yet to start, and err which workload has none that runs.
func (a *action) pods(ctx context.Context, site *job.Site) (chosen []corev1.Pod, awaited, err error) {
	objects, err := a.objects(ctx, site)
	if err != nil {
		return nil, nil, err
	}
	all, err := podsIn(ctx, site, a.namespace)
	if err != nil {
		return nil, nil, err
	}
	for i := range objects {
		object := &objects[i]
		pods := podsOf(object, all)
		running := slices.DeleteFunc(slices.Clone(pods), podexec.NotRunning)
		if len(running) == 0 && wantsPods(object) {
			return nil, nil, fmt.Errorf("%s %s has no running pod: see why it does not start", object.GetKind(), object.GetName())
		}
		if at := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return !containerRuns(&pod, a.container) }); at >= 0 {
			awaited = fmt.Errorf("pod %s does not run: see why", pods[at].Name)
		}
		if at := slices.IndexFunc(running, func(pod corev1.Pod) bool { return containerRuns(&pod, a.container) }); a.singlePod && len(running) > 0 {
			running = running[max(at, 0):][:1]
		}
		chosen = append(chosen, running...)
	}
	switch {
	case len(chosen) == 0 && awaited != nil:
		return nil, nil, awaited
	case a.singlePod && len(chosen) > 0 && objects[0].GetKind() == "Pod":
		return chosen[:1], awaited, nil
	default:
		return chosen, awaited, nil
	}
}
