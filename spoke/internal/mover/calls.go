package mover

import (
	"crypto/rand"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

const (
	// callAnnotation names the call that made an object.
	callAnnotation = "lifeboat.io/mover-call"
	callIDLength   = 12

	podPrefix = "lifeboat-mover-"
	// clonePrefix begins the name that a snapshot and its clone share.
	clonePrefix = "lifeboat-clone-"
)

// call is one pod's run or one freeze.
type call struct{ id, namespace, owner string }

func (c call) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: c.namespace, Name: name,
		Labels: map[string]string{OwnerLabel: ownerValue(c.owner)}, Annotations: map[string]string{callAnnotation: c.id},
	}
}

func (c call) secretName() string { return podPrefix + c.id }

func (c call) cloneName(claim string) string {
	return names.Derive(validation.DNS1123LabelMaxLength-callIDLength-1, clonePrefix, claim) + "-" + c.id
}

func ownerValue(owner string) string { return names.Derive(validation.LabelValueMaxLength, "", owner) }

// calls knows which objects are in use. All others are leftovers, those of an earlier process included.
type calls struct {
	mu   sync.Mutex
	open map[string]bool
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

func (cs *calls) uses(object metav1.Object) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.open[object.GetAnnotations()[callAnnotation]]
}
