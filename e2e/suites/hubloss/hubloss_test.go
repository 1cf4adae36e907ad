package hubloss

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
)

// TestLostHub's parts follow each other in one lab, and each wipes its hub.
func TestLostHub(t *testing.T) {
	ctrl.SetLogger(logr.Discard())
	w := newWorld(t)
	saved := w.saveSpecs()
	for _, part := range []struct {
		name string
		play func(*world, *shell.Shell)
	}{
		{"H3 deleted groups are made anew", deletedGroupsAreMadeAnew},
		{"the guide recovers from one site", theGuideRecoversFromOneSite},
		{"H1 old specs move nothing", oldSpecsMoveNothing},
		{"H2 the hub is lost with the primary", theHubIsLostWithThePrimary},
	} {
		if !t.Run(part.name, func(t *testing.T) { part.play(&world{NewWithT(t), w.Fleet, t, w.apps}, saved) }) {
			return
		}
	}
}

func deletedGroupsAreMadeAnew(w *world, saved *shell.Shell) {
	w.wipe()
	for _, site := range []string{east, west} {
		w.each(func(ctx context.Context, s *subject) error { return w.Client(site).Delete(ctx, w.group(s, site)) })
		var groups dr.VolumeReplicationGroupList
		w.must(app.Until(w.t.Context(), w.Client(site), &groups, func() bool { return len(groups.Items) == 0 }))
	}
	w.applySpecs(saved)
	w.resumeGitOps()
	w.awaitProtection(dr.PhaseDeployed)
	w.expectSameLineage()
	w.expectUntouched()
	w.note()
}

// The specs are from before the failover. The copy has lost its keys, so the hub gets them from the agents.
func oldSpecsMoveNothing(w *world, saved *shell.Shell) {
	const readKeys = `kubectl -n lifeboat-system get secrets -o jsonpath='{.items[*].data.key}'`
	sh := shell.New(w.t, w.Lab)
	keys := sh.Run(readKeys)
	w.Expect(strings.Fields(keys)).To(HaveLen(2))
	w.must(os.Remove(filepath.Join(saved.Dir, keysFile)))
	w.note()
	generations := func() (all []int64) {
		for _, s := range w.apps {
			all = append(all, w.group(s, east).Generation, w.group(s, west).Generation)
		}
		return all
	}
	before := generations()

	w.wipe()
	w.applySpecs(saved)
	for _, s := range w.apps {
		w.Expect(w.advice(s)).To(And(ContainSubstring("prefers east"), ContainSubstring("set action Failover with failoverCluster west")))
	}
	w.awaitReplication()
	w.Expect(generations()).To(Equal(before), "an order was sent")
	w.Expect(sh.Run(readKeys)).To(Equal(keys))

	w.each(func(ctx context.Context, s *subject) error { return s.Failover(ctx, west) })
	w.resumeGitOps()
	w.awaitProtection(dr.PhaseFailedOver)
	w.expectSameLineage()
	w.expectUntouched()
}

// Half of the specs already ask for the failover when the new hub first sees them. The other half are known only to east's store.
func theHubIsLostWithThePrimary(w *world, _ *shell.Shell) {
	w.note()
	w.awaitProtection(dr.PhaseFailedOver)
	saved := w.saveSpecs()
	w.must(w.Lab.Kill(west))
	w.wipe()
	ctx := w.t.Context()
	for _, s := range w.apps[1:3] {
		w.must(w.Client(east).Delete(ctx, w.group(s, east)))
		var groups dr.VolumeReplicationGroupList
		w.must(app.Until(ctx, w.Client(east), &groups, func() bool { return len(groups.Items) == 0 }, app.Named(s.Namespace, s.Name)))
	}
	saved.Run("rm " + applicationsFile)
	w.applySpecs(saved)
	for i, s := range w.apps {
		drpc := s.NewDRPC()
		if !s.gitOps {
			drpc.Spec.KubeObjectProtection = &dr.KubeObjectProtection{}
		}
		drpc.Spec.PreferredCluster = west
		if i%3 == 0 {
			drpc.Spec.Action, drpc.Spec.FailoverCluster = dr.ActionFailover, east
		}
		w.must(s.Create(ctx, s.NewPlacement(), drpc))
	}
	for i, s := range w.apps {
		if s.home = east; i%3 == 0 {
			w.confirm(s)
		} else {
			w.await(s, app.Goal{Name: "the adoption", Holds: func(s *dr.DRPlacementControlStatus) bool { return s.Protection != nil && s.Protection.Live != nil }})
			w.must(s.Failover(ctx, east))
		}
	}
	w.resumeGitOps()
	for _, s := range w.apps {
		w.await(s, app.Is(dr.PhaseFailedOver))
	}
	w.expectSameLineage()
	w.expectNoLoss()
}

func (w *world) expectNoLoss() {
	w.t.Helper()
	for _, s := range w.apps {
		_, records := w.running(s)
		w.Expect(records.Extends(s.records)).To(BeTrue(), "%s had %s, and has %s", s.Name, s.records, records)
	}
}
