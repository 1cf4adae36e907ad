// Package override applies registries and patches to the objects of a restore. For an application that moves it
// records on each object what it replaced, and undoes that when the object is captured. It does no I/O.
package override

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/overrides"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

// maxFaults bounds the faults that one message spells out.
const maxFaults = 3

// Options say what an Editor does.
type Options struct {
	lifeboatv1.Overrides
	// Tenant means that a tenant wrote the overrides.
	Tenant bool
	// Move is nil for the restore of a backup, which is never undone.
	Move *Move
}

// Move is what the objects of a recovery point need.
type Move struct {
	Keys Keys
	// Selector picks the application's objects.
	Selector labels.Selector
	// AsRunning calls edit with an object from that namespace of the point, as it was before the application was stopped.
	AsRunning func(namespace string, object *unstructured.Unstructured, edit func(*unstructured.Unstructured) error) error
}

// Editor applies overrides to the objects of one archive. It previews them all before a restore edits any.
type Editor struct {
	options Options
	rules   overrides.Rules
	// sources has the name in the archive of each namespace that is restored to.
	sources map[string]string
	// controllers has the workload that controls an object, and outcomes what the patches did to a workload.
	controllers map[resources.Ref]resources.Ref
	outcomes    map[resources.Ref]outcome
	matched     sets.Set[*overrides.Patch]
	used        sets.Set[overrides.Registry]
	faults      []string
}

// outcome is what a workload's ReplicaSets, revisions and Jobs must follow.
type outcome struct {
	template change
	record   record
	err      error
}

// New fails if the overrides are not valid.
func New(options Options) (*Editor, error) {
	rules, err := overrides.Parse(options.Overrides)
	if err != nil {
		return nil, err
	}
	return &Editor{
		options: options, rules: rules, sources: map[string]string{}, controllers: map[resources.Ref]resources.Ref{},
		outcomes: map[resources.Ref]outcome{}, matched: sets.New[*overrides.Patch](), used: sets.New[overrides.Registry](),
	}, nil
}

// Attach has a restore apply the overrides, before its own Mutate. That of a backup changes nothing if there are Faults.
// That of a recovery point fails only the objects concerned, since a patch that matches nothing must not hold up a failover.
func (e *Editor) Attach(restore *resources.Options) {
	if e.options.Empty() {
		return
	}
	restore.Inspect = func(objects resources.Objects) error {
		if err := objects(func(item resources.Item, object *unstructured.Unstructured) { e.Preview(item, object) }); err != nil {
			return err
		}
		if err := e.Faults(); err != nil && e.options.Move == nil {
			return fmt.Errorf("nothing was restored: %w", err)
		}
		return nil
	}
	next := restore.Mutate
	restore.Mutate = func(object *unstructured.Unstructured) error {
		if _, err := e.edit(object); err != nil || next == nil {
			return err
		}
		return next(object)
	}
}

// Preview edits an object, notes what the Editor needs to know of it, and reports whether a patch changed it.
// The item has its name in the archive. An object that a workload controls is left as it is.
func (e *Editor) Preview(item resources.Item, object *unstructured.Unstructured) (patched bool) {
	e.sources[object.GetNamespace()] = item.Namespace
	if resources.ControlledByWorkload(item) {
		owner := metav1.GetControllerOfNoCopy(&metav1.ObjectMeta{OwnerReferences: item.Owners})
		e.controllers[refOf(object)] = resources.Ref{
			Group: schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group, Kind: owner.Kind, Namespace: object.GetNamespace(), Name: owner.Name,
		}
		return false
	}
	done, err := e.edit(object)
	if done.err = err; err != nil {
		e.faults = append(e.faults, fmt.Sprintf("%s: %v", item.Ref, err))
	}
	patched = !done.template.empty() || !done.record.Patched.empty()
	if templateOf(object) != nil && (patched || err != nil) {
		e.outcomes[refOf(object)] = done
	}
	return patched && err == nil
}

// Faults names the patches that failed on a previewed object, or matched none.
func (e *Editor) Faults() error {
	faults := slices.Clone(e.faults)
	for _, patch := range e.rules.Patches {
		if !e.matched.Has(patch) {
			faults = append(faults, fmt.Sprintf("%s matches no object that a patch can change: correct it, or remove it", patch))
		}
	}
	if more := len(faults) - maxFaults; more > 0 {
		faults = append(faults[:maxFaults], fmt.Sprintf("and %d more", more))
	}
	if len(faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(faults, "; "))
}

// UnusedRegistries lists the keys of registries that matched no image.
func (e *Editor) UnusedRegistries() (keys []string) {
	for _, registry := range e.rules.Registries {
		if !e.used.Has(registry) {
			keys = append(keys, registry.From)
		}
	}
	return keys
}

// Undoable fails if an edited object, as an API server has returned it, has lost a value that Undo looks for.
func (e *Editor) Undoable(served *unstructured.Unstructured) error {
	return e.asRunning(served, func(object *unstructured.Unstructured) error {
		kept, err := e.options.Move.Keys.undo(object)
		if len(kept) > 0 {
			return fmt.Errorf("this cluster sets or drops %s by itself, so a move back could not undo the patch: give the field a value that the cluster keeps", kept[0])
		}
		return err
	})
}

func refOf(object *unstructured.Unstructured) resources.Ref {
	kind := object.GroupVersionKind()
	return resources.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (e *Editor) asRunning(object *unstructured.Unstructured, edit func(*unstructured.Unstructured) error) error {
	if e.options.Move == nil {
		return edit(object)
	}
	return e.options.Move.AsRunning(e.sources[object.GetNamespace()], object, edit)
}
