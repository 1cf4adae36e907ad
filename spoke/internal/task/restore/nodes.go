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
func (f *filler) steer(ctx context.Context, claim *corev1.PersistentVolumeClaim, saved *backuprecord.Volume, class *storagev1.StorageClass) error {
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

// neighbourhoods puts volumes that shared a node on one node again, so that a pod can mount them together.
type neighbourhoods struct {
	mu     sync.Mutex
	byNode map[formerNode]*neighbourhood
}

type formerNode struct{ namespace, name string }

type neighbourhood struct {
	// choosing is held while a volume is filled whose node the others will take.
	choosing sync.Mutex
	node     string
}

// place calls fill with the node to use, if any. Fill returns the node that the volume was made for.
func (n *neighbourhoods) place(saved *backuprecord.Volume, class *storagev1.StorageClass, fill func(node string) (string, error)) error {
	if saved.Node == "" || ptr.Deref(class.VolumeBindingMode, "") != storagev1.VolumeBindingWaitForFirstConsumer {
		_, err := fill("")
		return err
	}
	shared := n.of(formerNode{saved.Namespace, saved.Node})
	shared.choosing.Lock()
	if node := shared.node; node != "" {
		shared.choosing.Unlock()
		_, err := fill(node)
		return err
	}
	defer shared.choosing.Unlock()
	var err error
	shared.node, err = fill("")
	return err
}

func (n *neighbourhoods) of(former formerNode) *neighbourhood {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.byNode == nil {
		n.byNode = map[formerNode]*neighbourhood{}
	}
	if n.byNode[former] == nil {
		n.byNode[former] = &neighbourhood{}
	}
	return n.byNode[former]
}
