package backups

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/round"
)

// aWhile is how long a test watches for something that must not happen.
const aWhile = 2 * time.Second

// scene is one test's namespace on the hub and on east, with steps that fail the test instead of returning errors.
type scene struct {
	*WithT
	*app.Fleet
	round.Member
	t   *testing.T
	ctx context.Context
	// bucket names the BackupBucket that new backups go to.
	bucket string
}

func newScene(t *testing.T, fleet *app.Fleet, member round.Member) *scene {
	// The context outlasts the test, for its clean-up.
	s := &scene{WithT: NewWithT(t), Fleet: fleet, t: t, ctx: context.WithoutCancel(t.Context()), bucket: west}
	s.Member = member
	s.SetDefaultEventuallyTimeout(app.Timeout)
	s.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	s.SetDefaultConsistentlyDuration(aWhile)
	s.SetDefaultConsistentlyPollingInterval(aWhile / 10)
	return s.in(member.Namespace)
}

// in is the same scene in another, new namespace.
func (s *scene) in(namespace string) *scene {
	other := *s
	other.Namespace = namespace
	other.create(hub, other.namespace())
	other.create(east, other.namespace())
	return &other
}

func (s *scene) namespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
}

func (s *scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: name}
}

func (s *scene) must(err error) {
	s.t.Helper()
	s.Expect(err).NotTo(HaveOccurred())
}

func (s *scene) create(cluster string, objects ...client.Object) {
	s.t.Helper()
	for _, object := range objects {
		s.must(s.Client(cluster).Create(s.ctx, object))
	}
}

func (s *scene) read(cluster string, object client.Object) error {
	return s.Client(cluster).Get(s.ctx, client.ObjectKeyFromObject(object), object)
}

func (s *scene) patch(cluster string, object client.Object, format string, args ...any) {
	s.t.Helper()
	s.must(s.Client(cluster).Patch(s.ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

// remove deletes an object, and waits until it has gone.
func (s *scene) remove(cluster string, object client.Object) {
	s.t.Helper()
	s.must(s.read(cluster, object))
	s.must(s.Client(cluster).Delete(s.ctx, object))
	uid := object.GetUID()
	s.Eventually(func() (bool, error) {
		err := s.read(cluster, object)
		return err != nil || object.GetUID() != uid, client.IgnoreNotFound(err)
	}).Should(BeTrue(), func() string { return "this does not go:\n" + show(object) })
}

// until waits for a list in the scene's namespace, unless the options name another.
func (s *scene) until(what, cluster string, list client.ObjectList, holds func() bool, options ...client.ListOption) {
	s.t.Helper()
	if err := app.Until(s.ctx, s.Client(cluster), list, holds, append([]client.ListOption{client.InNamespace(s.Namespace)}, options...)...); err != nil {
		s.t.Fatalf("waiting for %s on %s: %v\n%s", what, cluster, err, brief(list))
	}
}

// show is an object or a list as YAML.
func show[T any](value T) string {
	text, _ := yaml.Marshal(value)
	return string(text)
}

// brief is a list's names and statuses.
func brief(list client.ObjectList) string {
	var parsed struct {
		Items []struct {
			Metadata struct{ Name string }
			Status   json.RawMessage
		}
	}
	if err := yaml.Unmarshal([]byte(show(list)), &parsed); err != nil {
		return err.Error()
	}
	return show(parsed.Items)
}

// tryKubectl runs kubectl in the scene's namespace.
func (s *scene) tryKubectl(cluster, input string, args ...string) (string, error) {
	command := s.Lab.Kubectl(s.ctx, cluster, append([]string{"--namespace", s.Namespace}, args...)...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %v: %w: %s", args, err, output)
	}
	return string(output), err
}

func (s *scene) kubectl(cluster string, args ...string) string {
	s.t.Helper()
	output, err := s.tryKubectl(cluster, "", args...)
	s.must(err)
	return output
}

func (s *scene) apply(cluster, manifests string) {
	s.t.Helper()
	_, err := s.tryKubectl(cluster, manifests, "apply", "--server-side", "--validate=false", "--filename=-")
	s.must(err)
}

// events polls the hub's Events about an object, as lines of type, reason and message.
func (s *scene) events(object client.Object) AsyncAssertion {
	return s.Eventually(func() (lines string, _ error) {
		var events corev1.EventList
		err := s.Hub.List(s.ctx, &events, client.InNamespace(object.GetNamespace()), client.MatchingFields{"involvedObject.uid": string(object.GetUID())})
		for _, event := range events.Items {
			lines += fmt.Sprintln(event.Type, event.Reason, event.Message)
		}
		return lines, err
	})
}

// told is the message of a condition while it has a status, or else empty.
func told(conditions []metav1.Condition, conditionType string, status metav1.ConditionStatus) string {
	if c := meta.FindStatusCondition(conditions, conditionType); c != nil && c.Status == status {
		return c.Message
	}
	return ""
}
