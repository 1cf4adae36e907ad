package workload

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
)

func TestWhenAnApplicationIsReady(t *testing.T) {
	const unmounted = "a pod that mounts one of the application's volumes"
	for name, test := range map[string]struct {
		change func(*Scene)
		want   string
	}{
		"all runs":             {func(*Scene) {}, ""},
		"nothing is deployed":  {func(s *Scene) { *s = Scene{} }, unmounted},
		"only a neighbour is":  {func(s *Scene) { s.Pods[0].Spec.Volumes = nil }, unmounted},
		"only a mover runs":    {func(s *Scene) { s.Pods[0].Labels = map[string]string{moverlabels.OwnerLabel: "x"} }, unmounted},
		"a pod is not ready":   {func(s *Scene) { s.Pods[0].Status.Conditions = nil }, "Pod shop/db to be ready"},
		"a replica is to come": {func(s *Scene) { s.StatefulSets[0].Spec.Replicas = new(int32(2)) }, "StatefulSet shop/db to be ready"},
		"a status is old":      {func(s *Scene) { s.StatefulSets[0].Generation++ }, "StatefulSet shop/db to be ready"},
		"it is scaled to zero": {func(s *Scene) { s.Pods, s.StatefulSets[0].Spec.Replicas = nil, new(int32(0)) }, ""},
		"it is still stopped": {func(s *Scene) {
			s.Pods, s.StatefulSets[0].Spec.Replicas, s.StatefulSets[0].Annotations = nil, new(int32(0)), map[string]string{"stopped.lifeboat.io/was": "1"}
		}, "StatefulSet shop/db to be ready"},
		"a volume is missing": {func(s *Scene) {
			s.Pods[0].Status.Conditions = nil
			s.Claims = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("racks")}}}
		}, `Pod shop/db to be ready (PVC data has no volume of StorageClass "racks")`},
		"a DeploymentConfig's replica is to come": {func(s *Scene) {
			s.Controllers = []corev1.ReplicationController{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-1"}}}
		}, "ReplicationController shop/web-1 to be ready"},
		"a rollout's pod is not ready": {func(s *Scene) {
			s.Pods = append(s.Pods, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"openshift.io/deployer-pod-for.name": "web-2"}}})
		}, ""},
		"another pod has ended": {func(s *Scene) {
			s.Pods = append(s.Pods, corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodFailed}})
		}, ""},
	} {
		db := metav1.ObjectMeta{Namespace: "shop", Name: "db"}
		scene := Scene{StatefulSets: []appsv1.StatefulSet{{ObjectMeta: db, Status: appsv1.StatefulSetStatus{ReadyReplicas: 1}}}, Pods: []corev1.Pod{{
			ObjectMeta: db,
			Spec:       corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}}}
		test.change(&scene)
		application := Application{Selector: labels.Everything(), Claims: sets.New(types.NamespacedName{Namespace: "shop", Name: "data"})}
		if got := application.Waiting(scene); got != test.want {
			t.Errorf("%s: waits for %q, want %q", name, got, test.want)
		}
	}
}
