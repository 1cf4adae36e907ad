package node

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/control"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/storage"
)

// HoldMovers is an annotation. With the value "true" on a namespace, it keeps its movers unscheduled.
const HoldMovers = "lab.lifeboat.io/hold-movers"

type scheduler struct {
	client.Client
	live client.Reader
	node string
}

func setupScheduler(mgr ctrl.Manager, node string) error {
	s := scheduler{Client: mgr.GetClient(), live: mgr.GetAPIReader(), node: node}
	waiting := podsBeside(s, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
	// One worker, so that two pods never both win a ReadWriteOncePod claim.
	return control.New(mgr, "scheduler", 1).
		Watches(&corev1.Pod{}, waiting).
		Watches(&corev1.PersistentVolumeClaim{}, waiting).
		Watches(&corev1.PersistentVolume{}, waiting).
		Watches(&corev1.Namespace{}, waiting).
		Watches(&corev1.Node{}, waiting).
		Complete(reconcile.AsReconciler(s, s))
}

// podsBeside queues the chosen pods in the namespace of whatever changed.
func podsBeside(c client.Reader, chosen func(*corev1.Pod) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) (requests []reconcile.Request) {
		var pods corev1.PodList
		if err := c.List(ctx, &pods, client.InNamespace(object.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Listing pods failed")
		}
		for i := range pods.Items {
			if pod := &pods.Items[i]; chosen(pod) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(pod)})
			}
		}
		return requests
	})
}

func (s scheduler) Reconcile(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
	if pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil || len(pod.Spec.SchedulingGates) > 0 {
		return reconcile.Result{}, nil
	}
	unschedulableReason, err := s.unschedulableReason(ctx, pod)
	switch {
	case err != nil:
	case unschedulableReason == "":
		err = s.SubResource("binding").Create(ctx, pod, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: s.node},
		})
	case len(pod.Status.Conditions) == 0 || pod.Status.Conditions[0].Message != unschedulableReason:
		pod.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now(),
			Reason: corev1.PodReasonUnschedulable, Message: unschedulableReason,
		}}
		err = s.Status().Update(ctx, pod)
	}
	return control.Outcome(client.IgnoreNotFound(err))
}

// unschedulableReason says why the pod cannot run yet, or is empty.
func (s scheduler) unschedulableReason(ctx context.Context, pod *corev1.Pod) (string, error) {
	if placementMismatch, err := s.placementMismatch(ctx, pod); placementMismatch != "" || err != nil {
		return placementMismatch, err
	}
	if pod.Labels["lifeboat.io/mover"] != "" {
		var namespace corev1.Namespace
		if err := s.Get(ctx, client.ObjectKey{Name: pod.Namespace}, &namespace); err != nil || namespace.Annotations[HoldMovers] == "true" {
			return "movers are held in this namespace", err
		}
	}
	for _, name := range claimsOf(pod) {
		unschedulableReason, err := s.claimNotReadyReason(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: name})
		if unschedulableReason != "" || err != nil {
			return fmt.Sprintf("persistentvolumeclaim %q %s", name, unschedulableReason), err
		}
	}
	return "", nil
}

func (s scheduler) claimNotReadyReason(ctx context.Context, key client.ObjectKey) (string, error) {
	var pvc corev1.PersistentVolumeClaim
	switch err := s.Get(ctx, key, &pvc); {
	case err != nil:
		return "not found", client.IgnoreNotFound(err)
	case pvc.DeletionTimestamp != nil:
		return "is being deleted", nil
	case pvc.Status.Phase != corev1.ClaimBound:
		return "is not bound", s.selectNode(ctx, &pvc)
	case !slices.Contains(pvc.Spec.AccessModes, corev1.ReadWriteOncePod):
		return "", nil
	}
	var pods corev1.PodList
	err := s.live.List(ctx, &pods, client.InNamespace(key.Namespace))
	for _, pod := range pods.Items {
		if pod.Spec.NodeName != "" && !finished(pod.Status.Phase) && slices.Contains(claimsOf(&pod), key.Name) {
			return "is ReadWriteOncePod and in use", nil
		}
	}
	return "", err
}

func (s scheduler) selectNode(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	var class storagev1.StorageClass
	if err := s.Get(ctx, client.ObjectKey{Name: ptr.Deref(pvc.Spec.StorageClassName, "")}, &class); err != nil {
		return client.IgnoreNotFound(err)
	}
	if *class.VolumeBindingMode != storagev1.VolumeBindingWaitForFirstConsumer || pvc.Spec.VolumeName != "" {
		return nil
	}
	if found, err := s.bindFree(ctx, pvc); found || err != nil || class.Provisioner == volume.NotSupportedProvisioner {
		return err
	}
	return control.Edit(ctx, s, pvc, func() bool {
		wanted := pvc.Annotations[storage.SelectedNode] == ""
		metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, storage.SelectedNode, s.node)
		return wanted
	})
}

func claimsOf(pod *corev1.Pod) (names []string) {
	for _, volume := range pod.Spec.Volumes {
		if name := claimOf(pod, volume); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func claimOf(pod *corev1.Pod, volume corev1.Volume) string {
	switch {
	case volume.PersistentVolumeClaim != nil:
		return volume.PersistentVolumeClaim.ClaimName
	case volume.Ephemeral != nil:
		return pod.Name + "-" + volume.Name
	}
	return ""
}

func finished(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}
