package pull

import (
	"context"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

const east, west = lab.East, lab.West

type trial struct {
	*WithT
	*app.App
	ctx context.Context
}

func TestPullLink(t *testing.T) {
	log.SetLogger(logr.Discard())
	fleet, err := app.Connect(lab.ForTest(t, lab.Options{Wiring: lab.PullWiring()}))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	run := func(name string, test func(*trial)) {
		t.Run(name, func(t *testing.T) {
			x := &trial{WithT: NewWithT(t), App: fleet.New(name), ctx: t.Context()}
			x.SetDefaultEventuallyTimeout(app.Timeout)
			x.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
			test(x)
		})
	}
	run("credentials", neitherSideHoldsMoreThanItNeeds)
	run("views", onlyOurViewsOfOurKindsAreServed)
	run("add-on", theAddOnOwnsItsPlacement)
	run("deleted-order", aDeletedOrderComesBack)
	run("round-trip", anApplicationGoesAndReturns)
	run("dead-klusterlet", aDeadKlusterletIsNoticed)
}

func anApplicationGoesAndReturns(x *trial) {
	x.Expect(x.Deploy(x.ctx)).To(Succeed())
	safe := x.writes(east)
	x.Expect(x.Await(x.ctx, app.Settled(dr.PhaseDeployed), app.SyncedAfter(time.Now()))).Error().NotTo(HaveOccurred())

	// An agent starts, and becomes ready, although its hub hangs.
	x.Expect(x.Lab.Cut(east)).To(Succeed())
	x.Expect(x.Lab.Process(east, lab.Lifeboat).Kill()).To(Succeed())
	x.Expect(x.Lab.Start(x.ctx, east)).To(Succeed())

	x.Expect(x.Failover(x.ctx, west)).To(Succeed())
	x.Expect(x.writes(west).Extends(safe)).To(BeTrue(), "west lacks records that were reported safe")
	x.Expect(x.Lab.Heal(east)).To(Succeed())
	x.Expect(x.Await(x.ctx, app.Settled(dr.PhaseFailedOver))).Error().NotTo(HaveOccurred())

	onWest := x.writes(west)
	x.Expect(x.Relocate(x.ctx, east)).To(Succeed())
	x.Expect(x.AwaitDecision(x.ctx, east)).To(Succeed())
	home := x.writes(east)
	x.Expect(home.Extends(onWest) && home.From(west).Newest().Last).To(BeTrue(), "east holds %s, after west held %s", home, onWest)

	x.backUp()

	x.Expect(x.Unprotect(x.ctx)).To(Succeed())
	x.Expect(x.AwaitUnprotected(x.ctx)).To(Succeed())
	for _, site := range []string{east, west} {
		x.Eventually(x.list(lab.Hub, &workv1.ManifestWorkList{}, site)).Should(HaveField("Items", ConsistOf(HaveField("Name", "lifeboat-agent"))))
		x.Eventually(x.list(site, &dr.VolumeReplicationGroupList{}, "")).Should(HaveField("Items", BeEmpty()))
		x.Eventually(x.list(site, &lifeboatv1.AgentTaskList{}, "")).Should(HaveField("Items", BeEmpty()))
		var namespace corev1.Namespace
		x.Expect(x.Client(site).Get(x.ctx, client.ObjectKey{Name: x.Namespace}, &namespace)).To(Succeed())
		x.Expect(namespace.ObjectMeta).To(And(HaveField("DeletionTimestamp", BeNil()), HaveField("OwnerReferences", BeEmpty())))
	}
	x.Expect(x.writes(east).Extends(home)).To(BeTrue(), "the application outlives its protection")
	x.Expect(x.list(east, &corev1.PersistentVolumeList{}, "")()).To(HaveField("Items", ConsistOf(
		HaveField("Spec.PersistentVolumeReclaimPolicy", corev1.PersistentVolumeReclaimDelete))), "its volume has its own reclaim policy again")
}

// Left to itself, a real klusterlet would take minutes.
func aDeletedOrderComesBack(x *trial) {
	order := &lifeboatv1.ClusterAgent{ObjectMeta: named("", lifeboatv1.ClusterAgentName)}
	x.Expect(x.Client(west).Delete(x.ctx, order)).To(Succeed())
	x.Eventually(x.list(west, &lifeboatv1.ClusterAgentList{}, "")).Should(HaveField("Items", ConsistOf(HaveField("Status.Probes", HaveLen(2)))))
}

func (x *trial) backUp() {
	backup := &lifeboatv1.Backup{ObjectMeta: x.Meta(), Spec: lifeboatv1.BackupSpec{Cluster: east, Bucket: west}}
	x.Expect(x.Hub.Create(x.ctx, backup)).To(Succeed())
	x.Eventually(func() (bool, error) {
		err := x.Hub.Get(x.ctx, client.ObjectKeyFromObject(backup), backup)
		return backup.Status.Phase.Final(), err
	}).Should(BeTrue(), "the backup does not end")
	x.Expect(backup.Status).To(HaveField("Phase", lifeboatv1.PhaseCompleted), backup.Status.Message)
}

func (x *trial) writes(site string) app.Records {
	records, err := x.AwaitWrites(x.ctx, site)
	x.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return records
}

func (x *trial) list(cluster string, list client.ObjectList, namespace string) func() (client.ObjectList, error) {
	return func() (client.ObjectList, error) {
		return list, x.Client(cluster).List(x.ctx, list, client.InNamespace(namespace))
	}
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}
