package podexec

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
)

// Running lists the running pods that a selector picks in these namespaces, in order.
func Running(ctx context.Context, reader client.Reader, namespaces []string, picks *metav1.LabelSelector) ([]corev1.Pod, error) {
	pods, err := Pods(ctx, reader, namespaces, picks)
	return slices.DeleteFunc(pods, NotRunning), err
}

// NotRunning reports whether a pod has yet to start, has ended or is being deleted.
func NotRunning(pod corev1.Pod) bool {
	return pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil
}

// Pods lists the pods that a selector picks in these namespaces, in order. Movers are not among them.
func Pods(ctx context.Context, reader client.Reader, namespaces []string, picks *metav1.LabelSelector) (pods []corev1.Pod, _ error) {
	selector, err := metav1.LabelSelectorAsSelector(picks)
	if err != nil {
		return nil, fmt.Errorf("correct the pod selector: %w", err)
	}
	for _, namespace := range namespaces {
		if namespace == metav1.NamespaceAll {
			continue
		}
		var list corev1.PodList
		if err := reader.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
			return nil, fmt.Errorf("list the pods of namespace %s: %w", namespace, err)
		}
		pods = append(pods, slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.Labels[moverlabels.OwnerLabel] != "" })...)
	}
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return pods, nil
}

// Container names a pod's container, which is the first if name is empty.
func Container(pod *corev1.Pod, name string) (lifeboatv1.PodContainer, error) {
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		if name == "" || container.Name == name {
			return lifeboatv1.PodContainer{Namespace: pod.Namespace, Pod: pod.Name, Container: container.Name}, nil
		}
	}
	return lifeboatv1.PodContainer{}, fmt.Errorf("pod %s/%s has no container %q: correct the container or the selector", pod.Namespace, pod.Name, name)
}

// Ready reports whether a pod has the condition Ready.
func Ready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
