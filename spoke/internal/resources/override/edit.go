package override

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// edit applies the patches and then the registries to one object.
func (e *Editor) edit(object *unstructured.Unstructured) (done outcome, _ error) {
	// A move never updates or removes a cluster-scoped object, so it could not undo anything there.
	if e.options.Move != nil && object.GetNamespace() == "" {
		return done, nil
	}
	err := e.asRunning(object, func(object *unstructured.Unstructured) (err error) {
		if controller, controlled := e.controllers[refOf(object)]; controlled {
			done, err = follow(object, e.outcomes[controller])
		} else {
			done, err = e.patch(object)
		}
		if err != nil {
			return err
		}
		template := record{Namespace: object.GetNamespace(), Patched: done.template, Images: e.moveImages(templateOf(object))}
		done.record.Images = e.moveImages(restOf(object))
		if e.options.Move == nil {
			return nil
		}
		if err := e.options.Move.Keys.put(templateOf(object), rewrite.TemplateOverridesAnnotation, template); err != nil {
			return err
		}
		kind := object.GroupVersionKind()
		if err := e.options.Move.Keys.put(object.Object, rewrite.OverridesAnnotation, done.record); err != nil || done.record.empty() || !rewrite.Custom(kind.Group) {
			return err
		}
		return unstructured.SetNestedField(object.Object, kind.Version, "metadata", "annotations", rewrite.PatchedVersionAnnotation)
	})
	return done, err
}

func (e *Editor) moveImages(part fields) movedImages {
	moved := moveImages(part, e.rules.Registries)
	for _, image := range moved {
		e.used.Insert(image.Registry)
	}
	return moved
}

func (e *Editor) patch(object *unstructured.Unstructured) (done outcome, failure error) {
	patched := object
	for _, patch := range e.rules.Patches {
		if !patch.Matches(patched, e.sources[object.GetNamespace()]) {
			continue
		}
		if e.matched.Insert(patch); failure != nil {
			continue
		}
		next, err := patch.Apply(patched)
		if err == nil {
			err = e.options.check(patched, next)
		}
		if err == nil {
			err = canonicalize(patched, next)
		}
		if err != nil {
			failure = fmt.Errorf("%s fails (%w): correct it, or remove it", patch, err)
			continue
		}
		dropUnfitFields(next, diff(patched.Object, next.Object))
		patched = next
	}
	done.record = record{Namespace: object.GetNamespace(), Kind: kindOf(object), Name: object.GetName()}
	if failure != nil || patched == object {
		return done, failure
	}
	// The changes keep the patched copy to themselves, since the registries and the restore go on to edit the object.
	done.template, done.record.Patched = diff(templateOf(object), templateOf(patched)), diff(restOf(object), restOf(patched))
	object.Object = patched.DeepCopy().Object
	return done, nil
}

// follow gives an object's pod template the changes of its controller's. So the current ReplicaSet stays equal to its
// Deployment, which adopts it, and neither that nor an older one starts a pod that the patches have missed.
func follow(object *unstructured.Unstructured, controller outcome) (done outcome, _ error) {
	if controller.err != nil {
		return done, fmt.Errorf("its controller's overrides fail: %w", controller.err)
	}
	var conflicts []string
	if template := templateOf(object); template != nil && !controller.template.empty() {
		before := object.DeepCopy()
		conflicts = controller.template.applyTo(template)
		done.template = diff(templateOf(before), templateOf(object.DeepCopy()))
	}
	if !startsPodsAtOnce(object) {
		return done, nil
	}
	if limitReplicas(object, at(controller.record.Patched.To, "spec")["replicas"]); len(conflicts) > 0 {
		limitReplicas(object, int64(0))
	}
	// A rollback replaces a Deployment's annotations by those of a ReplicaSet.
	done.record = controller.record
	return done, nil
}
