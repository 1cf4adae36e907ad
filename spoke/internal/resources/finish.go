package resources

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// lostAnnotation names the fields that a restored object lacks, so that a later attempt does not take it for done.
const lostAnnotation = "lifeboat.io/lost-fields"

// unfinished reports whether a restore has begun with the object, and has not brought all of it.
func unfinished(live *unstructured.Unstructured) bool {
	return live.GetAnnotations()[lostAnnotation] != "" || slices.Contains(rewrite.Managers(live), rewrite.UnfinishedManager)
}

// hasStatus reports whether the object's status takes a write of its own.
func (t task) hasStatus(kind kube.Kind) bool { return kind.Status && t.object.Object["status"] != nil }

// updater is the manager for a change to an existing object. If the archive has no managers, the object keeps its own.
func (t task) updater() string {
	if len(rewrite.Managers(t.object)) == 0 {
		return rewrite.Manager
	}
	return rewrite.UnfinishedManager
}

// withoutManagers spares the API server the managedFields that it would discard.
func withoutManagers(object *unstructured.Unstructured) *unstructured.Unstructured {
	bare := maps.Clone(object.Object)
	if metadata, valid := bare["metadata"].(map[string]any); valid {
		metadata = maps.Clone(metadata)
		delete(metadata, "managedFields")
		bare["metadata"] = metadata
	}
	return &unstructured.Unstructured{Object: bare}
}

// finish gives a stored object its status and its field managers, and fails it if a value did not arrive.
func (r *restore) finish(ctx context.Context, t task, kind kube.Kind, stored *unstructured.Unstructured, outcome result) result {
	arrival, err := rewrite.ReadBack(t.object, stored), error(nil)
	if !r.options.DryRun {
		r.ownerWritten(t, stored)
		var lost []string
		if lost, err = r.writeStatus(ctx, t, kind, stored); err == nil {
			arrival.Lost = append(arrival.Lost, lost...)
			if r.guard != "" && t.stage == rewrite.CustomResources && t.hasStatus(kind) && len(arrival.Lost) == 0 && stored.GetAnnotations()[lostAnnotation] == "" {
				outcome.release = r.deferredRelease(ctx, kind, stored, t.object.GetManagedFields())
			} else {
				err = r.release(ctx, t, kind, stored, arrival.Lost)
			}
		}
	}
	r.results.noteChanges(t.target, arrival)
	switch {
	// A controller has deleted it since, as happens to a Job whose time to live is over.
	case err != nil && !apierrors.IsNotFound(err):
		outcome = refused(err)
	case len(arrival.Lost) > 0:
		outcome = failed(lostError(arrival.Lost))
	}
	outcome.written = true
	return outcome
}

func lostError(paths []string) error {
	remedy := "upgrade its CRD or API server, or see what admission removes it"
	if slices.Contains(paths, "spec.clusterIP") {
		remedy = "free that address and delete the Service, or patch the address out"
	}
	return fmt.Errorf("it is there without its value of %s: %s", some(paths), remedy)
}

// writeStatus returns the fields that did not arrive.
func (r *restore) writeStatus(ctx context.Context, t task, kind kube.Kind, stored *unstructured.Unstructured) (lost []string, err error) {
	if t.hasStatus(kind) {
		patch := map[string]any{"status": t.object.Object["status"]}
		if stored.GetAnnotations()[lostAnnotation] != "" {
			// It got its status before, and its operator may have moved on since.
			patch = rewrite.SupplementStatus(stored, t.object)
		}
		stored, err = r.client.Amend(ctx, kind, stored, patch, kube.Write{Manager: rewrite.UnfinishedManager, Subresource: "status"})
		if err != nil {
			return nil, fmt.Errorf("it is there without its status: %w", err)
		}
	}
	return rewrite.LostStatus(t.object, stored), nil
}

// release is a restore's last write to an object. It gives the fields back to their managers, and notes what is lost.
func (r *restore) release(ctx context.Context, t task, kind kube.Kind, stored *unstructured.Unstructured, lost []string) (err error) {
	patch := map[string]any{}
	if len(lost) > 0 {
		patch["metadata"] = map[string]any{"annotations": map[string]any{lostAnnotation: some(lost)}}
	} else if stored.GetAnnotations()[lostAnnotation] != "" {
		patch["metadata"] = map[string]any{"annotations": map[string]any{lostAnnotation: nil}}
	}
	if t.header.Finished && !t.header.Suspended && !slices.ContainsFunc(lost, func(path string) bool { return strings.HasPrefix(path, "status.conditions") }) {
		patch["spec"] = map[string]any{"suspend": false}
	}
	// A write gives the fields that it changes to its own manager, so the managers come in a later one.
	if len(patch) > 0 {
		if _, err := r.client.Amend(ctx, kind, stored, patch, kube.Write{Manager: t.updater()}); err != nil {
			return err
		}
	} else if !t.hasStatus(kind) && !slices.Contains(rewrite.Managers(stored), rewrite.UnfinishedManager) {
		return nil
	}
	return r.setManagers(ctx, kind, stored, t.object.GetManagedFields())
}

// deferredRelease keeps no more of the object than it needs, since thousands may wait.
func (r *restore) deferredRelease(ctx context.Context, kind kube.Kind, stored *unstructured.Unstructured, managers []metav1.ManagedFieldsEntry) func() error {
	name := &unstructured.Unstructured{}
	name.SetNamespace(stored.GetNamespace())
	name.SetName(stored.GetName())
	name.SetUID(stored.GetUID())
	return func() error { return r.setManagers(ctx, kind, name, managers) }
}

func (r *restore) setManagers(ctx context.Context, kind kube.Kind, live *unstructured.Unstructured, managers []metav1.ManagedFieldsEntry) error {
	var others []kube.Kind
	managers = slices.Clone(managers)
	for i, entry := range managers {
		if other, served := r.catalog.Served(schema.FromAPIVersionAndKind(entry.APIVersion, kind.Kind)); !served {
			// The API server would drop the entry.
			managers[i].APIVersion = kind.GroupVersion().String()
		} else if other != kind {
			others = append(others, other)
		}
	}
	patch := map[string]any{"metadata": map[string]any{"managedFields": managers}}
	if len(managers) == 0 {
		// An empty list means no change, and this means none.
		patch["metadata"] = map[string]any{"managedFields": []struct{}{{}}}
	}
	stored, err := r.client.Amend(ctx, kind, live, patch, kube.Write{Manager: rewrite.Manager})
	if err == nil && len(others) > 0 && !slices.ContainsFunc(managers, func(m metav1.ManagedFieldsEntry) bool { return slices.Contains(rewrite.Managers(stored), m.Manager) }) {
		// The API server ignores managers of a version that it can't convert to. A read in that version says why.
		if _, err = r.client.Get(ctx, others[0], live.GetNamespace(), live.GetName()); err == nil {
			err = errors.New("the API server ignored them")
		}
	}
	if err != nil {
		return fmt.Errorf("it is there, but its fields are not given back to their managers: %w", err)
	}
	return nil
}
