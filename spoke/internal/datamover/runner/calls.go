package runner

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/pkg/names"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
)

const (
	// callAnnotation names the call that made an object.
	callAnnotation = "lifeboat.io/mover-call"
	callIDLength   = 12

	podPrefix = "lifeboat-mover-"
	// clonePrefix begins the name that a snapshot and its clone share.
	clonePrefix = "lifeboat-clone-"
	// aliasPrefix begins the name that an alias's PV and PVC share.
	aliasPrefix = "lifeboat-alias-"
)

// call is one pod's run or one freeze. Its namespace is the application's.
type call struct{ id, namespace, owner string }

// meta is for an object in the given namespace, which is empty for one of the cluster's.
func (c call) meta(namespace, name string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Namespace: namespace, Name: name,
		Labels: map[string]string{moverlabels.OwnerLabel: ownerValue(c.owner)}, Annotations: map[string]string{callAnnotation: c.id},
	}
	if namespace != c.namespace {
		meta.Labels[moverlabels.NamespaceLabel] = c.namespace
	}
	return meta
}

func (c call) secretName() string { return podPrefix + c.id }

func (c call) name(prefix, of string) string {
	return names.Derive(validation.DNS1123LabelMaxLength-callIDLength-1, prefix, of) + "-" + c.id
}

func ownerValue(owner string) string { return names.Derive(validation.LabelValueMaxLength, "", owner) }

// calls knows which objects are in use. All others are leftovers, those of an earlier process included.
type calls struct {
	mu   sync.Mutex
	open map[string]bool
	// kept are the snapshots that outlast their calls, by a call without an ID.
	kept map[call]*keeping
	// ended, once the janitor runs, is told the namespace of each call that ends.
	ended func(namespace string)
}

func (cs *calls) begin(namespace, owner string) call {
	c := call{id: strings.ToLower(rand.Text()[:callIDLength]), namespace: namespace, owner: owner}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.open == nil {
		cs.open = map[string]bool{}
	}
	cs.open[c.id] = true
	return c
}

func (cs *calls) end(c call) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.open, c.id)
	if cs.ended != nil {
		cs.ended(c.namespace)
	}
}

func (cs *calls) onEnd(ended func(namespace string)) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.ended = ended
}

type keeping struct {
	snapshots []types.UID
	stop      func() bool
}

// keep spares snapshots until done ends, in place of those that the call's owner has kept in its namespace.
func (cs *calls) keep(done context.Context, c call, snapshots []types.UID) {
	key := call{namespace: c.namespace, owner: c.owner}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if earlier := cs.kept[key]; earlier != nil {
		earlier.stop()
		delete(cs.kept, key)
	}
	if len(snapshots) == 0 {
		return
	}
	if cs.kept == nil {
		cs.kept = map[call]*keeping{}
	}
	kept := &keeping{snapshots: snapshots}
	cs.kept[key], kept.stop = kept, context.AfterFunc(done, func() {
		cs.mu.Lock()
		if cs.kept[key] == kept {
			delete(cs.kept, key)
		}
		cs.mu.Unlock()
		cs.end(key)
	})
}

func (cs *calls) keeps(object client.Object) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, kept := range cs.kept {
		if slices.Contains(kept.snapshots, object.GetUID()) {
			return true
		}
	}
	return false
}

func (cs *calls) uses(object client.Object) bool {
	cs.mu.Lock()
	open := cs.open[object.GetAnnotations()[callAnnotation]]
	cs.mu.Unlock()
	return open || cs.keeps(object)
}
