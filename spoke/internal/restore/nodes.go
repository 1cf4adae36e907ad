package restore

import (
	"sync"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/archive"
)

const selectedNodeAnnotation = "volume.kubernetes.io/selected-node"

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
func (n *neighbourhoods) place(saved *archive.Volume, class *storagev1.StorageClass, fill func(node string) (string, error)) error {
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
