package hubloss

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/storage"
)

const (
	east, west = lab.East, lab.West
	// Each sync of a mover starts pods, so only mirrors have a shorter interval than the lab's.
	mirrorInterval = "3s"
)

// world is a lab with an application for each way of deploying and of replicating.
type world struct {
	*WithT
	*app.Fleet
	t    *testing.T
	apps []*subject
}

// subject is an application, with what was last noted of it.
type subject struct {
	*app.App
	gitOps        bool
	home, lineage string
	pod           types.UID
	records       app.Records
}

func newWorld(t *testing.T) *world {
	w, ctx := &world{WithT: NewWithT(t), t: t}, t.Context()
	l, err := lab.Up(ctx, t.ArtifactDir(), lab.Options{})
	w.must(err)
	t.Cleanup(func() { w.must(l.Down()) })
	w.Fleet, err = app.Connect(l)
	w.must(err)
	for _, site := range []string{east, west} {
		w.must(w.Client(site).Create(ctx, storage.ReplicationClass(mirrorInterval)))
	}
	policy := &dr.DRPolicy{Spec: dr.DRPolicySpec{DRClusters: []string{east, west}, Replication: dr.Replication{SchedulingInterval: mirrorInterval}}}
	policy.Name = "brisk"
	w.must(w.Hub.Create(ctx, policy))
	for _, s := range []*subject{
		w.add("gitops-mirrored", "mirrored"), w.add("gitops-standard", "standard"), w.add("plain-mirrored", "mirrored"), w.add("wiki", "standard"),
	} {
		if s.StorageClass == "mirrored" {
			s.Policy = policy.Name
		}
		w.deploy(s)
	}
	w.awaitProtection(dr.PhaseDeployed)
	w.note()
	return w
}

func (w *world) add(name, class string) *subject {
	s := &subject{App: w.New(name), gitOps: strings.HasPrefix(name, "gitops"), home: east}
	if s.StorageClass = class; !s.gitOps {
		s.Placement = app.Placement
	}
	w.apps = append(w.apps, s)
	return s
}

func (w *world) deploy(s *subject) {
	ctx := w.t.Context()
	if s.gitOps {
		w.must(s.Deploy(ctx))
		return
	}
	namespace := &corev1.Namespace{}
	namespace.Name = s.Namespace
	w.must(w.Client(east).Create(ctx, namespace))
	install := w.Lab.Kubectl(ctx, east, "-n", s.Namespace, "apply", "-f", "-")
	install.Stdin = strings.NewReader(s.Source().Data["workload.yaml"])
	w.must(install.Run())
	_, err := s.AwaitWrites(ctx, east)
	w.must(err)
	drpc := s.NewDRPC()
	drpc.Spec.KubeObjectProtection = &dr.KubeObjectProtection{}
	w.must(s.Create(ctx, s.NewPlacement(), drpc))
}

func (w *world) must(err error) {
	w.t.Helper()
	w.Expect(err).NotTo(HaveOccurred())
}

func (w *world) each(do func(context.Context, *subject) error) {
	w.t.Helper()
	for _, s := range w.apps {
		w.must(do(w.t.Context(), s))
	}
}

func (w *world) await(s *subject, goals ...app.Goal) *dr.DRPlacementControl {
	w.t.Helper()
	drpc, err := s.Await(w.t.Context(), goals...)
	w.must(err)
	return drpc
}

// awaitProtection waits until all that was written so far is safe on the peer.
func (w *world) awaitProtection(phase dr.Phase) {
	w.t.Helper()
	now := time.Now()
	for _, s := range w.apps {
		w.await(s, app.Settled(phase), app.SyncedAfter(now))
	}
}

// note remembers each application's lineage, pod and records.
func (w *world) note() {
	for _, s := range w.apps {
		s.lineage = w.group(s, s.home).Spec.Order.Lineage
		s.pod, s.records = w.running(s)
	}
}

func (w *world) running(s *subject) (types.UID, app.Records) {
	w.t.Helper()
	records, err := s.AwaitWrites(w.t.Context(), s.home)
	w.must(err)
	pod, err := s.AwaitPod(w.t.Context(), s.home)
	w.must(err)
	return pod.UID, records
}

// expectUntouched checks that the noted pods still write, and that no other copy runs.
func (w *world) expectUntouched() {
	w.t.Helper()
	for _, s := range w.apps {
		pod, records := w.running(s)
		w.Expect(pod).To(Equal(s.pod), s.Name)
		w.Expect(records.Extends(s.records)).To(BeTrue(), s.Name)
		w.Expect(records.Runs()).To(HaveLen(len(s.records.Runs())), s.Name)
		var pods corev1.PodList
		w.must(w.Client(map[string]string{east: west, west: east}[s.home]).List(w.t.Context(), &pods, client.MatchingLabels(s.Labels())))
		w.Expect(pods.Items).To(BeEmpty(), s.Name)
	}
}

func (w *world) expectSameLineage() {
	w.t.Helper()
	for _, s := range w.apps {
		w.Expect(w.await(s).Status.Protection.Lineage).To(Equal(s.lineage), s.Name)
	}
}

func (w *world) group(s *subject, site string) *dr.VolumeReplicationGroup {
	group := &dr.VolumeReplicationGroup{}
	w.must(w.Client(site).Get(w.t.Context(), s.Key(), group))
	return group
}

// awaitReplication waits until each primary's agent has put a new point away from its site.
func (w *world) awaitReplication() {
	w.t.Helper()
	now := time.Now()
	w.each(func(ctx context.Context, s *subject) error {
		var groups dr.VolumeReplicationGroupList
		return app.Until(ctx, w.Client(s.home), &groups, func() bool {
			return len(groups.Items) == 1 && groups.Items[0].Status.LastGroupSync != nil && groups.Items[0].Status.LastGroupSync.CaptureTime.After(now)
		}, app.Named(s.Namespace, s.Name))
	})
}

// advice is what a DRPlacementControl says once it waits for a person.
func (w *world) advice(s *subject) string {
	w.t.Helper()
	drpc := w.await(s, app.Is(dr.PhaseWaitForUser), app.IsFalse(dr.ConditionAvailable, dr.ReasonSpecDisagrees))
	return meta.FindStatusCondition(drpc.Status.Conditions, dr.ConditionAvailable).Message
}

// confirm sets the annotation that the advice names.
func (w *world) confirm(s *subject) {
	w.t.Helper()
	annotation := regexp.MustCompile(`set the annotation (\S+)`).FindStringSubmatch(w.advice(s))
	w.Expect(annotation).NotTo(BeNil())
	output, err := w.Lab.Kubectl(w.t.Context(), lab.Hub, "-n", s.Namespace, "annotate", "drpc", s.Name, annotation[1]).CombinedOutput()
	w.Expect(err).NotTo(HaveOccurred(), "%s", output)
}

// resumeGitOps is the guide's last step.
func (w *world) resumeGitOps() {
	w.each(func(ctx context.Context, s *subject) error {
		if err := s.AwaitDecision(ctx, s.home); err != nil || !s.gitOps {
			return err
		}
		return s.Create(ctx, s.Source())
	})
}
