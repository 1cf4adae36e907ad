package workload

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
)

func TestWhenAnApplicationIsReady(t *testing.T) {
	const unmounted = "ready, and nothing mounts its PVC"
	db := func(s *Objects) *appsv1.StatefulSet {
		set, _ := s.Workloads[0].(*appsv1.StatefulSet)
		return set
	}
	add := func(workload client.Object) func(*Objects) {
		return func(s *Objects) { s.Workloads = append(s.Workloads, workload) }
	}
	web, one := metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 1}, new(int32(1))
	for name, test := range map[string]struct {
		change func(*Objects)
		want   string
	}{
		"all runs":             {func(*Objects) {}, ""},
		"nothing is deployed":  {func(s *Objects) { *s = Objects{} }, unmounted},
		"only a neighbour is":  {func(s *Objects) { s.Pods[0].Spec.Volumes, db(s).Spec.Template.Spec = nil, corev1.PodSpec{} }, unmounted},
		"only a mover runs":    {func(s *Objects) { s.Workloads, s.Pods[0].Labels = nil, map[string]string{moverlabels.OwnerLabel: "x"} }, unmounted},
		"a pod is not ready":   {func(s *Objects) { s.Pods[0].Status.Conditions = nil }, "Pod shop/db to be ready (it is Pending: see its Events)"},
		"a replica is to come": {func(s *Objects) { db(s).Spec.Replicas = new(int32(2)) }, "StatefulSet shop/db to be ready"},
		"a status is old":      {func(s *Objects) { db(s).Generation++ }, "StatefulSet shop/db to be ready"},
		"it is scaled to zero": {func(s *Objects) {
			s.Pods, db(s).Spec.Replicas, db(s).Status = nil, new(int32(0)), appsv1.StatefulSetStatus{}
		}, ""},
		"only a neighbour is scaled to zero": {func(s *Objects) {
			s.Pods, db(s).Spec, db(s).Status = nil, appsv1.StatefulSetSpec{Replicas: new(int32(0))}, appsv1.StatefulSetStatus{}
		}, unmounted},
		"an excluded neighbour is broken": {add(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Generation: 1, Labels: map[string]string{lifeboatv1.LabelExclude: "true"}}}), ""},
		"it is still stopped": {func(s *Objects) {
			s.Pods, db(s).Spec.Replicas, db(s).Status = nil, new(int32(0)), appsv1.StatefulSetStatus{}
			db(s).Annotations = map[string]string{"stopped.lifeboat.io/was": "1"}
		}, "StatefulSet shop/db to be ready"},
		"a volume is missing": {func(s *Objects) {
			s.Pods[0].Status.Conditions = nil
			s.Claims = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("racks")}}}
		}, `Pod shop/db to be ready (PVC data has no volume of StorageClass "racks")`},
		"an OnDelete StatefulSet has old pods": {func(s *Objects) {
			db(s).Spec.UpdateStrategy.Type, db(s).Status.UpdateRevision = appsv1.OnDeleteStatefulSetStrategyType, "new"
		}, ""},
		"an OnDelete StatefulSet lacks a replica": {func(s *Objects) {
			db(s).Spec.UpdateStrategy.Type, db(s).Spec.Replicas = appsv1.OnDeleteStatefulSetStrategyType, new(int32(2))
		}, "StatefulSet shop/db to be ready"},
		"a Deployment is new":     {add(&appsv1.Deployment{ObjectMeta: web, Spec: appsv1.DeploymentSpec{Replicas: one}}), "Deployment shop/web to be ready"},
		"a DaemonSet is new":      {add(&appsv1.DaemonSet{ObjectMeta: web}), "DaemonSet shop/web to be ready"},
		"a DaemonSet has no node": {add(&appsv1.DaemonSet{ObjectMeta: web, Status: appsv1.DaemonSetStatus{ObservedGeneration: 1}}), ""},
		"a DeploymentConfig's replica is to come": {
			add(&corev1.ReplicationController{ObjectMeta: web, Spec: corev1.ReplicationControllerSpec{Replicas: one}}), "ReplicationController shop/web to be ready",
		},
		"a DeploymentConfig's replica is ready": {add(&corev1.ReplicationController{
			ObjectMeta: web, Spec: corev1.ReplicationControllerSpec{Replicas: one},
			Status: corev1.ReplicationControllerStatus{ObservedGeneration: 1, Replicas: 1, FullyLabeledReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1},
		}), ""},
		"a rollout's pod is not ready": {func(s *Objects) {
			s.Pods = append(s.Pods, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"openshift.io/deployer-pod-for.name": "web-2"}}})
		}, ""},
		"its only pod has failed": {func(s *Objects) { s.Workloads, s.Pods[0].Status.Phase = nil, corev1.PodFailed },
			"Pod shop/db to be replaced (it has failed, and has no controller: see its logs, and delete it or create it again)"},
		"another pod has ended": {func(s *Objects) {
			s.Pods = append(s.Pods, corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodFailed}})
		}, ""},
	} {
		named := metav1.ObjectMeta{Namespace: "shop", Name: "db", Generation: 1}
		set := &appsv1.StatefulSet{
			ObjectMeta: named, Spec: appsv1.StatefulSetSpec{Replicas: one},
			Status: appsv1.StatefulSetStatus{ObservedGeneration: 1, Replicas: 1, CurrentReplicas: 1, ReadyReplicas: 1},
		}
		objects := Objects{Workloads: []client.Object{set}, Pods: []corev1.Pod{{
			ObjectMeta: named,
			Spec:       corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}}}
		set.Spec.Template.Spec = objects.Pods[0].Spec
		test.change(&objects)
		application := Application{Selector: labels.Everything(), Claims: sets.New(types.NamespacedName{Namespace: "shop", Name: "data"})}
		seen, _ := application.Assess(objects, time.Now())
		got := seen.Waiting
		if seen.Ready && seen.Presence != dr.PresenceMounted {
			got = unmounted
		}
		if got != test.want {
			t.Errorf("%s: waits for %q, want %q", name, got, test.want)
		}
	}
}

func TestWhatIsExpectedOfAPod(t *testing.T) {
	for policy, mayEnd := range map[corev1.RestartPolicy]bool{corev1.RestartPolicyAlways: false, corev1.RestartPolicyNever: true} {
		pod := corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: "Workflow", Controller: new(true)}}},
			Spec:       corev1.PodSpec{RestartPolicy: policy},
		}
		seen, _ := Application{Selector: labels.Everything()}.Assess(Objects{Pods: []corev1.Pod{pod}}, time.Now())
		if seen.Presence != dr.PresenceUnmounted || seen.BarePods != mayEnd {
			t.Errorf("with restartPolicy %s: got %+v", policy, seen)
		}
	}
}

func TestObserveFindsEachKindOfWorkload(t *testing.T) {
	web := metav1.ObjectMeta{Namespace: "shop", Name: "web"}
	reader := fake.NewClientBuilder().WithObjects(
		&appsv1.Deployment{ObjectMeta: web}, &appsv1.StatefulSet{ObjectMeta: web}, &appsv1.DaemonSet{ObjectMeta: web}, &corev1.ReplicationController{ObjectMeta: web},
	).Build()
	application := Application{Namespaces: []string{"shop"}, Selector: labels.Everything()}
	objects, err := application.Observe(t.Context(), reader)
	if seen, _ := application.Assess(objects, time.Now()); err != nil || len(objects.Workloads) != 4 || seen.Waiting != "DaemonSet shop/web to be ready" {
		t.Errorf("found %d workloads and waits for %q, with the error %v", len(objects.Workloads), seen.Waiting, err)
	}
}
