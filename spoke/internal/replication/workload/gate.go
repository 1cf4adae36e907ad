package workload

import (
	"context"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
)

// The gate is an admission policy that refuses the copy's new pods. An API server
// takes up a change to one after about a second, and sends no event.
const (
	gateLook     = 100 * time.Millisecond
	gatePatience = 15 * time.Second

	ownersAnnotation = domain + "owners"
	gateMessage      = "Lifeboat has stopped this copy of the application"
)

func gateName(c Copy) string { return "lifeboat-stopped-" + c.ID }

// closeGate refuses all pods of a copy that has its namespaces to itself, and otherwise those of these owners.
func (s Stopper) closeGate(ctx context.Context, c Copy, owners sets.Set[types.UID]) error {
	policy := &admissionv1.ValidatingAdmissionPolicy{}
	err := s.Live.Get(ctx, client.ObjectKey{Name: gateName(c)}, policy)
	known := sets.New(strings.Fields(policy.Annotations[ownersAnnotation])...)
	all := known.Clone()
	for owner := range owners {
		all.Insert(string(owner))
	}
	switch wanted := newGate(c, sets.List(all)); {
	case apierrors.IsNotFound(err):
		err = s.Client.Create(ctx, wanted)
	case err == nil && !c.whole() && !all.Equal(known):
		patch := client.MergeFrom(policy.DeepCopy())
		policy.Annotations, policy.Spec.Validations = wanted.Annotations, wanted.Spec.Validations
		err = s.Client.Patch(ctx, policy, patch)
	}
	if err == nil {
		err = client.IgnoreAlreadyExists(s.Client.Create(ctx, newBinding(c)))
	}
	if err == nil {
		err = s.awaitGate(ctx, c, true)
	}
	if err != nil {
		return fmt.Errorf("keeping an operator's pods from coming back, with ValidatingAdmissionPolicy %s: %w", gateName(c), err)
	}
	return nil
}

// OpenGate lets the copy have pods again.
func (s Stopper) OpenGate(ctx context.Context, c Copy) error {
	err := s.Client.Delete(ctx, newBinding(c))
	if err == nil {
		// A controller that is refused once more may back off for a quarter of an hour.
		err = s.awaitGate(ctx, c, false)
	}
	if client.IgnoreNotFound(err) == nil {
		err = s.Client.Delete(ctx, newGate(c, nil))
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("removing ValidatingAdmissionPolicy %s: %w", gateName(c), err)
	}
	return nil
}

// awaitGate asks by the dry run of a ConfigMap, which the gate refuses for just that purpose.
func (s Stopper) awaitGate(ctx context.Context, c Copy, closed bool) error {
	return wait.PollUntilContextTimeout(ctx, gateLook, gatePatience, true, func(ctx context.Context) (bool, error) {
		err := s.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespaces[0], Name: gateName(c)}}, client.DryRunAll)
		if apierrors.IsInvalid(err) && strings.Contains(err.Error(), gateMessage) {
			return closed, nil
		}
		// Any other refusal, such as a quota's, hides the gate's answer.
		return !closed || err != nil, nil
	})
}

func newGate(c Copy, owners []string) *admissionv1.ValidatingAdmissionPolicy {
	admitted := fmt.Sprintf("%q in object.metadata.?labels.orValue({})", moverlabels.OwnerLabel)
	if !c.whole() {
		quoted := make([]string, len(owners))
		for i, owner := range owners {
			quoted[i] = fmt.Sprintf("%q", owner)
		}
		admitted = "!object.metadata.?ownerReferences.orValue([]).exists(o, o.uid in [" + strings.Join(quoted, ", ") + "])"
	}
	creating := func(resource string, names ...string) admissionv1.NamedRuleWithOperations {
		return admissionv1.NamedRuleWithOperations{ResourceNames: names, RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{resource}},
		}}
	}
	return &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: gateName(c), Annotations: map[string]string{ownersAnnotation: strings.Join(owners, " ")}},
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{
				NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
					{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: c.Namespaces},
				}},
				ResourceRules: []admissionv1.NamedRuleWithOperations{creating("pods"), creating("configmaps", gateName(c))},
			},
			Validations: []admissionv1.Validation{{Expression: "request.resource.resource == 'pods' && " + admitted, Message: gateMessage}},
		},
	}
}

func newBinding(c Copy) *admissionv1.ValidatingAdmissionPolicyBinding {
	return &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: metav1.ObjectMeta{Name: gateName(c)},
		Spec:       admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: gateName(c), ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}},
	}
}
