package ocm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
)

// labelMissedAt says when the work's object was last found missing. A klusterlet
// applies a work at once when a label changes, and otherwise only every few minutes.
const labelMissedAt = "lifeboat.io/missed-at"

// ErrDeleting means that a work cannot carry an order until its deletion has finished.
var ErrDeleting = errors.New("it is still being deleted")

// Manifest is one object for a spoke.
type Manifest struct {
	// Object must have its TypeMeta set.
	Object client.Object
	// Resource is the plural name of the object's kind.
	Resource string
	// CreateOnly leaves an existing object as it is.
	CreateOnly bool
	// DeleteWithWork ties the object to the work. Otherwise it outlives the work.
	DeleteWithWork bool
}

// Delivery is what the hub knows of an order that it sent.
type Delivery struct {
	// Exists means that there is a work, and that it holds the kind asked for.
	Exists bool
	// Answered means that the spoke has applied or refused the work's current generation.
	Answered bool
	// Failure is the spoke's refusal of the work's current generation, if any.
	Failure string
	// Generation is the work's, whatever it holds, or zero if there is none.
	Generation int64
}

// Send makes the channel's work hold exactly these manifests. It writes nothing
// when it already does. A stale reader gives a Conflict or AlreadyExists error.
func Send(ctx context.Context, c client.Client, p Channel, manifests ...Manifest) error {
	spec, err := workSpec(manifests)
	if err != nil {
		return fmt.Errorf("build ManifestWork %s: %w", p.key(), err)
	}
	var view viewv1.ManagedClusterView
	if err := c.Get(ctx, p.key(), &view, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("read ManagedClusterView %s: %w", p.key(), err)
	}
	work := &workv1.ManifestWork{ObjectMeta: p.objectMeta()}
	_, err = controllerutil.CreateOrUpdate(ctx, c, work, func() error {
		if work.DeletionTimestamp != nil {
			return ErrDeleting
		}
		p.mark(&work.ObjectMeta)
		if absence := missing(&view); absence != nil {
			metav1.SetMetaDataLabel(&work.ObjectMeta, labelMissedAt, strconv.FormatInt(absence.LastTransitionTime.Unix(), 10))
		}
		if !sameSpec(work.Spec, spec) {
			// Nothing applies a work field by field, and tracking them slows each write.
			work.Spec, work.ManagedFields = spec, []metav1.ManagedFieldsEntry{{}}
		}
		// The applier adds this too, but a Delete could overtake it.
		if spec.DeleteOption.PropagationPolicy != workv1.DeletePropagationPolicyTypeOrphan {
			controllerutil.AddFinalizer(work, workv1.ManifestWorkFinalizer)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("write ManifestWork %s: %w", p.key(), err)
	}
	return nil
}

// Sent decodes the work's manifest whose kind is the name of into's Go type. One that
// can't be decoded counts as not sent: a klusterlet may write to its works, and must
// not be able to stop a failover away from it.
func Sent(ctx context.Context, c client.Reader, p Channel, into client.Object) (Delivery, error) {
	var work workv1.ManifestWork
	if err := c.Get(ctx, p.key(), &work, client.UnsafeDisableDeepCopy); err != nil {
		return Delivery{}, client.IgnoreNotFound(err)
	}
	for _, manifest := range work.Spec.Workload.Manifests {
		if found, _ := decode(manifest.Raw, into); found {
			return Delivery{Exists: true, Answered: answeredGeneration(&work) == work.Generation, Failure: refusal(&work), Generation: work.Generation}, nil
		}
	}
	return Delivery{Generation: work.Generation}, nil
}

// Receipts returns a number that grows whenever the cluster answers a work other than the channel's.
func Receipts(ctx context.Context, c client.Reader, beside Channel) (sum int64, _ error) {
	var works workv1.ManifestWorkList
	err := c.List(ctx, &works, client.InNamespace(beside.Cluster), client.UnsafeDisableDeepCopy)
	for i := range works.Items {
		if works.Items[i].Name != beside.Name {
			sum += answeredGeneration(&works.Items[i])
		}
	}
	return sum, err
}

func answeredGeneration(work *workv1.ManifestWork) int64 {
	if applied := meta.FindStatusCondition(work.Status.Conditions, workv1.WorkApplied); applied != nil {
		return applied.ObservedGeneration
	}
	return 0
}

// decode fills into if raw is of its kind, and otherwise leaves it zero.
func decode(raw []byte, into client.Object) (found bool, err error) {
	target := reflect.ValueOf(into).Elem()
	target.SetZero()
	err = json.Unmarshal(raw, into)
	if found = err == nil && into.GetObjectKind().GroupVersionKind().Kind == target.Type().Name(); !found {
		target.SetZero()
	}
	return found, err
}

func refusal(work *workv1.ManifestWork) string {
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1.WorkApplied)
	if applied == nil || applied.Status != metav1.ConditionFalse || applied.ObservedGeneration != work.Generation {
		return ""
	}
	// A klusterlet gives the cause only beside the manifest.
	for _, manifest := range work.Status.ResourceStatus.Manifests {
		if own := meta.FindStatusCondition(manifest.Conditions, workv1.ManifestApplied); own != nil && own.Status == metav1.ConditionFalse {
			return own.Message
		}
	}
	return applied.Message
}

func workSpec(manifests []Manifest) (workv1.ManifestWorkSpec, error) {
	var spec workv1.ManifestWorkSpec
	if len(manifests) == 0 {
		return spec, errors.New("a work needs at least one manifest")
	}
	var orphans []workv1.OrphaningRule
	for _, manifest := range manifests {
		raw, err := encode(manifest.Object)
		if err != nil {
			return spec, err
		}
		spec.Workload.Manifests = append(spec.Workload.Manifests, workv1.Manifest{RawExtension: runtime.RawExtension{Raw: raw}})
		if manifest.CreateOnly {
			spec.ManifestConfigs = append(spec.ManifestConfigs, workv1.ManifestConfigOption{
				ResourceIdentifier: manifest.identifier(),
				UpdateStrategy:     &workv1.UpdateStrategy{Type: workv1.UpdateStrategyTypeCreateOnly},
			})
		}
		if !manifest.DeleteWithWork {
			orphans = append(orphans, workv1.OrphaningRule(manifest.identifier()))
		}
	}
	spec.DeleteOption = deleteOption(orphans, len(manifests))
	return spec, nil
}

func deleteOption(orphans []workv1.OrphaningRule, manifests int) *workv1.DeleteOption {
	switch len(orphans) {
	case manifests:
		return &workv1.DeleteOption{PropagationPolicy: workv1.DeletePropagationPolicyTypeOrphan}
	case 0:
		return &workv1.DeleteOption{PropagationPolicy: workv1.DeletePropagationPolicyTypeForeground}
	default:
		return &workv1.DeleteOption{
			PropagationPolicy: workv1.DeletePropagationPolicyTypeSelectivelyOrphan,
			SelectivelyOrphan: &workv1.SelectivelyOrphan{OrphaningRules: orphans},
		}
	}
}

func (m Manifest) identifier() workv1.ResourceIdentifier {
	return workv1.ResourceIdentifier{
		Group:     m.Object.GetObjectKind().GroupVersionKind().Group,
		Resource:  m.Resource,
		Namespace: m.Object.GetNamespace(),
		Name:      m.Object.GetName(),
	}
}

func encode(object client.Object) ([]byte, error) {
	if object.GetObjectKind().GroupVersionKind().Kind == "" {
		return nil, fmt.Errorf("%T %s has no TypeMeta", object, object.GetName())
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	unstructured.RemoveNestedField(content, "metadata", "creationTimestamp")
	return json.Marshal(content)
}

// sameSpec ignores how the API server has spelled the JSON and what it has defaulted.
func sameSpec(stored, wanted workv1.ManifestWorkSpec) bool {
	return equality.Semantic.DeepEqual(stored.DeleteOption, wanted.DeleteOption) &&
		slices.EqualFunc(stored.Workload.Manifests, wanted.Workload.Manifests, sameManifest) &&
		slices.EqualFunc(stored.ManifestConfigs, wanted.ManifestConfigs, func(a, b workv1.ManifestConfigOption) bool {
			return a.ResourceIdentifier == b.ResourceIdentifier && equality.Semantic.DeepEqual(a.UpdateStrategy, b.UpdateStrategy)
		})
}

func sameManifest(a, b workv1.Manifest) bool {
	var left, right unstructured.Unstructured
	return left.UnmarshalJSON(a.Raw) == nil && right.UnmarshalJSON(b.Raw) == nil && reflect.DeepEqual(left, right)
}
