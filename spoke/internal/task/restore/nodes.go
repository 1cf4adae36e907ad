package restore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
)

const selectedNodeAnnotation = "volume.kubernetes.io/selected-node"

// steer has a new volume made where its workload can run, and laid out as it was among the others of its namespace.
func (f *volumeRestorer) steer(ctx context.Context, claim *corev1.PersistentVolumeClaim, saved *backuprecord.Volume, class *storagev1.StorageClass) error {
	var (
		layout []scheduling.Volume
		own    int
	)
	for _, v := range slices.SortedFunc(maps.Values(f.saved), func(a, b *backuprecord.Volume) int { return cmp.Compare(a.Name, b.Name) }) {
		if v == saved {
			own = len(layout)
		}
		if v.Namespace == saved.Namespace {
			layout = append(layout, scheduling.Volume{Namespace: claim.Namespace, Constraints: v.Scheduling, Zone: v.Zone, Node: v.Node})
		}
	}
	return f.Movers.Steer(ctx, claim, class, layout, own)
}

// nodeGroups puts volumes that shared a node on one node again, so that a pod can mount them together.
type nodeGroups struct {
	mu     sync.Mutex
	byNode map[formerNode]*nodeGroup
}

type formerNode struct{ namespace, name string }

type nodeGroup struct {
	// choosing is held while a volume is restored whose node the others will take.
	choosing sync.Mutex
	node     string
}

// place calls restore with the node to use, if any. That returns the node that the volume was made for.
func (n *nodeGroups) place(saved *backuprecord.Volume, class *storagev1.StorageClass, restore func(node string) (string, error)) error {
	if saved.Node == "" || ptr.Deref(class.VolumeBindingMode, "") != storagev1.VolumeBindingWaitForFirstConsumer {
		_, err := restore("")
		return err
	}
	shared := n.of(formerNode{saved.Namespace, saved.Node})
	shared.choosing.Lock()
	if node := shared.node; node != "" {
		shared.choosing.Unlock()
		_, err := restore(node)
		return err
	}
	defer shared.choosing.Unlock()
	var err error
	shared.node, err = restore("")
	return err
}

func (n *nodeGroups) of(former formerNode) *nodeGroup {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.byNode == nil {
		n.byNode = map[formerNode]*nodeGroup{}
	}
	if n.byNode[former] == nil {
		n.byNode[former] = &nodeGroup{}
	}
	return n.byNode[former]
}
