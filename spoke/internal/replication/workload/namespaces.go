package workload

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch;create;patch

// statePrefix and a lineage make the annotation that holds a State. It is on the namespace, because that outlasts the group.
const statePrefix = "copy.lifeboat.io/"

// State says what the application's objects in one namespace are. Each is noted before the step that it announces.
//
//	without GitOps  Unmanaged → Serving → Stopped or Drained → Retiring → Dormant → Restoring → Stopped → Serving
//	with GitOps     Unmanaged → Stopped → Unmanaged
//
// A withdrawn action goes from Drained back to Serving, and a withdrawn promotion from Restoring to Stopped.
type State string

// The states.
const (
	// Unmanaged objects are as someone else deployed them.
	Unmanaged State = ""
	Serving   State = "serving"
	Stopped   State = "stopped"
	// Retiring objects are being removed, since a point holds them.
	Retiring State = "retiring"
	// Dormant means that none of them is here. Serving restores them.
	Dormant State = "dormant"
	// Restoring means that some are, and may be running already.
	Restoring State = "restoring"
)

// Drained is Stopped for a relocation, whose final point holds the objects.
func Drained(epoch dr.Epoch) State { return Stopped + " for " + State(epoch.String()) }

// withoutEpoch turns Drained into Stopped.
func (s State) withoutEpoch() State {
	word, _, _ := strings.Cut(string(s), " ")
	return State(word)
}

// Namespaces are those of one application on this cluster.
type Namespaces struct {
	// Annotation is the key that holds their State.
	Annotation           string
	Active               []corev1.Namespace
	Terminating, Missing []string
}

// ReadNamespaces reads the namespaces of a lineage's application.
func ReadNamespaces(ctx context.Context, reader client.Reader, lineage string, names []string) (Namespaces, error) {
	n := Namespaces{Annotation: statePrefix + lineage}
	for _, name := range names {
		var namespace corev1.Namespace
		switch err := reader.Get(ctx, client.ObjectKey{Name: name}, &namespace); {
		case apierrors.IsNotFound(err):
			n.Missing = append(n.Missing, name)
		case err != nil:
			return n, fmt.Errorf("reading namespace %s: %w", name, err)
		case namespace.DeletionTimestamp != nil:
			n.Terminating = append(n.Terminating, name)
		case !slices.Contains([]State{Unmanaged, Serving, Stopped, Retiring, Dormant, Restoring}, n.stateOf(namespace).withoutEpoch()):
			return n, fmt.Errorf("the annotation %s of namespace %s is %q, so it is mistyped, or %w", n.Annotation, name, n.stateOf(namespace), version.ErrNewer)
		default:
			n.Active = append(n.Active, namespace)
		}
	}
	return n, nil
}

func (n Namespaces) stateOf(namespace corev1.Namespace) State {
	return State(namespace.Annotations[n.Annotation])
}

// Any reports whether some namespace is in one of the states. A crash may leave them in two.
func (n Namespaces) Any(states ...State) bool {
	return slices.ContainsFunc(n.Active, func(namespace corev1.Namespace) bool {
		return slices.Contains(states, n.stateOf(namespace).withoutEpoch()) || slices.Contains(states, n.stateOf(namespace))
	})
}

// All reports whether every namespace exists and is in the state.
func (n Namespaces) All(state State) bool {
	return len(n.Terminating)+len(n.Missing) == 0 &&
		!slices.ContainsFunc(n.Active, func(namespace corev1.Namespace) bool { return n.stateOf(namespace) != state })
}

func (n Namespaces) otherStoppedLineages() []string {
	lineages := sets.New[string]()
	for _, namespace := range n.Active {
		for key, state := range namespace.Annotations {
			if lineage, ours := strings.CutPrefix(key, statePrefix); ours && key != n.Annotation && State(state) != Serving {
				lineages.Insert(lineage)
			}
		}
	}
	return sets.List(lineages)
}

// Set notes a state on each namespace, unless that has changed since it was read.
func (n Namespaces) Set(ctx context.Context, c client.Client, state State) error {
	for _, read := range n.Active {
		if n.stateOf(read) == state {
			continue
		}
		namespace := read.DeepCopy()
		if delete(namespace.Annotations, n.Annotation); state != Unmanaged {
			metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, n.Annotation, string(state))
		}
		if err := c.Patch(ctx, namespace, client.MergeFromWithOptions(&read, client.MergeFromWithOptimisticLock{})); err != nil {
			return fmt.Errorf("noting on namespace %s that it is %q: %w", namespace.Name, state, err)
		}
	}
	return nil
}

// Portable is what a point keeps of the namespaces.
func (n Namespaces) Portable() (all []metav1.ObjectMeta) {
	for _, namespace := range n.Active {
		all = append(all, portable(namespace.ObjectMeta))
	}
	return all
}

func portable(meta metav1.ObjectMeta) metav1.ObjectMeta {
	annotations := maps.Clone(meta.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasPrefix(key, statePrefix) || rewrite.OfCluster(key) })
	return metav1.ObjectMeta{Name: meta.Name, Labels: maps.Clone(meta.Labels), Annotations: annotations}
}

// CreateNamespace creates a namespace as a point has it, without what an older release recorded of its own cluster.
func CreateNamespace(ctx context.Context, c client.Client, recorded metav1.ObjectMeta) error {
	if err := c.Create(ctx, &corev1.Namespace{ObjectMeta: portable(recorded)}); err != nil {
		return fmt.Errorf("creating namespace %s: %w", recorded.Name, err)
	}
	return nil
}
