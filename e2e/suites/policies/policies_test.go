package policies

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/round"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

type scene struct {
	*WithT
	*app.App
	*shell.Shell
	round.Member
	ctx context.Context
}

func TestPolicies(t *testing.T) {
	l := lab.ForTest(t, lab.Options{North: true})
	fleet, err := app.Connect(l)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	addNorth(t, l)
	newScene := func(t *testing.T, member round.Member) *scene {
		return &scene{NewWithT(t), fleet.New(member.Namespace), shell.New(t, l), member, t.Context()}
	}
	round.Play(t, round.Round{Name: "east is lost", BeginOutage: func(context.Context) error { return l.Kill(lab.East) }},
		[]func(*scene){aStandbyIsReplacedWithoutAGap, aMirrorTakesAnotherInterval, aSurvivorGetsANewStandby}, newScene)
}

// addNorth connects the third site as a person would, mistakes included.
func addNorth(t *testing.T, l *lab.Lab) {
	g, sh, store := NewWithT(t), shell.New(t, l), l.Store(lab.North)
	refused := func(line string, code int, cause string) {
		t.Helper()
		output, got := sh.Try(line)
		g.Expect(got).To(Equal(code))
		g.Expect(output).To(ContainSubstring(cause))
	}
	add := "kubectl lifeboat bucket add north --site north --bucket s3://" + lab.Bucket + "/ --endpoint " + store.Endpoint() + "/ "
	refused("AWS_ACCESS_KEY_ID="+store.AccessKey+" AWS_SECRET_ACCESS_KEY=wrong "+add+"--from-env", 6, "WrongCredentials")
	sh.Run("kubectl wait --for=delete backupbucket/north drcluster/north --timeout=2m")
	refused("kubectl lifeboat policy add east-north --clusters east,north", 2, "north has no bucket yet")

	saved := fmt.Sprintf("\ufeff[personal]\r\naws_access_key_id = mine\r\naws_secret_access_key = not-for-the-fleet\r\n\r\n"+
		"[north]\r\nAWS_ACCESS_KEY_ID = %s\r\naws_secret_access_key = %s\r\n", store.AccessKey, store.SecretKey)
	g.Expect(os.WriteFile(filepath.Join(sh.Dir, "credentials"), []byte(saved), 0o600)).To(Succeed())
	refused(add+"--credentials-file credentials", 2, "set --profile")
	sh.Run(add + "--credentials-file credentials --profile north")
	g.Expect(sh.Run(`kubectl -n lifeboat-system get secrets -o go-template='{{range .items}}{{range .data}}{{base64decode .}}{{end}}{{end}}' | grep -ac not-for-the-fleet || true`)).To(Equal("0\n"))
	refused(add+"--credentials-file credentials --profile north", 6, "exists already")

	sh.Run(`kubectl lifeboat policy add east-north --clusters east,north --interval 10s
kubectl lifeboat policy add west-north --clusters west,north --interval 10s
kubectl lifeboat policy add slow --clusters east,west
kubectl lifeboat policy add odd --clusters east,west --interval 1h30m
kubectl lifeboat policy check east-north`)
}

func (s *scene) deploy() {
	s.Expect(s.Deploy(s.ctx)).To(Succeed())
	s.await(app.Settled(dr.PhaseDeployed))
}

func (s *scene) await(goals ...app.Goal) *dr.DRPlacementControl {
	drpc, err := s.Await(s.ctx, goals...)
	s.Expect(err).NotTo(HaveOccurred())
	return drpc
}

func (s *scene) set(policy string) string {
	return fmt.Sprintf("kubectl lifeboat -n %s policy set %s %s", s.Key().Namespace, s.Name, policy)
}

