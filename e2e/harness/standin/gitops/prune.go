package gitops

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/host"
)

// WaveAnnotation holds an object's sync wave, which is 0 by default. The highest wave is deleted first.
const WaveAnnotation = "argocd.argoproj.io/sync-wave"

// prune deletes the next wave of what is no longer wanted. It also enters the wanted objects in the inventory,
// before they are applied. An unwanted one stays there until it is gone, and its deletion triggers the next sync.
func (f *follower) prune(ctx context.Context, inventories, namespace string, objects []*unstructured.Unstructured) error {
	path := filepath.Join(inventories, namespace)
	inventory, err := host.Load[[]ref](path)
	if err != nil {
		return err
	}
	var entries []ref
	for _, object := range objects {
		entries = append(entries, ref{object.GroupVersionKind(), object.GetName()})
	}
	var unwanted []*metav1.PartialObjectMetadata
	for _, entry := range inventory {
		if slices.Contains(entries, entry) {
			continue
		}
		if err := f.watchDeletions(ctx, entry.Kind); err != nil {
			return err
		}
		object := entry.in(namespace)
		switch err := f.live.Get(ctx, client.ObjectKeyFromObject(object), object); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return err
		case tracked(object):
			entries, unwanted = append(entries, entry), append(unwanted, object)
		}
	}
	if !slices.Equal(inventory, entries) {
		if err := host.Save(path, entries); err != nil {
			return err
		}
	}
	for _, object := range slices.Backward(nextWave(unwanted)) {
		err := f.cluster.Delete(ctx, object, client.Preconditions{UID: &object.UID}, client.PropagationPolicy(metav1.DeletePropagationForeground))
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// tracked tells an object that the follower applied from one that someone else has since made under its name.
func tracked(object *metav1.PartialObjectMetadata) bool {
	return slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == string(fieldOwner) })
}

// nextWave returns the objects of the highest wave, or none while any object is terminating, whatever its wave.
// Argo CD's application controller does the same in finalizeApplicationDeletion.
func nextWave(objects []*metav1.PartialObjectMetadata) (next []*metav1.PartialObjectMetadata) {
	for _, object := range objects {
		switch {
		case object.DeletionTimestamp != nil:
			return nil
		case len(next) == 0 || wave(object) > wave(next[0]):
			next = []*metav1.PartialObjectMetadata{object}
		case wave(object) == wave(next[0]):
			next = append(next, object)
		}
	}
	return next
}

func wave(object *metav1.PartialObjectMetadata) int {
	number, _ := strconv.Atoi(object.Annotations[WaveAnnotation]) // Anything but a number means wave 0.
	return number
}
