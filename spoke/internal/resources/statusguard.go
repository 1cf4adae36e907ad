package resources

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// A custom resource gets its status only in a second write, and its operator sees the first. What that then writes would replace the
// restored status: a finished backup would be pending again, or a cluster get a new ID. So a ValidatingAdmissionPolicy refuses others'
// writes to the status of an object for as long as the restore is among its managers. The operator tries again, and finds the status.
const (
	// statusHold is how long an operator is given to finish what it began on the object without a status.
	statusHold = time.Second

	guardPoll    = 100 * time.Millisecond
	guardTimeout = 15 * time.Second
	guardRefusal = "Lifeboat is restoring this object's status"
)

var (
	policyKind    = kube.Kind{GroupVersionKind: admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicy"), Resource: "validatingadmissionpolicies"}
	bindingKind   = kube.Kind{GroupVersionKind: admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicyBinding"), Resource: "validatingadmissionpolicybindings"}
	configMapKind = kube.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("ConfigMap"), Resource: "configmaps", Namespaced: true}
)

// guardStatus sets the policy up if any of the objects needs it. A restore goes on without it if it must.
func (r *restore) guardStatus(ctx context.Context, indexes []int) error {
	groups, namespaces := sets.New[string](), sets.New[string]()
	err := r.source.pick(ctx, indexes, func(_ int, header archive.Header, body []byte) {
		target := r.mapping.Ref(header.Ref)
		if kind, _ := r.catalog.Preferred(header.GroupKind()); kind.Status && bytes.Contains(body, []byte(`"status":`)) && confine(target, r.options.Tenant) == nil {
			groups.Insert(header.Group)
			namespaces.Insert(target.Namespace)
		}
	})
	if err != nil || groups.Len() == 0 || r.options.DryRun {
		return err
	}
	if namespaces.Has("") {
		namespaces.Delete("").Insert(rewrite.OwnNamespace) // The probe needs one, and a selector lets all that is cluster-scoped pass.
	}
	policy := statusPolicy(sets.List(groups), sets.List(namespaces))
	r.guard = policy.Name
	if err := r.enforce(ctx, policy, sets.List(namespaces)[0]); err != nil {
		r.results.warn("an operator may overwrite a restored status, since ValidatingAdmissionPolicy %s is not in force: %v", policy.Name, err)
	}
	return nil
}

// statusPolicy is named for its content, so the attempt after one that has crashed removes it.
func statusPolicy(groups, namespaces []string) *admissionv1.ValidatingAdmissionPolicy {
	name := fmt.Sprintf("lifeboat-restoring-%.8x", sha256.Sum256(fmt.Append(nil, groups, namespaces)))
	rule := func(operation admissionv1.OperationType, groups []string, resource string, names ...string) admissionv1.NamedRuleWithOperations {
		return admissionv1.NamedRuleWithOperations{ResourceNames: names, RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{operation},
			Rule:       admissionv1.Rule{APIGroups: groups, APIVersions: []string{"*"}, Resources: []string{resource}},
		}}
	}
	return &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			FailurePolicy: new(admissionv1.Ignore),
			MatchConstraints: &admissionv1.MatchResources{
				NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
					{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: namespaces},
				}},
				ResourceRules: []admissionv1.NamedRuleWithOperations{rule(admissionv1.Create, []string{""}, "configmaps", name), rule(admissionv1.Update, groups, "*/status")},
			},
			Validations: []admissionv1.Validation{{Message: guardRefusal, Reason: new(metav1.StatusReasonForbidden), Expression: fmt.Sprintf(
				"request.operation == 'UPDATE' && (request.options.?fieldManager.orValue('') == %[1]q || "+
					"!oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.manager == %[1]q))", rewrite.UnfinishedManager)}},
		},
	}
}

// enforce waits until the API server has taken the policy up. It asks by the dry run of a ConfigMap, which the policy refuses for that purpose.
func (r *restore) enforce(ctx context.Context, policy *admissionv1.ValidatingAdmissionPolicy, namespace string) error {
	create := func(ctx context.Context, kind kube.Kind, typed runtime.Object, dryRun bool) error {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		if err == nil {
			object := &unstructured.Unstructured{Object: content}
			object.SetGroupVersionKind(kind.GroupVersionKind)
			_, err = r.client.Create(ctx, kind, object, kube.Write{Manager: rewrite.Manager, DryRun: dryRun})
		}
		return client.IgnoreAlreadyExists(err)
	}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: policy.ObjectMeta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: policy.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}
	if err := create(ctx, policyKind, policy, false); err != nil {
		return err
	}
	if err := create(ctx, bindingKind, binding, false); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, guardPoll, guardTimeout, false, func(ctx context.Context) (bool, error) {
		err := create(ctx, configMapKind, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: policy.Name}}, true)
		// Quotas are checked after policies, so another refusal says nothing yet.
		return apierrors.IsForbidden(err) && strings.Contains(err.Error(), guardRefusal), nil
	})
}

// liftGuard also runs once the restore is cancelled, since an object that it has left unfinished would otherwise never get a new status.
func (r *restore) liftGuard(ctx context.Context) {
	if r.guard == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), guardTimeout)
	defer cancel()
	for _, kind := range []kube.Kind{bindingKind, policyKind} {
		if err := r.client.DeleteNamed(ctx, kind, r.guard); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			r.results.warn("delete %s %s, which is left over: %v", kind.Kind, r.guard, err)
		}
	}
}

// heldObjects are those whose status the policy still protects. It is safe for concurrent use.
type heldObjects struct {
	sync.Mutex
	objects []heldObject
}

type heldObject struct {
	task
	outcome result
}

func (h *heldObjects) add(t task, outcome result) {
	h.Lock()
	defer h.Unlock()
	t.object = nil
	h.objects = append(h.objects, heldObject{t, outcome})
}

// releaseHeld links what the objects own first, so that an operator's first whole reconcile finds everything.
func (r *restore) releaseHeld(ctx context.Context, held []heldObject) error {
	if len(held) == 0 {
		return nil
	}
	over := time.After(statusHold)
	if err := r.link(ctx, false); err != nil {
		return err
	}
	select {
	case <-over:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var group errgroup.Group
	group.SetLimit(workers)
	for _, h := range held {
		group.Go(func() error {
			if err := client.IgnoreNotFound(h.outcome.release()); err != nil {
				unlinked := h.outcome.unlinked
				h.outcome = refused(err)
				h.outcome.written, h.outcome.unlinked = true, unlinked
			}
			r.results.record(h.task, h.outcome)
			return nil
		})
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}
