package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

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

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/kubevirt"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets;daemonsets,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=replicationcontrollers,verbs=get;list;watch

// Application is what must be ready.
type Application struct {
	Namespaces []string
	// Selector picks its workloads and pods. One that mounts one of Claims counts in any case.
	Selector labels.Selector
	Claims   sets.Set[types.NamespacedName]
	// Machines reads KubeVirt's VirtualMachines. It is nil on a cluster without them.
	Machines client.Reader
}

// Objects are what runs in an application's namespaces. They may belong to a cache, and must not be changed.
type Objects struct {
	// Workloads are the Deployments, StatefulSets and DaemonSets, and the ReplicationControllers
	// that run the pods of OpenShift's DeploymentConfigs.
	Workloads []client.Object
	Machines  []unstructured.Unstructured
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
		machines, err := kubevirt.List(ctx, a.Machines, kubevirt.Machine, namespace)
		s.Machines, failures = append(s.Machines, machines...), errors.Join(failures, err)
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

// Assess says whether the application runs, for any epoch. Recheck is when the answer may change though no object does, or zero.
func (a Application) Assess(s Objects, now time.Time) (seen dr.Workloads, recheck time.Time) {
	var (
		problems         []problem
		t                = timer{now: now}
		controlled, bare = dr.PresenceNone, dr.PresenceNone
		failed           []*corev1.Pod
		wanted, pods     int64
	)
	note := func(presence *dr.Presence, mounts bool) {
		if mounts {
			*presence = dr.PresenceMounted
		} else if *presence == dr.PresenceNone {
			*presence = dr.PresenceUnmounted
		}
	}
	for _, object := range s.Workloads {
		mounts := a.usedBy(object)
		if !a.includes(object, mounts) || object.GetDeletionTimestamp() != nil {
			continue
		}
		note(&controlled, mounts)
		kind, want, ready := readinessOf(object)
		// The cache may still show a workload as a relocation scaled it down.
		stopped := want == 0 && slices.ContainsFunc(slices.Collect(maps.Keys(object.GetAnnotations())), IsNote)
		if wanted += want; stopped || !ready {
			problems = append(problems, workloadProblem(kind, object, &t))
		}
	}
	for i := range s.Machines {
		machine := &s.Machines[i]
		mounts := hasDiskIn(machine, a.Claims)
		if !a.includes(machine, mounts) || machine.GetDeletionTimestamp() != nil {
			continue
		}
		if note(&controlled, mounts); kubevirt.Runs(machine) {
			wanted++
		}
		if p := machineProblem(machine, &t); p != (problem{}) {
			problems = append(problems, p)
		}
	}
	for i := range s.Pods {
		pod := &s.Pods[i]
		mounts := a.mountedBy(pod)
		if !serves(pod) || !a.includes(pod, mounts) {
			continue
		}
		uncontrolled := metav1.GetControllerOfNoCopy(pod) == nil
		if pod.Status.Phase == corev1.PodFailed {
			if uncontrolled {
				failed = append(failed, pod)
			}
			continue
		}
		// A pod that runs to completion, as a workflow's does, may end for good although it has a controller.
		if pods++; uncontrolled || pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure {
			note(&bare, mounts)
		} else {
			note(&controlled, mounts)
		}
		if p := s.podProblem(pod, &t); p != (problem{}) {
			problems = append(problems, p)
		}
	}
	// Nothing replaces a failed pod without a controller. Beside workloads that run, it is only a leftover, as of a debugging session.
	if controlled == dr.PresenceNone && bare == dr.PresenceNone {
		for _, pod := range failed {
			note(&bare, a.mountedBy(pod))
			problems = append(problems, problem{dr.ReasonPodNotReady,
				"Pod " + pod.Namespace + "/" + pod.Name + " to be replaced (it has failed, and has no controller: see its logs, and delete it or create it again)"})
		}
	}
	seen = dr.Workloads{Ready: len(problems) == 0, Presence: controlled, Reason: dr.ReasonReady}
	if !controlled.Covers(bare) {
		seen.Presence, seen.BarePods = bare, true
	}
	switch {
	case !seen.Ready:
		worst := slices.MinFunc(problems, func(a, b problem) int { return cmp.Or(b.severity()-a.severity(), strings.Compare(a.text, b.text)) })
		seen.Reason, seen.Waiting = worst.reason, conditions.Clip(worst.text, conditions.MaxEventNote)
	case seen.Presence == dr.PresenceNone:
		seen.Reason = dr.ReasonNoWorkloads
	case wanted+pods == 0:
		seen.Reason = dr.ReasonScaledToZero
	}
	return seen, t.next
}

func (a Application) includes(object client.Object, mounts bool) bool {
	return mounts || a.Selector.Matches(labels.Set(object.GetLabels())) && !lifeboatv1.Stays(object)
}

func (a Application) mountedBy(pod *corev1.Pod) bool {
	return slices.ContainsFunc(volume.ClaimsOf(pod), func(claim string) bool {
		return a.Claims.Has(types.NamespacedName{Namespace: pod.Namespace, Name: claim})
	})
}

// usedBy reports whether a workload's pods would mount one of the application's PVCs.
func (a Application) usedBy(object client.Object) bool {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace()}}
	switch typed := object.(type) {
	case *appsv1.Deployment:
		pod.Spec = typed.Spec.Template.Spec
	case *appsv1.DaemonSet:
		pod.Spec = typed.Spec.Template.Spec
	case *corev1.ReplicationController:
		pod.Spec = cmp.Or(typed.Spec.Template, &corev1.PodTemplateSpec{}).Spec
	case *appsv1.StatefulSet:
		pod.Spec = typed.Spec.Template.Spec
		first := cmp.Or(typed.Spec.Ordinals, &appsv1.StatefulSetOrdinals{}).Start
		for _, template := range typed.Spec.VolumeClaimTemplates {
			if a.Claims.Has(types.NamespacedName{Namespace: typed.Namespace, Name: fmt.Sprintf("%s-%s-%d", template.Name, typed.Name, first)}) {
				return true
			}
		}
	}
	return a.mountedBy(pod)
}

// workloadProblem describes a workload that is not ready. Only a Deployment says why its pods are refused.
func workloadProblem(kind string, object client.Object, t *timer) problem {
	text := kind + " " + object.GetNamespace() + "/" + object.GetName() + " to be ready"
	if deployment, is := object.(*appsv1.Deployment); is {
		for _, c := range deployment.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
				return problem{t.pendingUntil(c.LastTransitionTime.Add(setupGrace), dr.ReasonFailedCreate), text + " (" + c.Message + ")"}
			}
		}
	}
	return problem{dr.ReasonStarting, text}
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

// serves reports whether the pod is meant to run on: it is not a mover, a Job's, a build's or an import's, and has not succeeded.
func serves(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return pod.DeletionTimestamp == nil && pod.Labels[moverlabels.OwnerLabel] == "" && (owner == nil || owner.Kind != "Job") &&
		!rewrite.Transient(pod.Labels, pod.OwnerReferences) && !kubevirt.OfImporter(pod.Labels) && pod.Status.Phase != corev1.PodSucceeded
}
