package workload

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func asWorkload(object *unstructured.Unstructured) (workload, error) {
	for _, k := range kinds {
		if k.GroupVersionKind == object.GroupVersionKind() {
			return workload{Unstructured: object, kind: k}, nil
		}
	}
	return workload{}, fmt.Errorf("%s %s can't be scaled", object.GetKind(), object.GetName())
}

// ScaleDown stops one workload of a copy that is in service. It leaves the notes that Stop does, so Restart and Resume undo it too.
func (s Stopper) ScaleDown(ctx context.Context, c Copy, object *unstructured.Unstructured) error {
	w, err := asWorkload(object)
	if err != nil || w.value() == w.kind.stopped {
		return err
	}
	return s.set(ctx, w, w.kind.stopped, &c.ID, new(w.value()))
}

// ScaleUp undoes ScaleDown, unless someone has scaled the workload since.
func (s Stopper) ScaleUp(ctx context.Context, c Copy, object *unstructured.Unstructured) error {
	w, err := asWorkload(object)
	if err != nil || w.GetAnnotations()[byAnnotation] != c.ID {
		return err
	}
	if w.value() != w.kind.stopped {
		return s.set(ctx, w, w.value(), nil, nil)
	}
	return s.set(ctx, w, w.GetAnnotations()[wasAnnotation], nil, nil)
}
