package hook

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
)

var db = labels.Set{"app": "db"}

func podIn(phase corev1.PodPhase) []corev1.Pod {
	return []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db-0", Labels: db}, Status: corev1.PodStatus{Phase: phase}}}
}

func TestWhyAHookHasNoPod(t *testing.T) {
	atZero, wanted := []podexec.Template{{Labels: db}}, []podexec.Template{{Labels: db, Wanted: true}}
	for name, c := range map[string]struct {
		selector  string
		pods      []corev1.Pod
		templates []podexec.Template
		want      absence
	}{
		"a misspelt value":                {"app=bd", podIn(corev1.PodRunning), wanted, unknown},
		"a misspelt key":                  {"ap=db", podIn(corev1.PodRunning), wanted, unknown},
		"misspelt, and scaled to zero":    {"app=bd", nil, atZero, unknown},
		"no workload":                     {"app=db", nil, nil, unknown},
		"a role that no running pod has":  {"app=db,role=primry", podIn(corev1.PodRunning), wanted, unknown},
		"scaled to zero":                  {"app=db", nil, atZero, stopped},
		"a role, and scaled to zero":      {"app=db,role=primary", nil, atZero, stopped},
		"a finished pod":                  {"app=db", podIn(corev1.PodSucceeded), nil, stopped},
		"every pod, of none":              {"", nil, nil, stopped},
		"a pending pod":                   {"app=db", podIn(corev1.PodPending), nil, starting},
		"a pod that is yet to be created": {"app=db", nil, wanted, starting},
		"a pod that is being deleted":     {"app=db", podIn(corev1.PodRunning), atZero, stopping},
	} {
		selector, err := labels.Parse(c.selector)
		if got := explain(selector, c.pods, c.templates); got != c.want || err != nil {
			t.Errorf("%s: got %d, %v; want %d", name, got, err, c.want)
		}
	}
}

func TestOnlyTheHooksContainerMustRun(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "db"}, {Name: "metrics"}}}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{
		{Name: "db", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}},
		{Name: "metrics", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
	}
	for container, want := range map[string]bool{"": true, "db": true, "metrics": false} {
		if got := isDown(pod, container); got != want {
			t.Errorf("container %q: got %v", container, got)
		}
	}
}

func TestAHookWithoutAPodFailsAfterTheCapture(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}
	set.Spec.Replicas, set.Spec.Template.Labels = new(int32(0)), db
	cluster := fake.NewClientBuilder().WithObjects(set).Build()
	capture := func(picks labels.Set, during func()) []error {
		runner := Runner{Pods: cluster}
		hook := lifeboatv1.Hook{Name: "flush", PodSelector: *metav1.SetAsLabelSelector(picks), Pre: &lifeboatv1.Command{}, Post: &lifeboatv1.Command{}}
		calls, _, err := runner.Find(ctx, []string{"shop"}, []lifeboatv1.Hook{hook})
		g.Expect(err).NotTo(HaveOccurred())
		session := runner.Session(nil, nil)
		g.Expect(session.Pre(ctx, calls)).To(Succeed())
		during()
		return session.Post(ctx)
	}
	g.Expect(capture(db, func() {})).To(BeEmpty())
	g.Expect(capture(labels.Set{appsv1.StatefulSetPodNameLabel: "db-0"}, func() {})).To(BeEmpty())
	g.Expect(capture(labels.Set{"app": "bd"}, func() {})).To(ConsistOf(MatchError(ContainSubstring(`"app=bd" picks no pod`))))
	g.Expect(capture(db, func() { g.Expect(cluster.Create(ctx, &podIn(corev1.PodRunning)[0])).To(Succeed()) })).
		To(ConsistOf(MatchError(ContainSubstring("started during the capture"))))
}
