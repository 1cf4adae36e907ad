// Package workload stops one cluster's copy of an application, starts it again, and removes it.
//
// All that a stop changes is noted on the objects themselves. So it can be undone
// after a crash, and on another cluster to which the stopped objects were restored.
package workload

import (
	"context"
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups=*,resources=*,verbs=get;list;create;patch;delete

// domain is not lifeboat.io, whose notes a capture leaves out.
const domain = "stopped.lifeboat.io/"

// IsNote reports whether an annotation is one of a stop's.
func IsNote(key string) bool { return strings.HasPrefix(key, domain) }

// Copy is an application on this cluster.
type Copy struct {
	// ID tells it from every other.
	ID         string
	Namespaces []string
	// Selector picks its objects. It is nil if a GitOps tool owns them.
	Selector labels.Selector
	// Claims are its PVCs. Whatever mounts one is part of it.
	Claims sets.Set[types.NamespacedName]
	// Keys authenticate its stopped bare pods. Every cluster of the application has them.
	Keys [][]byte
}

func (c Copy) selects(object metav1.Object) bool {
	return c.Selector != nil && c.Selector.Matches(labels.Set(object.GetLabels()))
}

func (c Copy) whole() bool { return c.Selector != nil && c.Selector.Empty() }

// Stopper acts on the copies of one cluster.
type Stopper struct {
	Client client.Client
	// Live reads past the cache.
	Live client.Reader
}

// Stop takes the copy as far towards having no pods as it can now. It names those that are left.
func (s Stopper) Stop(ctx context.Context, c Copy) (left []string, _ error) {
	found, err := s.survey(ctx, c)
	if err != nil {
		return nil, err
	}
	if owners := found.operatedOwners(); owners.Len() > 0 {
		if err := s.closeGate(ctx, c, owners); err != nil {
			return nil, err
		}
	}
	var failures []error
	for _, w := range found.workloads {
		failures = append(failures, s.halt(ctx, c, w))
	}
	for _, pod := range found.pods {
		left, failures = append(left, pod.Name), append(failures, s.end(ctx, c, pod))
	}
	return left, errors.Join(failures...)
}

// Resume undoes a stop, wherever that was made.
func (s Stopper) Resume(ctx context.Context, c Copy) error {
	if err := s.OpenGate(ctx, c); err != nil {
		return err
	}
	var failures []error
	for _, namespace := range c.Namespaces {
		failures = append(failures, s.restart(ctx, c, namespace), s.unstash(ctx, c, namespace))
	}
	return errors.Join(failures...)
}

// Restart undoes the stop of a copy's workloads. Unlike Resume it leaves the gate and the bare
// pods alone, so it is safe for a copy in other namespaces that has the original's ID.
func (s Stopper) Restart(ctx context.Context, c Copy) (failures error) {
	for _, namespace := range c.Namespaces {
		failures = errors.Join(failures, s.restart(ctx, c, namespace))
	}
	return failures
}
