package scenarios

import (
	"os"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/node"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/storage"
)

// fault hinders one application on one site until it is lifted.
type fault func(s *scene, site string) (lift func())

// method is a way to replicate volumes, with the means to hinder it.
type method struct {
	storageClass string
	// interval is that of the scenarios' usual policy.
	interval dr.Interval
	// byStorage means that VolumeReplications drive it.
	byStorage bool
	// stallSync keeps a primary's writes from leaving its site.
	stallSync fault
	// stallResync keeps a former primary from catching up.
	stallResync fault
	// stallPromotion keeps a standby from making its volumes usable.
	stallPromotion fault
}

var (
	byStorage = method{
		storageClass: "mirrored", interval: "3s", byStorage: true,
		stallSync: annotated(storage.PauseSync), stallResync: annotated(storage.HoldResync), stallPromotion: annotated(storage.FreezeStatus),
	}
	// Each sync starts pods, so two cores can't afford a shorter interval.
	byMover = method{
		storageClass: "standard", interval: "15s",
		stallSync: annotated(node.HoldMovers), stallResync: annotated(node.HoldMovers), stallPromotion: holdWaitingClaim,
	}
)

// everything reports whether the scenarios that hold for any method run with each.
func everything() bool { return os.Getenv("LIFEBOAT_TEST_ALL") == "1" }

// holdWaitingClaim keeps a standby's volume from being handed over.
func holdWaitingClaim(s *scene, site string) func() {
	s.t.Helper()
	const finalizer = "lab.lifeboat.io/hold"
	claim := s.waitingClaim(site)
	s.edit(site, claim, func() { controllerutil.AddFinalizer(claim, finalizer) })
	return func() {
		s.must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
			s.get(site, claim)
			controllerutil.RemoveFinalizer(claim, finalizer)
			return s.Client(site).Update(s.ctx, claim)
		}))
	}
}

// annotated is a fault of a stand-in, set on the application's namespace.
func annotated(annotation string) fault {
	return func(s *scene, site string) func() {
		s.t.Helper()
		namespace := s.namespace()
		s.must(client.IgnoreAlreadyExists(s.Client(site).Create(s.ctx, namespace)))
		set := func(value string) {
			s.edit(site, namespace, func() { metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, annotation, value) })
		}
		set("true")
		return func() { set("false") }
	}
}

// awaitReplication waits until the application's one VolumeReplication on a site is as wanted.
func (s *scene) awaitReplication(site string, wanted func(*replicationv1.VolumeReplication) bool) {
	s.t.Helper()
	var list replicationv1.VolumeReplicationList
	s.until("the VolumeReplication", site, &list, func() bool { return len(list.Items) == 1 && wanted(&list.Items[0]) }, client.InNamespace(s.Namespace))
}
