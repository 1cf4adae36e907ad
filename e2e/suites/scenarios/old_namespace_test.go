package scenarios

import (
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

// deleteNamespace deletes the application's namespace on a site, and keeps it Terminating. The function that it
// returns checks that PeerReady is False, lets the namespace go, and waits until Lifeboat has made a new one.
func (s *scene) deleteNamespace(site string) (awaitReplacement func()) {
	s.t.Helper()
	old := s.namespace()
	s.edit(site, old, func() { old.Finalizers = append(old.Finalizers, "lab.lifeboat.io/hold") })
	s.must(s.Client(site).Delete(s.ctx, old))
	return func() {
		s.t.Helper()
		s.stays(app.IsFalse(dr.ConditionPeerReady))
		s.must(s.Client(site).Patch(s.ctx, s.namespace(), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
		var list corev1.NamespaceList
		s.until("a new namespace", site, &list, func() bool { return len(list.Items) == 1 && list.Items[0].UID != old.UID }, app.Named("", s.Namespace))
	}
}

func theOldNamespaceIsDeletedAfterARelocation(s *scene) {
	s.start()
	onWest := s.relocate(west)
	awaitReplacement := s.deleteNamespace(east)
	awaitReplacement()
	s.undisturbed(onWest)
	s.failOver(east, s.safeRecords(west, dr.PhaseRelocated))
}

func theOldNamespaceIsDeletedAfterARelocationWithoutGitOps(s *scene) {
	s.WithoutGitOps()
	s.note(east, "setting", "kept")
	theOldNamespaceIsDeletedAfterARelocation(s)
	s.Eventually(s.notes).WithArguments(east).Should(HaveKeyWithValue("setting", "kept"))
}

// East is cut off, so its copy has not been cleaned up when the namespace is deleted.
func theOldNamespaceIsDeletedAfterAFailover(s *scene) {
	safe := s.start()
	var (
		onWest           app.Records
		awaitReplacement func()
	)
	s.during(func() {
		onWest = s.failOver(west, safe)
		awaitReplacement = s.deleteNamespace(east)
	})
	awaitReplacement()
	s.await(app.Settled(dr.PhaseFailedOver), app.SyncedAfter(time.Now()))
	s.undisturbed(onWest)
	s.relocate(east)
}

func theOldNamespaceIsDeletedAfterAFailoverWithoutGitOps(s *scene) {
	s.WithoutGitOps()
	theOldNamespaceIsDeletedAfterAFailover(s)
}
