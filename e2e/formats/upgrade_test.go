package formats_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/formats"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// TestThisReleaseTakesOver starts from what an earlier release left on the hub and the standby, with the primary dead.
func TestThisReleaseTakesOver(t *testing.T) {
	ctrl.SetLogger(logr.Discard())
	formats.Each(t, func(t *testing.T, fixture formats.Fixture) {
		u := newUpgrade(t, fixture)
		u.expectEveryFieldKnown()
		u.addNewerPoint(u.shop)
		u.load()

		u.standbyAppliesTheNewestPoint()
		u.standbyNamesANewerPoint()
		u.failoverPassesANewerPointOnlyByName()
		u.backupsAreRestored()
		u.aNewerLedgerIsLeftAlone()
	})
}

func (u *upgrade) standbyAppliesTheNewestPoint() {
	u.Eventually(func() (string, error) {
		var waiting corev1.PersistentVolumeClaimList
		if err := u.east.List(u.ctx, &waiting, client.InNamespace(formats.Moved)); err != nil || len(waiting.Items) != 1 {
			return "", err
		}
		return u.files(formats.Moved, waiting.Items[0].Name)
	}).Should(Equal(u.fixture.Read(u.t, formats.NewestFiles)))
}

func (u *upgrade) standbyNamesANewerPoint() {
	u.Eventually(func() ([]metav1.Condition, error) {
		var group dr.VolumeReplicationGroup
		err := u.east.Get(u.ctx, u.shop.Group(), &group)
		return group.Status.Conditions, err
	}).Should(ContainElement(And(HaveField("Reason", string(dr.ReasonNewerFormat)), HaveField("Message", ContainSubstring("format version 255")))))
}

// The base point has the application as a relocation stopped it.
func (u *upgrade) failoverPassesANewerPointOnlyByName() {
	before := u.storedLedger(u.wiki)
	u.addNewerPoint(u.wiki)
	u.must(u.wiki.Failover(u.ctx, lab.East))
	refused, err := u.wiki.Await(u.ctx, app.IsFalse(dr.ConditionAvailable, dr.ReasonNewerFormat))
	u.must(err)
	u.Expect(refused.Status.Conditions[0].Message).To(ContainSubstring("format version 255"))
	u.Expect(refused.Status.Protection.Live).To(Equal(before.Live))

	u.must(u.wiki.Edit(u.ctx, func(spec *dr.DRPlacementControlSpec) { spec.RecoveryPoint = before.Live.BasePoint }))
	moved, err := u.wiki.Await(u.ctx, app.Is(dr.PhaseFailedOver))
	u.must(err)
	u.Expect(moved.Status.Protection.Lineage).To(Equal(before.Lineage))
	u.Expect(moved.Status.Protection.Live.Epoch.Number).To(BeNumerically(">", before.Live.Epoch.Number))
	u.expectApplication(formats.Moved, formats.BaseFiles)
}

// One Backup was loaded as it was stored, and the other comes from the catalog.
func (u *upgrade) backupsAreRestored() {
	files := u.restore(formats.FilesBackup, map[string]string{formats.Moved: "copy"})
	if os.Geteuid() == 0 {
		u.Expect(files.Phase).To(Equal(lifeboatv1.PhaseCompleted), files.Message)
	} else {
		u.Expect(files.Message).To(Or(BeEmpty(), ContainSubstring("could not set the owner")))
	}
	u.expectApplication("copy", formats.NewestFiles)

	u.Eventually(u.Hub.Get).WithArguments(u.ctx, client.ObjectKey{Namespace: lab.Namespace, Name: formats.DumpBackup}, &lifeboatv1.Backup{}).Should(Succeed())
	dump := u.restore(formats.DumpBackup, nil)
	u.Expect(dump.Phase).To(Equal(lifeboatv1.PhaseCompleted), dump.Message)
	dir, err := u.wiki.Volume(u.ctx, lab.East)
	u.must(err)
	u.Expect(os.ReadFile(filepath.Join(dir, "loaded"))).To(BeEquivalentTo(u.fixture.Read(u.t, formats.Dump)))
}

func (u *upgrade) aNewerLedgerIsLeftAlone() {
	drpc := &dr.DRPlacementControl{ObjectMeta: u.shop.Meta()}
	u.must(u.Hub.Status().Patch(u.ctx, drpc, client.RawPatch(types.MergePatchType, []byte(`{"status":{"protection":{"formatVersion":255}}}`))))
	u.must(u.shop.Failover(u.ctx, lab.East))
	edited, err := u.shop.DRPC(u.ctx)
	u.must(err)
	u.Eventually(func() ([]corev1.Event, error) {
		var events corev1.EventList
		err := u.Hub.List(u.ctx, &events, client.InNamespace(drpc.Namespace))
		return events.Items, err
	}).Should(ContainElement(And(
		HaveField("InvolvedObject.ResourceVersion", edited.ResourceVersion),
		HaveField("Message", ContainSubstring("status.protection has format version 255")),
	)))
	u.Expect(u.shop.DRPC(u.ctx)).To(HaveField("Status", drpc.Status))
}