// changeWithoutAGap looks at every status that the hub writes, until the change is complete.
func (s *scene) changeWithoutAGap(policy string) {
	drpc := s.await()
	statuses, err := s.Hub.Watch(s.ctx, &dr.DRPlacementControlList{}, app.Named(drpc.Namespace, drpc.Name))
	s.Expect(err).NotTo(HaveOccurred())
	defer statuses.Stop()
	s.Run(s.set(policy))
	for event := range statuses.ResultChan() {
		status := event.Object.(*dr.DRPlacementControl).Status
		for _, conditionType := range []string{dr.ConditionProtected, dr.ConditionPeerReady} {
			condition := conditions.Of(status.Conditions, conditionType)
			s.Expect(condition.IsTrue()).To(BeTrue(), "%s: %s", conditionType, condition.Message)
		}
		if status.Protection.Policy == policy && conditions.Of(status.Conditions, dr.ConditionPolicyInForce).IsZero() {
			return
		}
	}
	s.Expect(s.ctx.Err()).To(HaveOccurred(), "the watch has ended before the change")
}

func (s *scene) failOver(to string, written app.Records) {
	s.Expect(s.Failover(s.ctx, to)).To(Succeed())
	s.await(app.Is(dr.PhaseFailedOver))
	records, err := s.AwaitWrites(s.ctx, to)
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(records.Extends(written)).To(BeTrue(), "%s has %s, after %s", to, records, written)
}

func (s *scene) synced(cluster string) app.Records {
	records, err := s.AwaitWrites(s.ctx, cluster)
	s.Expect(err).NotTo(HaveOccurred())
	s.await(app.SyncedAfter(time.Now()))
	return records
}

func aStandbyIsReplacedWithoutAGap(s *scene) {
	s.WithoutGitOps()
	s.StorageClass = "standard"
	s.deploy()
	output, code := s.Try(s.set("west-north"))
	s.Expect(code).To(Equal(6))
	s.Expect(output).To(And(ContainSubstring("lacks east"), ContainSubstring("set back to "+lab.Policy)))

	s.changeWithoutAGap("east-north")
	s.Expect(s.Run(fmt.Sprintf("kubectl lifeboat -n %s backup ls %s %s/%s --via north", s.Key().Namespace, s.Name, s.App.Namespace, s.PVC()))).To(ContainSubstring("MODIFIED"))
	s.Expect(s.Run("kubectl --kubeconfig .lab/west.kubeconfig -n " + s.App.Namespace + " get vrg,pvc -o name")).To(BeEmpty())
	written := s.synced(lab.East)
	s.Expect(s.During(func() { s.failOver(lab.North, written) })).To(Succeed())
}

func aMirrorTakesAnotherInterval(s *scene) {
	s.Policy = "slow"
	s.deploy()
	for policy, cause := range map[string]string{"odd": "no replication class", "east-north": "can't point a mirror"} {
		output, code := s.Try(s.set(policy))
		s.Expect(code).To(Equal(6))
		s.Expect(output).To(ContainSubstring(cause))
	}

	s.Run(s.set(lab.Policy))
	s.synced(lab.East)
	var mirror replicationv1.VolumeReplication
	var class replicationv1.VolumeReplicationClass
	s.Expect(s.Client(lab.East).Get(s.ctx, client.ObjectKey{Namespace: s.App.Namespace, Name: s.PVC()}, &mirror)).To(Succeed())
	s.Expect(s.Client(lab.East).Get(s.ctx, client.ObjectKey{Name: mirror.Spec.VolumeReplicationClass}, &class)).To(Succeed())
	s.Expect(class.Spec.Parameters).To(HaveKeyWithValue("schedulingInterval", "10s"))

	written := s.synced(lab.East)
	s.await(app.Settled(dr.PhaseDeployed))
	s.changeWithoutAGap("slow")
	s.Expect(s.During(func() { s.failOver(lab.West, written) })).To(Succeed())
}

func aSurvivorGetsANewStandby(s *scene) {
	s.WithoutGitOps()
	s.StorageClass = "standard"
	s.deploy()
	written := s.synced(lab.East)
	s.Expect(s.During(func() {
		s.failOver(lab.West, written)
		s.Expect(s.Run(s.set("west-north"))).To(And(ContainSubstring("can fail over to north"), ContainSubstring("east has yet to leave")))
		written = s.synced(lab.West)
		s.Run(fmt.Sprintf("kubectl lifeboat -n %s relocate %s --to north", s.Key().Namespace, s.Name))
		records, err := s.AwaitWrites(s.ctx, lab.North)
		s.Expect(err).NotTo(HaveOccurred())
		s.Expect(records.Extends(written)).To(BeTrue())
	})).To(Succeed())
}
