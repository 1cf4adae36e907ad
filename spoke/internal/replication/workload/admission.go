package workload

import (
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

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// A ValidatingAdmissionPolicy refuses a stopped copy's new pods, and keeps autoscalers from its workloads. An API server
// takes up a change to one after about a second, and sends no event.
const (
	policyPoll    = 100 * time.Millisecond
	policyTimeout = 15 * time.Second

	ownersAnnotation = domain + "owners"
	refusal          = "Lifeboat has stopped this copy of the application"
)

func policyName(c Copy) string { return "lifeboat-stopped-" + c.ID }

// refusePods refuses the pods of the copy's operators, and with all whatever else would start the copy.
// If there is something to stop, it waits for that to take effect, so that no autoscaler or operator can fight the stop.
func (s Stopper) refusePods(ctx context.Context, c Copy, running Running, all bool) error {
	err := s.storePolicy(ctx, c, running, all)
	if err == nil && len(running.pods)+len(running.workloads) > 0 {
		err = s.awaitPolicy(ctx, c, true)
	}
	if err != nil {
		return fmt.Errorf("keeping the application's pods from coming back, with ValidatingAdmissionPolicy %s: %w", policyName(c), err)
	}
	return nil
}

// RefuseChildren extends a stop to the selected custom resources that run nothing now, such as a KEDA ScaledJob, whose next Job may have no label.
func (s Stopper) RefuseChildren(ctx context.Context, c Copy, running Running, engine *resources.Engine, selection resources.Selection) error {
	if c.ownsNamespaces() {
		return nil // Every pod is refused already.
	}
	ctx, cancel := context.WithTimeout(ctx, policyTimeout)
	defer cancel()
	selection.Skip = func(item resources.Item) bool {
		return !rewrite.Custom(item.Group) || lifeboatv1.SiteLocal(&metav1.ObjectMeta{Labels: item.Labels})
	}
	items, err := engine.List(ctx, selection)
	if err != nil || len(items) == 0 {
		return err
	}
	running.selectedOwners = slices.Clone(running.selectedOwners)
	for _, item := range items {
		running.selectedOwners = append(running.selectedOwners, item.UID)
	}
	return s.storePolicy(ctx, c, running, true)
}

// refusalsFor adds what runs now to the owners that the policy has already.
func refusalsFor(c Copy, running Running, all bool, namespaces Namespaces, earlier []string) (r refusals) {
	owners := running.operatedOwners()
	if all {
		for claim := range c.Claims {
			r.claims = append(r.claims, claim.String())
		}
		// Where the copy's objects are gone, a pod is someone else's.
		if namespaces.Any(Stopped, Retiring) {
			r.selector = c.Selector
		}
		for _, w := range running.workloads {
			if !w.finished() {
				owners.Insert(w.GetUID())
			}
		}
		owners.Insert(running.selectedOwners...)
	}
	for _, uid := range running.spared {
		r.spared = append(r.spared, string(uid))
	}
	known := sets.New(earlier...)
	// A list of all that a namespace holds could outgrow an expression.
	if r.selector == nil || !r.selector.Empty() {
		for owner := range owners {
			known.Insert(string(owner))
		}
	}
	r.owners = sets.List(known)
	return r
}

func (s Stopper) storePolicy(ctx context.Context, c Copy, running Running, all bool) error {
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
	refused := refusalsFor(c, running, all, namespaces, strings.Fields(policy.Annotations[ownersAnnotation]))
	switch wanted := newPolicy(c, *meta.DeepCopy(), refused); {
	case apierrors.IsNotFound(err):
		err = s.Client.Create(ctx, wanted)
	case err == nil && !equality.Semantic.DeepEqual(policy.Spec.Validations, wanted.Spec.Validations):
		patch := client.MergeFrom(policy.DeepCopy())
		policy.Annotations, policy.Spec.Validations = wanted.Annotations, wanted.Spec.Validations
		policy.Spec.MatchConstraints.ResourceRules = wanted.Spec.MatchConstraints.ResourceRules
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
		if RefusedByStop(err) {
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

func newPolicy(c Copy, meta metav1.ObjectMeta, refused refusals) *admissionv1.ValidatingAdmissionPolicy {
	meta.Annotations = map[string]string{ownersAnnotation: strings.Join(refused.owners, " ")}
	rule := func(operation admissionv1.OperationType, group string, resources ...string) admissionv1.NamedRuleWithOperations {
		return admissionv1.NamedRuleWithOperations{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{operation},
			Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: resources},
		}}
	}
	probe := rule(admissionv1.Create, "", "configmaps")
	probe.ResourceNames = []string{policyName(c)}
	return &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: meta,
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{
				NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
					{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: c.Namespaces},
				}},
				ResourceRules: []admissionv1.NamedRuleWithOperations{
					probe, rule(admissionv1.Create, "", "pods", "replicationcontrollers"),
					rule(admissionv1.Create, "apps", "deployments", "statefulsets", "daemonsets", "replicasets"), rule(admissionv1.Create, "batch", "jobs", "cronjobs"),
					rule(admissionv1.Update, "apps", "deployments/scale", "statefulsets/scale", "replicasets/scale"),
					rule(admissionv1.Update, "", "replicationcontrollers/scale"),
				},
			},
			Validations: []admissionv1.Validation{{Expression: inService(c) + " || request.resource.resource != 'configmaps' && " + refused.admitted(), Message: refusal}},
		},
	}
}
