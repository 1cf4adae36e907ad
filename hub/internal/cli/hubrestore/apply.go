package hubrestore

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/hubsave"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
)

const writesAtOnce = 16

// apply creates what an object refers to before the object, since some faults are final. It notes the objects that
// the hub refuses and goes on, so that one tenant's object can't keep the others from being restored.
func (p *plan) apply(ctx context.Context, hub client.Client, hubNamespace string) error {
	var mu sync.Mutex
	create := func(ctx context.Context, what string, object client.Object) error {
		// A hub of an earlier release must refuse the fields that it does not know, and not drop them.
		if err := hub.Create(ctx, object, client.FieldValidation(metav1.FieldValidationStrict)); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("create %s: %w", what, err)
		}
		return nil
	}
	if err := each(ctx, p.namespaces, func(ctx context.Context, name string) error {
		return create(ctx, "namespace "+name, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}); err != nil {
		return err
	}
	if err := each(ctx, slices.Collect(maps.Keys(p.secrets)), func(ctx context.Context, key client.ObjectKey) error {
		data := p.secrets[key]
		onlyKey := len(data) == 1 && data[lifeboatv1.SecretBucketKey] != nil
		return create(ctx, "Secret "+key.String(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Data: data, Immutable: &onlyKey})
	}); err != nil {
		return err
	}
	if err := p.grant(ctx, hub, hubNamespace); err != nil {
		return fmt.Errorf("add the admin namespaces: %w", err)
	}
	for _, kind := range hubsave.Kinds {
		objects := slices.DeleteFunc(slices.Clone(p.objects), func(object hubsave.Object) bool { return object.GroupVersionKind() != kind })
		if err := each(ctx, objects, func(ctx context.Context, object hubsave.Object) error {
			manifest, err := manifestOf(object)
			if err != nil {
				return err
			}
			err = create(ctx, object.Reference(), manifest)
			if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) || apierrors.IsRequestEntityTooLargeError(err) {
				mu.Lock()
				defer mu.Unlock()
				p.refused = append(p.refused, fmt.Sprintf("The hub refuses to %v. Fix that, as by installing the lost hub's release, and run hub restore again.", err))
				return nil
			}
			return err
		}); err != nil {
			return err
		}
	}
	if err := each(ctx, p.labelled, func(ctx context.Context, cluster hubsave.Object) error { return addLabels(ctx, hub, cluster) }); err != nil {
		return err
	}
	return each(ctx, p.drills, func(ctx context.Context, drill hubsave.Object) error { return restoreResult(ctx, hub, drill) })
}

func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writesAtOnce)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}

// manifestOf keeps the spec as it was saved, with the fields that this plugin does not know.
func manifestOf(object hubsave.Object) (*unstructured.Unstructured, error) {
	text, err := json.Marshal(hubsave.Object{TypeMeta: object.TypeMeta, ObjectMeta: object.ObjectMeta, Spec: object.Spec})
	if err != nil {
		return nil, err
	}
	manifest := &unstructured.Unstructured{}
	return manifest, manifest.UnmarshalJSON(text)
}

func (p *plan) grant(ctx context.Context, hub client.Client, hubNamespace string) error {
	grants := tenancy.Grants{}
	for _, name := range p.formerAdmins {
		grants[name] = string(tenancy.Removed)
	}
	for _, name := range p.admins {
		var namespace corev1.Namespace
		if err := hub.Get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
			return err
		}
		grants[name] = string(namespace.UID)
	}
	if len(grants) == 0 {
		return nil
	}
	blank := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: hubNamespace, Name: tenancy.GrantsName}}
	if err := hub.Create(ctx, blank.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return hub.Patch(ctx, &corev1.ConfigMap{ObjectMeta: blank.ObjectMeta, Data: grants}, client.MergeFrom(blank))
}

func addLabels(ctx context.Context, hub client.Client, cluster hubsave.Object) error {
	manifest, err := manifestOf(cluster)
	if err != nil {
		return err
	}
	labels, _ := json.Marshal(cluster.Labels) // A map of strings always has a JSON form.
	return hub.Patch(ctx, manifest, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":%s}}`, labels)))
}

// restoreResult writes to the status, which a tenant can't, so that nobody can make up a drill that has passed.
func restoreResult(ctx context.Context, hub client.Client, saved hubsave.Object) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var drill lifeboatv1.DRDrill
		if err := hub.Get(ctx, keyOf(saved), &drill); err != nil || drill.Status.Phase != "" {
			return client.IgnoreNotFound(err)
		}
		before := drill.DeepCopy()
		drill.Status.DrillRun, drill.Status.LastSuccessfulTime = saved.Drill.DrillRun, saved.Drill.LastSuccessfulTime
		return hub.Status().Patch(ctx, &drill, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
}
