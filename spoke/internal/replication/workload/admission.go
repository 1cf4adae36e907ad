package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
)

// A ValidatingAdmissionPolicy refuses a stopped copy's new pods. An API server
// takes up a change to one after about a second, and sends no event.
const (
	policyPoll    = 100 * time.Millisecond
	policyTimeout = 15 * time.Second

	ownersAnnotation = domain + "owners"
	refusal          = "Lifeboat has stopped this copy of the application"
)

func policyName(c Copy) string { return "lifeboat-stopped-" + c.ID }

// refusePods refuses the pods of these owners, and with byClaim all that name one of the copy's PVCs.
// It waits for that to take effect only if there are owners, whose operator would otherwise fight the stop.
func (s Stopper) refusePods(ctx context.Context, c Copy, owners sets.Set[types.UID], byClaim bool) error {
	err := s.storePolicy(ctx, c, owners, byClaim)
	if err == nil && owners.Len() > 0 {
		err = s.awaitPolicy(ctx, c, true)
	}
	if err != nil {
		return fmt.Errorf("keeping the application's pods from coming back, with ValidatingAdmissionPolicy %s: %w", policyName(c), err)
	}
	return nil
}

func (s Stopper) storePolicy(ctx context.Context, c Copy, owners sets.Set[types.UID], byClaim bool) error {
	// Only the state on the namespaces leads to the policy's removal, so it must go when they do.
	namespaces, err := ReadNamespaces(ctx, s.Live, c.ID, c.Namespaces)
	if err != nil || len(namespaces.Active) == 0 {
		return err
	}
	meta := metav1.ObjectMeta{Name: policyName(c)}
	for _, namespace := range namespaces.Active {
		meta.OwnerReferences = append(meta.OwnerReferences, metav1.OwnerReference{APIVersion: "v1", Kind: "Namespace", Name: namespace.Name, UID: namespace.UID})
	}
	policy := &admissionv1.ValidatingAdmissionPolicy{}
	err = s.Live.Get(ctx, client.ObjectKey{Name: meta.Name}, policy)
	allOwners := sets.New(strings.Fields(policy.Annotations[ownersAnnotation])...)
	for owner := range owners {
		allOwners.Insert(string(owner))
	}
	switch wanted := newPolicy(c, *meta.DeepCopy(), sets.List(allOwners), byClaim); {
	case apierrors.IsNotFound(err):
		err = s.Client.Create(ctx, wanted)
	case err == nil && !equality.Semantic.DeepEqual(policy.Spec.Validations, wanted.Spec.Validations):
		patch := client.MergeFrom(policy.DeepCopy())
		policy.Annotations, policy.Spec.Validations = wanted.Annotations, wanted.Spec.Validations
		err = s.Client.Patch(ctx, policy, patch)
	}
	if err != nil {
		return err
	}
	err = s.Live.Get(ctx, client.ObjectKey{Name: meta.Name}, &admissionv1.ValidatingAdmissionPolicyBinding{})
	if !apierrors.IsNotFound(err) {
		return err
	}
	return s.Client.Create(ctx, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}})
}

// AdmitPods removes the copy's policy. It does not wait for the API server to notice.
func (s Stopper) AdmitPods(ctx context.Context, c Copy) error {
	meta := metav1.ObjectMeta{Name: policyName(c)}
	for _, object := range []client.Object{&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta}, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta}} {
		if err := s.Client.Delete(ctx, object); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("removing ValidatingAdmissionPolicy %s: %w", meta.Name, err)
		}
	}
	return nil
}

// Policy is what refuses the pods of a stopped copy.
type Policy struct {
	Name       string
	expression string
}

// Refuses reports whether the policy keeps pods from a PVC.
func (p Policy) Refuses(claim types.NamespacedName) bool {
	return strings.Contains(p.expression, strconv.Quote(claim.String()))
}

// OtherPolicies returns the policies of other lineages in the namespaces. A group that was deleted without being released leaves one behind.
func (s Stopper) OtherPolicies(ctx context.Context, namespaces Namespaces) (policies []Policy, _ error) {
	for _, lineage := range namespaces.otherStoppedLineages() {
		var policy admissionv1.ValidatingAdmissionPolicy
		if err := s.Live.Get(ctx, client.ObjectKey{Name: policyName(Copy{ID: lineage})}, &policy); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading the admission policy of lineage %s: %w", lineage, err)
		}
		for _, validation := range policy.Spec.Validations {
			policies = append(policies, Policy{policy.Name, validation.Expression})
		}
	}
	return policies, nil
}

// awaitPolicy asks by the dry run of a ConfigMap, which the policy refuses for just that purpose.
func (s Stopper) awaitPolicy(ctx context.Context, c Copy, refusing bool) error {
	return wait.PollUntilContextTimeout(ctx, policyPoll, policyTimeout, true, func(ctx context.Context) (bool, error) {
		err := s.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespaces[0], Name: policyName(c)}}, client.DryRunAll)
		if apierrors.IsInvalid(err) && strings.Contains(err.Error(), refusal) {
			return refusing, nil
		}
		// Any other refusal, such as a quota's, hides the policy's answer.
		return !refusing || err != nil, nil
	})
}

// inService is the CEL expression that holds unless the namespace says that the copy must not run.
// An API server sees a change to that at once, so a copy can start before it has noticed that the policy is gone.
func inService(c Copy) string {
	return fmt.Sprintf("!has(namespaceObject.metadata.annotations) || !(%[1]q in namespaceObject.metadata.annotations) || "+
		"namespaceObject.metadata.annotations[%[1]q] in [%q, %q]", statePrefix+c.ID, Serving, Restoring)
}

// admitted is the CEL expression that holds for a pod which is none of the copy's.
func admitted(c Copy, owners []string, byClaim bool) string {
	var refused []string
	if len(owners) > 0 && c.ownsNamespaces() {
		refused = append(refused, "true")
	} else if len(owners) > 0 {
		refused = append(refused, "object.metadata.?ownerReferences.orValue([]).exists(o, o.uid in "+celList(owners)+")")
	}
	if byClaim && c.Claims.Len() > 0 {
		var claims []string
		for claim := range c.Claims {
			claims = append(claims, claim.String())
		}
		refused = append(refused, `object.spec.?volumes.orValue([]).exists(v, has(v.persistentVolumeClaim) && `+
			`(request.namespace + "/" + v.persistentVolumeClaim.claimName) in `+celList(claims)+")")
	}
	return fmt.Sprintf("(%q in object.metadata.?labels.orValue({}) || !(%s))", moverlabels.OwnerLabel, cmp.Or(strings.Join(refused, " || "), "false"))
}

func celList(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range slices.Sorted(slices.Values(values)) {
		quoted[i] = strconv.Quote(value)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func newPolicy(c Copy, meta metav1.ObjectMeta, owners []string, byClaim bool) *admissionv1.ValidatingAdmissionPolicy {
	meta.Annotations = map[string]string{ownersAnnotation: strings.Join(owners, " ")}
	creating := func(resource string, names ...string) admissionv1.NamedRuleWithOperations {
		return admissionv1.NamedRuleWithOperations{ResourceNames: names, RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{resource}},
		}}
	}
	return &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: meta,
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{
				NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
					{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: c.Namespaces},
				}},
				ResourceRules: []admissionv1.NamedRuleWithOperations{creating("pods"), creating("configmaps", policyName(c))},
			},
			Validations: []admissionv1.Validation{{Expression: inService(c) + " || request.resource.resource == 'pods' && " + admitted(c, owners, byClaim), Message: refusal}},
		},
	}
}
