package scenarios

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

const extra = "extra"

// startWithExtraClaim starts the application, adds a PVC later, and returns the path of the file on that.
func (s *scene) startWithExtraClaim() string {
	s.t.Helper()
	s.start()
	path := s.addClaim(east, extra)
	added := time.Now()
	s.await(protects(s.PVC(), extra))
	s.await(app.Settled(dr.PhaseDeployed), app.SyncedAfter(added))
	return path
}

func aLaterPVCMovesToo(s *scene) {
	s.startWithExtraClaim()
	s.failOver(west, s.safeRecords(east, dr.PhaseDeployed))
	s.Expect(os.ReadFile(filepath.Join(s.volume(west, extra), extra))).To(BeEquivalentTo(extra))
}

func twoHundredPVCsMoveAndReturn(s *scene) {
	s.Policy = lab.Policy
	s.start()
	var names []string
	for i := range 199 {
		names = append(names, fmt.Sprint(extra, "-", i))
		s.addClaim(east, names[i])
	}
	holdsAll := func(site string) {
		for _, name := range names {
			s.Expect(os.ReadFile(filepath.Join(s.volume(site, name), name))).To(BeEquivalentTo(name))
		}
	}
	s.await(protects(append([]string{s.PVC()}, names...)...))
	s.failOver(west, s.safeRecords(east, dr.PhaseDeployed))
	holdsAll(west)
	s.await(app.Settled(dr.PhaseFailedOver))
	s.relocate(east)
	holdsAll(east)

	var works workv1.ManifestWorkList
	s.must(s.Hub.List(s.ctx, &works))
	for _, work := range works.Items {
		if strings.HasPrefix(work.Name, "hub-save-") {
			continue // It has all of the hub's objects, and its own bound.
		}
		s.Expect(json.Marshal(work.Spec)).To(WithTransform(func(spec []byte) int { return len(spec) }, BeNumerically("<", 16<<10)), work.Name)
	}
}

func aDeletedPVCKeepsItsVolumeUntilTheHubAgrees(s *scene) {
	path := s.startWithExtraClaim()
	s.during(func() {
		s.must(s.Client(east).Delete(s.ctx, s.claim(extra)))
		s.gone(east, &corev1.PersistentVolumeClaimList{}, s.Namespace, extra)
		s.Consistently(os.ReadFile).WithArguments(path).Should(BeEquivalentTo(extra))
	})
	s.Eventually(filepath.Dir(path)).ShouldNot(BeADirectory())
	s.await(protects(s.PVC()))
	s.failOver(west, s.safeRecords(east, dr.PhaseDeployed))
	s.Expect(s.Client(west).Get(s.ctx, client.ObjectKeyFromObject(s.claim(extra)), s.claim(extra))).To(Satisfy(apierrors.IsNotFound))
}

func aSelectorThatMatchesNothingStillDeploys(s *scene) {
	drpc := s.NewDRPC()
	drpc.Spec.PVCSelector.MatchLabels = map[string]string{"protect": "yes"}
	s.create(s.Source(), s.NewPlacement(), drpc)
	earlier := s.writes(east)
	s.await(app.Is(dr.PhaseDeployed), app.IsTrue(dr.ConditionAvailable), app.IsFalse(dr.ConditionProtected, dr.ReasonNoPVCs))

	s.must(s.Relocate(s.ctx, west))
	s.refused(dr.ReasonNoPVCs, s.PVC())
	s.must(s.Withdraw(s.ctx))

	pvc := s.claim(s.PVC())
	s.edit(east, pvc, func() { pvc.Labels["protect"] = "yes" })
	s.await(app.Settled(dr.PhaseDeployed), protects(s.PVC()))
	s.undisturbed(earlier)
}

func anAgentNoticesTheStorageCRDs(s *scene) {
	s.Policy = lab.Policy
	s.deploy()
	earlier := s.writes(east)
	agent, _ := s.Lab.Process(east, lab.Lifeboat).ID()
	s.during(func() { s.stays(app.Is(dr.PhaseDeployed), app.IsTrue(dr.ConditionAvailable)) })
	s.awaitReplication(east, func(vr *replicationv1.VolumeReplication) bool { return vr.Status.State == replicationv1.PrimaryState })
	s.await(app.Settled(dr.PhaseDeployed))
	s.undisturbed(earlier)
	s.Expect(agent.Alive()).To(BeTrue(), "the agent must not need a restart")
	s.relocate(west)
}
