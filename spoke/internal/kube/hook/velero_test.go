package hook

import (
	"context"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// annotated is a running pod with the containers db and side. Each setting reads as in "pre.command=sync".
func annotated(settings ...string) *corev1.Pod {
	pod := &podIn(corev1.PodRunning)[0]
	pod.Spec.Containers, pod.Annotations = []corev1.Container{{Name: "db"}, {Name: "side"}}, map[string]string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		pod.Annotations[strings.NewReplacer("pre.", veleroPre, "post.", veleroPost, "legacy.", veleroLegacy).Replace(key)] = value
	}
	return pod
}

func describe(call Call) (text string) {
	if call.invalid != nil {
		return call.invalid.Error()
	}
	if call.Pre != nil {
		text = fmt.Sprintf("pre %s %q %s %v;", call.In.Container, call.Pre.Command, call.Pre.Timeout.Or(defaultTimeout), call.continues)
	}
	if call.Post != nil {
		text += fmt.Sprintf("post %s %q %s;", call.postIn.Container, call.Post.Command, call.Post.Timeout.Or(defaultTimeout))
	}
	return text
}

func TestVelerosAnnotations(t *testing.T) {
	inSpec := []Call{{In: lifeboatv1.PodContainer{Namespace: "shop", Pod: "db-0", Container: "db"}, Hook: lifeboatv1.Hook{Pre: &lifeboatv1.Command{Command: []string{"lock"}}}}}
	for _, c := range []struct {
		settings []string
		want     string
		warnings int
	}{
		{[]string{"pre.command=/bin/my flush\n"}, `pre db ["/bin/my flush"] 30s false;`, 0},
		{[]string{"pre.command=\r\n[\"a\",\r\n \"$b c\"]\n", "pre.timeout=1.5m", "pre.on-error=continue"}, `pre db ["a" "$b c"] 1m30s true;`, 0},
		{[]string{"pre.command=a", "post.command=b", "post.container=side", "post.timeout=2500ms"}, `pre db ["a"] 30s false;post side ["b"] 2.5s;`, 0},
		{[]string{"legacy.command=a", "legacy.container=side", "legacy.on-error=Continue"}, `pre side ["a"] 30s true;`, 0},
		{[]string{"legacy.command=a", "legacy.container=side", "pre.command=b"}, `pre db ["b"] 30s false;`, 0},
		{[]string{"pre.command=a", "pre.timeout=60", "pre.on-error=Ignore"}, `pre db ["a"] 30s false;`, 1},
		{[]string{"pre.command=lock", "post.command=b"}, `post db ["b"] 30s;`, 0},
		{[]string{"pre.command=a", "post.command=['b']"}, veleroPost + "command is not a JSON array", 0},
		{[]string{"pre.command=[]"}, veleroPre + "command is not a JSON array", 0},
		{[]string{"post.command=" + strings.Repeat("x", maxArgumentLength+1)}, veleroPost + "command has more than", 0},
		{[]string{"pre.command=a", "pre.container=bd"}, veleroPre + `container names "bd"`, 0},
	} {
		call, warnings := veleroCall(annotated(c.settings...), inSpec)
		if got := describe(call); !strings.HasPrefix(got, c.want) || len(warnings) != c.warnings || call.Runs() != (call.invalid == nil) {
			t.Errorf("%.80q: got %s, %q", c.settings, got, warnings)
		}
	}
}

func TestWhoseAnnotatedHooksRun(t *testing.T) {
	for name, c := range map[string]struct {
		limit            string
		backup, captured bool
		want             int
	}{
		"in a point": {"", false, true, 1}, "a neighbour": {"", true, false, 0}, "never": {"Never", true, true, 0},
		"only in backups": {"backups", true, true, 1}, "so not in a point": {"backups", false, true, 0},
	} {
		pod := annotated("pre.command=a")
		pod.Labels = map[string]string{LabelVeleroHooks: c.limit}
		cluster := fake.NewFakeClient(pod)
		picked := Annotated{Pods: cluster, Backup: c.backup, Captured: func(*corev1.Pod) bool { return c.captured }}
		calls, _, err := Runner{Pods: cluster}.FindAnnotated(t.Context(), []string{"shop"}, picked, nil)
		NewWithT(t).Expect(calls, err).To(HaveLen(c.want), name)
	}
}

func TestAnAnnotatedHookThatCannotRunFailsAfterTheCapture(t *testing.T) {
	pending := annotated("pre.command=a")
	pending.Status.Phase = corev1.PodPending
	for cause, pod := range map[string]*corev1.Pod{"correct the annotation": annotated("pre.command=["), "started during the capture": pending} {
		g := NewWithT(t)
		call, _ := veleroCall(pod, nil)
		session := Runner{Pods: fake.NewFakeClient(annotated())}.Session(nil, nil)
		g.Expect(session.Pre(t.Context(), []Call{call})).To(Succeed())
		g.Expect(session.Post(t.Context())).To(ConsistOf(MatchError(ContainSubstring(cause))))
	}
}

func TestTwoCapturesTakeTurnsInAPod(t *testing.T) {
	g := NewWithT(t)
	call, _ := veleroCall(annotated("pre.command=a"), nil)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	var first, second Session
	g.Expect(first.awaitTurn(cancelled, []Call{call, call})).To(Succeed(), "a hook of the spec may run in the same pod")
	g.Expect(second.awaitTurn(cancelled, []Call{call})).To(MatchError(context.Canceled))
	g.Expect(first.Post(t.Context())).To(BeEmpty())
	g.Expect(second.awaitTurn(cancelled, []Call{call})).To(Succeed())
	second.endTurn()
}
