package vrg

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch;create;patch

// copyPrefix and a lineage make the annotation with which a namespace says what its
// objects are. It lives there because the namespace outlasts the group.
const copyPrefix = "copy.lifeboat.io/"

type copyState string

const (
	// copyUnmarked is a namespace whose objects Lifeboat has had no hand in.
	copyUnmarked copyState = ""
	copyServing  copyState = "serving"
	copyStopped  copyState = "stopped"
	// copyRetiring is being removed, since a point holds it.
	copyRetiring copyState = "retiring"
	// copyDormant has none of the application's objects. Serving restores them.
	copyDormant copyState = "dormant"
	// copyRestoring has some of them, which may be running already.
	copyRestoring copyState = "restoring"
)

// copyDrained is copyStopped for a relocation, whose final point holds it.
func copyDrained(epoch dr.Epoch) copyState { return copyStopped + " for " + copyState(epoch.String()) }

// plain drops the epoch that copyDrained adds.
func (s copyState) plain() copyState {
	word, _, _ := strings.Cut(string(s), " ")
	return copyState(word)
}

func (s copyState) known() bool {
	return slices.Contains([]copyState{copyUnmarked, copyServing, copyStopped, copyRetiring, copyDormant, copyRestoring}, s.plain())
}

// copyMarks are the namespaces of one application.
type copyMarks struct {
	key        string
	namespaces []*corev1.Namespace
	missing    []string
}

// readCopy trusts the cache only for an application that a GitOps tool deploys.
func (r *reconciler) readCopy(ctx context.Context, group *dr.VolumeReplicationGroup) (*copyMarks, error) {
	marks, reader := &copyMarks{key: copyPrefix + group.Spec.Order.Lineage}, r.live
	if group.Spec.KubeObjectProtection == nil {
		reader = r.client
	}
	for _, name := range group.Namespaces() {
		namespace := &corev1.Namespace{}
		switch err := reader.Get(ctx, client.ObjectKey{Name: name}, namespace); {
		case apierrors.IsNotFound(err) || namespace.DeletionTimestamp != nil:
			marks.missing = append(marks.missing, name)
		case err != nil:
			return nil, fmt.Errorf("reading namespace %s: %w", name, err)
		case !marks.of(namespace).known():
			return nil, fmt.Errorf("the annotation %s of namespace %s is %q, so it is mistyped, or %w", marks.key, name, marks.of(namespace), version.ErrNewer)
		default:
			marks.namespaces = append(marks.namespaces, namespace)
		}
	}
	return marks, nil
}

func (m *copyMarks) of(namespace *corev1.Namespace) copyState {
	return copyState(namespace.Annotations[m.key])
}

// any reports whether some namespace is in one of the states. A crash may leave them in two.
func (m *copyMarks) any(states ...copyState) bool {
	return slices.ContainsFunc(m.namespaces, func(namespace *corev1.Namespace) bool {
		return slices.Contains(states, m.of(namespace).plain()) || slices.Contains(states, m.of(namespace))
	})
}

func (m *copyMarks) set(ctx context.Context, c client.Client, state copyState) error {
	for _, namespace := range m.namespaces {
		if m.of(namespace) == state {
			continue
		}
		patch := client.MergeFromWithOptions(namespace.DeepCopy(), client.MergeFromWithOptimisticLock{})
		if delete(namespace.Annotations, m.key); state != copyUnmarked {
			metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, m.key, string(state))
		}
		if err := c.Patch(ctx, namespace, patch); err != nil {
			return fmt.Errorf("noting on namespace %s that it is %q: %w", namespace.Name, state, err)
		}
	}
	return nil
}

// portable is what a point keeps of the namespaces.
func (m *copyMarks) portable() (all []metav1.ObjectMeta) {
	for _, namespace := range m.namespaces {
		annotations := maps.Clone(namespace.Annotations)
		maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasPrefix(key, copyPrefix) || rewrite.OfCluster(key) })
		all = append(all, metav1.ObjectMeta{Name: namespace.Name, Labels: namespace.Labels, Annotations: annotations})
	}
	return all
}

// provide creates the missing namespaces as a point has them.
func (m *copyMarks) provide(ctx context.Context, c client.Client, recorded []metav1.ObjectMeta) error {
	for _, meta := range recorded {
		if !slices.Contains(m.missing, meta.Name) {
			continue
		}
		namespace := &corev1.Namespace{ObjectMeta: *meta.DeepCopy()}
		// An older release has recorded these.
		maps.DeleteFunc(namespace.Annotations, func(key, _ string) bool { return rewrite.OfCluster(key) })
		if err := c.Create(ctx, namespace); err != nil {
			return fmt.Errorf("creating namespace %s: %w", meta.Name, err)
		}
		m.namespaces, m.missing = append(m.namespaces, namespace), slices.DeleteFunc(m.missing, func(name string) bool { return name == meta.Name })
	}
	return nil
}
