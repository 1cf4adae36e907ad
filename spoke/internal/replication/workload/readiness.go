package workload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets;daemonsets,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=replicationcontrollers,verbs=get;list;watch

// Application is what must be ready.
type Application struct {
	Namespaces []string
	// Selector picks its workloads and pods. A pod that mounts one of Claims counts in any case.
	Selector labels.Selector
	Claims   sets.Set[types.NamespacedName]
}

// Objects are what runs in an application's namespaces. They may belong to a cache, and must not be changed.
type Objects struct {
	// Workloads are the Deployments, StatefulSets and DaemonSets, and the ReplicationControllers
	// that run the pods of OpenShift's DeploymentConfigs.
	Workloads []client.Object
	Pods      []corev1.Pod
	Claims    []corev1.PersistentVolumeClaim
}

// Observe reads the state.
func (a Application) Observe(ctx context.Context, reader client.Reader) (s Objects, failures error) {
	for _, namespace := range a.Namespaces {
		var (
			pods      corev1.PodList
			claims    corev1.PersistentVolumeClaimList
			workloads = []client.ObjectList{&appsv1.DeploymentList{}, &appsv1.StatefulSetList{}, &appsv1.DaemonSetList{}, &corev1.ReplicationControllerList{}}
		)
		for _, list := range append(workloads, &pods, &claims) {
			failures = errors.Join(failures, reader.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy))
		}
		for _, list := range workloads {
			failures = errors.Join(failures, meta.EachListItem(list, func(item runtime.Object) error {
				object, _ := item.(client.Object)
				s.Workloads = append(s.Workloads, object)
				return nil
			}))
		}
		s.Pods, s.Claims = append(s.Pods, pods.Items...), append(s.Claims, claims.Items...)
	}
	return s, failures
}

// readinessOf asks kstatus whether a workload is ready, and returns how many pods it wants.
func readinessOf(object client.Object) (kind string, wanted int64, ready bool) {
	kind = reflect.TypeOf(object).Elem().Name()
	judgedAs := kind
	switch typed := object.(type) {
	case *corev1.ReplicationController:
		judgedAs = "ReplicaSet" // kstatus does not know the former, which has the same status.
	case *appsv1.StatefulSet:
		// With OnDelete, kstatus would call it ready without any pod. With this partition, it counts ready replicas.
		if typed.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
			changed := *typed
			changed.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: typed.Spec.Replicas}}
			object = &changed
		}
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return kind, 0, false
	}
	untyped := &unstructured.Unstructured{Object: content}
	untyped.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(judgedAs))
	wanted, found, _ := unstructured.NestedInt64(content, "spec", "replicas")
	if !found {
		wanted, _, _ = unstructured.NestedInt64(content, "status", "desiredNumberScheduled")
	}
	result, err := kstatus.Compute(untyped)
	return kind, wanted, err == nil && result.Status == kstatus.CurrentStatus
}

// Waiting names the first thing that is not ready, or is empty if the application is.
// An empty namespace is not ready: a GitOps tool may have yet to deploy to it.
func (a Application) Waiting(s Objects) string {
	var unready []string
	workloads, wanted := 0, int64(0)
	for _, object := range s.Workloads {
		if !a.Selector.Matches(labels.Set(object.GetLabels())) || object.GetDeletionTimestamp() != nil {
			continue
		}
		kind, want, ready := readinessOf(object)
		// The cache may still show a workload as a relocation scaled it down.
		stopped := want == 0 && slices.ContainsFunc(slices.Collect(maps.Keys(object.GetAnnotations())), IsNote)
		if workloads, wanted = workloads+1, wanted+want; stopped || !ready {
			unready = append(unready, kind+" "+object.GetNamespace()+"/"+object.GetName())
		}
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
func (s Objects) unbound(pod *corev1.Pod) (found []string) {
	for i := range s.Claims {
		claim := &s.Claims[i]
		if claim.Namespace == pod.Namespace && claim.Status.Phase != corev1.ClaimBound && slices.Contains(volume.ClaimsOf(pod), claim.Name) {
			found = append(found, fmt.Sprintf("PVC %s has no volume of StorageClass %q", claim.Name, pvc.Class(claim)))
		}
	}
	return found
}

// serves reports whether the pod is meant to run on: it is not a mover, a Job's or a build's, and has not ended.
func serves(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return pod.DeletionTimestamp == nil && pod.Labels[moverlabels.OwnerLabel] == "" && (owner == nil || owner.Kind != "Job") &&
		!rewrite.Transient(pod.Labels, pod.OwnerReferences) && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}
