package workload

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

// survey is what runs of a copy.
type survey struct {
	workloads []workload
	pods      []pod
}

type pod struct {
	*corev1.Pod
	operated bool
}

// operatedOwners are the objects whose pods only the gate can keep from coming back.
func (s survey) operatedOwners() sets.Set[types.UID] {
	owners := sets.New[types.UID]()
	for _, p := range s.pods {
		if p.operated {
			owners.Insert(metav1.GetControllerOf(p).UID)
		}
	}
	for _, w := range s.workloads {
		if w.operated {
			owners.Insert(w.GetUID())
		}
	}
	return owners
}

func (s Stopper) survey(ctx context.Context, c Copy) (found survey, _ error) {
	for _, namespace := range c.Namespaces {
		var pods corev1.PodList
		if err := s.Live.List(ctx, &pods, client.InNamespace(namespace)); err != nil {
			return survey{}, fmt.Errorf("listing pods in namespace %s: %w", namespace, err)
		}
		workloads, err := s.workloads(ctx, namespace)
		if err != nil {
			return survey{}, err
		}
		if err := found.add(ctx, newFamily(s.Live, workloads), c, pods.Items, workloads); err != nil {
			return survey{}, err
		}
	}
	return found, nil
}

// add takes a pod if it or an owner is selected or it mounts a claim, and with it all its owners.
func (s *survey) add(ctx context.Context, f family, c Copy, pods []corev1.Pod, workloads []workload) error {
	taken := sets.New[types.UID]()
	for i := range pods {
		p := &pods[i]
		if ended(p) || p.Labels[moverlabels.OwnerLabel] != "" {
			continue
		}
		line, operated, err := f.line(ctx, p)
		if err != nil {
			return err
		}
		mounts := slices.ContainsFunc(volume.ClaimsOf(p), func(name string) bool {
			return c.Claims.Has(types.NamespacedName{Namespace: p.Namespace, Name: name})
		})
		if mounts || slices.ContainsFunc(line, c.selects) {
			s.pods = append(s.pods, pod{p, operated})
			for _, owner := range line {
				taken.Insert(owner.GetUID())
			}
		}
	}
	for _, w := range workloads {
		line, operated, err := f.line(ctx, w)
		if err != nil {
			return err
		}
		if w.operated = operated; taken.Has(w.GetUID()) || slices.ContainsFunc(line, c.selects) {
			s.workloads = append(s.workloads, w)
		}
	}
	return nil
}

// family finds the owners of one namespace's objects.
type family struct {
	reader client.Reader
	known  map[types.UID]metav1.Object
}

func newFamily(reader client.Reader, workloads []workload) family {
	f := family{reader, map[types.UID]metav1.Object{}}
	for _, w := range workloads {
		f.known[w.GetUID()] = w
	}
	return f
}

// line is the object and its controllers, and whether one of those is an operator's kind.
func (f family) line(ctx context.Context, object metav1.Object) (line []metav1.Object, operated bool, err error) {
	for object != nil && !slices.ContainsFunc(line, func(o metav1.Object) bool { return o.GetUID() == object.GetUID() }) {
		line = append(line, object)
		owner := metav1.GetControllerOf(object)
		if owner == nil {
			break
		}
		operated = operated || !builtIn(*owner)
		if object, err = f.owner(ctx, object.GetNamespace(), *owner); err != nil {
			return nil, false, err
		}
	}
	return line, operated, nil
}

// owner is nil if it is gone.
func (f family) owner(ctx context.Context, namespace string, owner metav1.OwnerReference) (metav1.Object, error) {
	if known, looked := f.known[owner.UID]; looked {
		return known, nil
	}
	found := &metav1.PartialObjectMetadata{}
	found.SetGroupVersionKind(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind))
	switch err := f.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: owner.Name}, found); {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || (err == nil && found.UID != owner.UID):
		f.known[owner.UID] = nil
	case err != nil:
		return nil, fmt.Errorf("reading %s %s/%s: %w", owner.Kind, namespace, owner.Name, err)
	default:
		f.known[owner.UID] = found
	}
	return f.known[owner.UID], nil
}
