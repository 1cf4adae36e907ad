package hook

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func TestAHookFailsIfItsContainerRestartsBeforeThePostHook(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*corev1.Pod)
		fails  bool
	}{
		"it runs on":                 {func(*corev1.Pod) {}, false},
		"another container restarts": {func(pod *corev1.Pod) { pod.Status.ContainerStatuses[1].RestartCount++ }, false},
		"it restarts":                {func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].RestartCount++ }, true},
		"a new pod has its name":     {func(pod *corev1.Pod) { pod.UID = "new" }, true},
	} {
		t.Run(name, func(t *testing.T) {
			g, pod := NewWithT(t), &podIn(corev1.PodRunning)[0]
			pod.Spec.Containers = []corev1.Container{{Name: "db"}, {Name: "metrics"}}
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "db", RestartCount: 2}, {Name: "metrics"}}
			runner := func() Runner { return Runner{Pods: fake.NewClientBuilder().WithObjects(pod.DeepCopy()).Build()} }
			calls, _, err := runner().Find(t.Context(), []string{"shop"}, []lifeboatv1.Hook{{Name: "lock"}})
			g.Expect(calls, err).To(ConsistOf(Satisfy(Call.Runs)))

			c.change(pod)
			session := Session{runner: runner(), holding: calls}
			if failures := session.Post(t.Context()); c.fails {
				g.Expect(failures).To(ConsistOf(MatchError(ContainSubstring("container db restarted"))))
			} else {
				g.Expect(failures).To(BeEmpty())
			}
		})
	}
}
