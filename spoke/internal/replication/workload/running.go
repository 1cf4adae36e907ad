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

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

// Running is what runs of a copy.
type Running struct {
	workloads []workload
	pods      []pod
	// selectedOwners are the operators' objects that the selector picks. All that they own is the copy's.
	selectedOwners []types.UID
	// spared are the site-local workloads and their owners, which run on unless they mount one of the copy's PVCs.
	spared []types.UID
}

type pod struct {
	*corev1.Pod
	operated bool
}

// operatedOwners are the objects whose pods only an admission policy can keep from coming back.
func (s Running) operatedOwners() sets.Set[types.UID] {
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

// PodNames lists the pods that have yet to stop.
func (s Running) PodNames() (names []string) {
	for _, p := range s.pods {
		names = append(names, p.Name)
	}
	return names
}

// Find reads what runs of a copy, past the cache.
func (s Stopper) Find(ctx context.Context, c Copy) (found Running, _ error) {
	for _, namespace := range c.Namespaces {
		var pods corev1.PodList
		if err := s.Live.List(ctx, &pods, client.InNamespace(namespace)); err != nil {
			return Running{}, fmt.Errorf("listing pods in namespace %s: %w", namespace, err)
		}
		workloads, err := s.workloads(ctx, namespace)
		if err != nil {
			return Running{}, err
		}
		if err := found.add(ctx, newOwnerCache(s.Live, workloads), c, pods.Items, workloads); err != nil {
			return Running{}, err
		}
	}
	return found, nil
}

// add takes a pod if it or an owner is selected or it mounts a claim, and with it all its owners.
// It also takes a workload that has no pod just now, as a CronJob between its runs.
func (s *Running) add(ctx context.Context, f ownerCache, c Copy, pods []corev1.Pod, workloads []workload) error {
	taken := sets.New[types.UID]()
	for i := range pods {
		p := &pods[i]
		if ended(p) || p.Labels[moverlabels.OwnerLabel] != "" {
			continue
		}
		chain, operated, err := f.chain(ctx, p)
		if err != nil {
			return err
		}
		mounts := slices.ContainsFunc(volume.ClaimsOf(p), func(name string) bool {
			return c.Claims.Has(types.NamespacedName{Namespace: p.Namespace, Name: name})
		})
		if s.selects(c, chain) || mounts {
			s.pods = append(s.pods, pod{p, operated})
			for _, owner := range chain {
				taken.Insert(owner.GetUID())
			}
		}
	}
	for _, w := range workloads {
		chain, operated, err := f.chain(ctx, w)
		if err != nil {
			return err
		}
		if w.operated = operated; s.selects(c, chain) || taken.Has(w.GetUID()) || w.mountsAny(c.Claims) {
			s.workloads = append(s.workloads, w)
		}
	}
	return nil
}

// selects reports whether the copy's selector covers an object, given with its chain of controllers. It notes the owners for the policy.
func (s *Running) selects(c Copy, chain []metav1.Object) bool {
	if !slices.ContainsFunc(chain, c.selects) {
		return false
	}
	local := slices.ContainsFunc(chain, lifeboatv1.SiteLocal)
	for _, object := range chain {
		_, isWorkload := object.(workload)
		switch _, isPod := object.(*corev1.Pod); {
		case isPod:
		case local && !slices.Contains(s.spared, object.GetUID()):
			s.spared = append(s.spared, object.GetUID())
		case !local && !isWorkload && c.selects(object):
			s.selectedOwners = append(s.selectedOwners, object.GetUID())
		}
	}
	return !local
}

// ownerCache finds the owners of one namespace's objects.
type ownerCache struct {
	reader client.Reader
	known  map[types.UID]metav1.Object
}

func newOwnerCache(reader client.Reader, workloads []workload) ownerCache {
	f := ownerCache{reader, map[types.UID]metav1.Object{}}
	for _, w := range workloads {
		f.known[w.GetUID()] = w
	}
	return f
}

// chain returns the object with its chain of controllers, and whether one of those is an operator's kind.
func (f ownerCache) chain(ctx context.Context, object metav1.Object) (chain []metav1.Object, operated bool, err error) {
	for object != nil && !slices.ContainsFunc(chain, func(o metav1.Object) bool { return o.GetUID() == object.GetUID() }) {
		chain = append(chain, object)
		owner := metav1.GetControllerOf(object)
		if owner == nil {
			break
		}
		operated = operated || !builtIn(*owner)
		if object, err = f.owner(ctx, object.GetNamespace(), *owner); err != nil {
			return nil, false, err
		}
	}
	return chain, operated, nil
}

// owner is nil if it is gone.
func (f ownerCache) owner(ctx context.Context, namespace string, owner metav1.OwnerReference) (metav1.Object, error) {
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
