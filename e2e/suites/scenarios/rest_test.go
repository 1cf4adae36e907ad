package scenarios

import (
	"fmt"
	"maps"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rulev1 "github.com/lifeboat-dr/lifeboat/api/apps/v1"
	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// With a long interval no sync is due, so only heartbeats may write. A refused object must not spin either.
func nothingIsWrittenAtRest(s *scene) {
	policy := s.ownPolicy(east, west)
	policy.Spec.SchedulingInterval = "5m"
	s.create(policy)
	s.deploy()
	refused := s.sibling("refused")
	refused.create(refused.NewDRPC())
	refused.refused(dr.ReasonPlacementNotFound, refused.Name)
	s.await(app.Settled(dr.PhaseDeployed))
	s.relocate(west)
	s.await(app.IsTrue(dr.ConditionWorkloadsReady))
	s.must(s.AwaitHubSaved(s.ctx))

	var settled map[string]string
	s.Eventually(func() bool {
		before := settled
		settled = s.versions()
		return maps.Equal(before, settled)
	}).WithPolling(aWhile).Should(BeTrue(), "writes never stop")
	s.Consistently(s.versions, 2*lifeboatv1.HeartbeatInterval+aWhile, aWhile).Should(BeComparableTo(settled))
}

// versions maps all that Lifeboat writes, but for what carries a heartbeat, to its version.
func (s *scene) versions() map[string]string {
	versions := map[string]string{}
	add := func(cluster string, lists ...client.ObjectList) {
		for _, list := range lists {
			s.must(s.Client(cluster).List(s.ctx, list))
			s.must(meta.EachListItem(list, func(item runtime.Object) error {
				object, _ := item.(client.Object)
				_, isWork := item.(*workv1.ManifestWork)
				probed := isWork && object.GetName() == controller.AgentWorkName && s.Lab.Pulls()
				if view, ok := item.(*viewv1.ManagedClusterView); !probed && (!ok || s.owns(view.ObjectMeta)) {
					versions[fmt.Sprintf("%s %T %s", cluster, object, client.ObjectKeyFromObject(object))] = object.GetResourceVersion()
				}
				return nil
			}))
		}
	}
	add(lab.Hub, &dr.DRPlacementControlList{}, &dr.DRPolicyList{}, &dr.DRClusterList{}, &lifeboatv1.BackupBucketList{}, &rulev1.PlacementRuleList{},
		&clusterv1.ManagedClusterList{}, &workv1.ManifestWorkList{}, &viewv1.ManagedClusterViewList{}, &corev1.SecretList{}, &corev1.EventList{})
	for _, site := range []string{east, west} {
		add(site, &dr.VolumeReplicationGroupList{}, &replicationv1.VolumeReplicationList{},
			&corev1.PersistentVolumeList{}, &corev1.PersistentVolumeClaimList{}, &corev1.SecretList{})
		versions["store "+site] = fmt.Sprint(s.labStore(site).records(s))
	}
	return versions
}
