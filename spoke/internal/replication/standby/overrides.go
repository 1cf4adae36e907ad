package standby

import (
	"cmp"
	"context"
	"fmt"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/target"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/override"
)

// readOverridden reads a point's objects as this cluster's overrides would leave them, and says what is wrong with those.
func (c *Checker) readOverridden(ctx context.Context, group *dr.VolumeReplicationGroup, stream io.Reader) (objects target.Objects, fault conditions.Condition, err error) {
	if group.Spec.Overrides.Empty() {
		objects, err = target.ReadObjects(stream)
		return objects, fault, err
	}
	editor, invalid := workload.Overrides(group, workload.KeysOf(group, c.Scope.Stores))
	if invalid != nil {
		return objects, conditions.Stalled(dr.ReasonTargetNotReady, "%v", invalid), nil
	}
	edited, out := io.Pipe()
	refusal := make(chan error, 1)
	go func() {
		refused, err := c.preview(ctx, editor, stream, out)
		out.CloseWithError(err)
		refusal <- refused
	}()
	objects, err = target.ReadObjects(edited)
	edited.CloseWithError(err)
	refused := <-refusal
	if cause := cmp.Or(editor.Faults(), refused); cause != nil && err == nil {
		fault = conditions.Stalled(dr.ReasonTargetNotReady, "this cluster's overrides don't fit the newest recovery point: %v", cause)
	}
	return objects, fault, err
}

// preview copies an archive with the overrides applied. It also returns the first patched object that this cluster would refuse.
func (c *Checker) preview(ctx context.Context, editor *override.Editor, in io.Reader, out io.Writer) (refused, failure error) {
	catalog, err := c.Scope.Objects.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	writer := archive.NewWriter(out)
	gaps, err := archive.Walk(in, func(_ int, header archive.Header, body []byte) {
		header, body = resources.InServedVersion(catalog, header, body)
		original := &unstructured.Unstructured{}
		if failure = cmp.Or(failure, utiljson.Unmarshal(body, &original.Object)); failure != nil {
			return
		}
		original.SetGroupVersionKind(header.GroupVersionKind())
		original.SetNamespace(header.Namespace)
		original.SetName(header.Name)
		object := original.DeepCopy()
		if editor.Preview(header.Item, object) && refused == nil {
			if cause := c.dryRun(ctx, editor, original, object.DeepCopy()); cause != nil {
				refused = fmt.Errorf("%s: %w", header.Ref, cause)
			}
		}
		failure = writer.Add(header, object.Object)
	})
	if failure = cmp.Or(err, failure); failure == nil {
		_, failure = writer.Close(gaps)
	}
	return refused, failure
}

// dryRun has the API server validate a patched object. Only what the patches cause counts:
// the object may be refused here and now for lack of its CRD, its webhook or its service account.
func (c *Checker) dryRun(ctx context.Context, editor *override.Editor, original, patched *unstructured.Unstructured) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	create := func(object *unstructured.Unstructured) error {
		object.SetManagedFields(nil)
		return c.Scope.Client.Create(ctx, object, client.DryRunAll, client.FieldValidation("Strict"))
	}
	err := create(patched)
	if err == nil {
		return editor.Undoable(patched)
	}
	refusal := apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err)
	if !refusal {
		return nil
	}
	if before := create(original); client.IgnoreAlreadyExists(before) == nil || (apierrors.IsInvalid(err) && before.Error() != err.Error()) {
		return fmt.Errorf("this cluster refuses it once it is patched (%w): correct the patch", err)
	}
	return nil
}
