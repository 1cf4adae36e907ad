package workload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// This file says whether an application has started, and reports that for each live primary.

// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets;daemonsets,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=replicationcontrollers,verbs=get;list;watch

// Application is what must be ready.
type Application struct {
	Namespaces []string
	// Selector picks its workloads and pods. A pod that mounts one of Claims counts in any case.
	Selector labels.Selector
	Claims   sets.Set[types.NamespacedName]
}

// Scene is what runs in an application's namespaces. It is read-only.
type Scene struct {
	Deployments  []appsv1.Deployment
	StatefulSets []appsv1.StatefulSet
	DaemonSets   []appsv1.DaemonSet
	// Controllers run the pods of OpenShift's DeploymentConfigs.
	Controllers []corev1.ReplicationController
	Pods        []corev1.Pod
	Claims      []corev1.PersistentVolumeClaim
}

// Observe reads the scene.
func (a Application) Observe(ctx context.Context, reader client.Reader) (s Scene, failures error) {
	for _, namespace := range a.Namespaces {
		var (
			deployments appsv1.DeploymentList
			stateful    appsv1.StatefulSetList
			daemons     appsv1.DaemonSetList
			controllers corev1.ReplicationControllerList
			pods        corev1.PodList
			claims      corev1.PersistentVolumeClaimList
		)
		for _, list := range []client.ObjectList{&deployments, &stateful, &daemons, &controllers, &pods, &claims} {
			failures = errors.Join(failures, reader.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy))
		}
		s.Deployments, s.StatefulSets = append(s.Deployments, deployments.Items...), append(s.StatefulSets, stateful.Items...)
		s.DaemonSets, s.Pods = append(s.DaemonSets, daemons.Items...), append(s.Pods, pods.Items...)
		s.Controllers, s.Claims = append(s.Controllers, controllers.Items...), append(s.Claims, claims.Items...)
	}
	return s, failures
}

// Waiting names the first thing that is not ready, or is empty if the application is.
// An empty namespace is not ready: a GitOps tool may have yet to deploy to it.
func (a Application) Waiting(s Scene) string {
	var unready []string
	workloads, wanted := 0, int32(0)
	judge := func(kind string, object metav1.Object, observed int64, want, ready int32) {
		if !a.Selector.Matches(labels.Set(object.GetLabels())) || object.GetDeletionTimestamp() != nil {
			return
		}
		// The cache may still show a workload as a relocation's stop left it.
		stopped := want == 0 && slices.ContainsFunc(slices.Collect(maps.Keys(object.GetAnnotations())), IsNote)
		if workloads, wanted = workloads+1, wanted+want; stopped || observed < object.GetGeneration() || ready < want {
			unready = append(unready, kind+" "+object.GetNamespace()+"/"+object.GetName())
		}
	}
	for _, w := range s.Deployments {
		judge("Deployment", &w, w.Status.ObservedGeneration, ptr.Deref(w.Spec.Replicas, 1), w.Status.ReadyReplicas)
	}
	for _, w := range s.StatefulSets {
		judge("StatefulSet", &w, w.Status.ObservedGeneration, ptr.Deref(w.Spec.Replicas, 1), w.Status.ReadyReplicas)
	}
	for _, w := range s.DaemonSets {
		judge("DaemonSet", &w, w.Status.ObservedGeneration, w.Status.DesiredNumberScheduled, w.Status.NumberReady)
	}
	for _, w := range s.Controllers {
		judge("ReplicationController", &w, w.Status.ObservedGeneration, ptr.Deref(w.Spec.Replicas, 1), w.Status.ReadyReplicas)
	}
	var unbound []string
	started := workloads > 0 && wanted == 0
	for i := range s.Pods {
		pod := &s.Pods[i]
		mounts := slices.ContainsFunc(volume.ClaimsOf(pod), func(claim string) bool {
			return a.Claims.Has(types.NamespacedName{Namespace: pod.Namespace, Name: claim})
		})
		if !serves(pod) || !mounts && !a.Selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		if started = started || mounts || a.Claims.Len() == 0; !podexec.Ready(pod) {
			unready = append(unready, "Pod "+pod.Namespace+"/"+pod.Name)
			unbound = append(unbound, s.unbound(pod)...)
		}
	}
	switch {
	case len(unbound) > 0:
		return slices.Min(unready) + " to be ready (" + slices.Min(unbound) + ")"
	case len(unready) > 0:
		return slices.Min(unready) + " to be ready"
	case started:
		return ""
	case a.Claims.Len() > 0:
		return "a pod that mounts one of the application's volumes"
	}
	return "the application's first pod"
}

// unbound describes the pod's PVCs that have no volume.
func (s Scene) unbound(pod *corev1.Pod) (found []string) {
	for i := range s.Claims {
		claim := &s.Claims[i]
		if claim.Namespace == pod.Namespace && claim.Status.Phase != corev1.ClaimBound && slices.Contains(volume.ClaimsOf(pod), claim.Name) {
			found = append(found, fmt.Sprintf("PVC %s has no volume of StorageClass %q", claim.Name, pvc.Class(claim)))
		}
	}
	return found
}

// serves leaves out pods that have ended or are meant to.
func serves(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return pod.DeletionTimestamp == nil && pod.Labels[moverlabels.OwnerLabel] == "" && (owner == nil || owner.Kind != "Job") &&
		!rewrite.Transient(pod.Labels, pod.OwnerReferences) && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}
