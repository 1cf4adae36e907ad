package override

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// notForTenants are, with RBAC, the kinds through which the agent's rights would give a tenant more than their own.
// OpenShift admits a Pod by the rights of whoever creates it.
var notForTenants = []string{"ResourceQuota", "LimitRange", "Pod", "Endpoints", "EndpointSlice.discovery.k8s.io"}

// check refuses what no patch may do to an object.
func (o Options) check(before, after *unstructured.Unstructured) error {
	kind, changed := before.GroupVersionKind().GroupKind(), diff(before.Object, after.Object)
	touched := func(path ...string) []string { return keysOf(at(changed.From, path...), at(changed.To, path...)) }
	switch {
	case changed.empty():
		return nil
	case before.GroupVersionKind() != after.GroupVersionKind() || before.GetName() != after.GetName() || before.GetNamespace() != after.GetNamespace():
		return errors.New("it would change the object's kind, name or namespace")
	case o.Tenant && (before.GetNamespace() == "" || kind.Group == rbacv1.GroupName || slices.Contains(notForTenants, kind.String())):
		return errors.New("only an object in an admin namespace may patch this kind")
	case slices.Contains(touched(), "status"):
		return errors.New("it would change the object's status")
	case rewrite.Workload(kind) && slices.Contains(touched("spec"), "selector"):
		return errors.New("it would change spec.selector, by which the workload finds its pods and its history")
	case kind == rewrite.Claim && bound(after):
		return errors.New("it would tie the PVC to a volume or a data source")
	}
	for _, key := range touched("metadata") {
		if key != "labels" && key != "annotations" {
			return fmt.Errorf("it would change metadata.%s, and of the metadata only labels and annotations may differ", key)
		}
		if _, _, err := unstructured.NestedNullCoercingStringMap(after.Object, "metadata", key); err != nil {
			return fmt.Errorf("it would put something other than strings into metadata.%s", key)
		}
	}
	inTemplate := diff(templateOf(before), templateOf(after))
	for _, side := range []fields{changed.From, changed.To, inTemplate.From, inTemplate.To} {
		for _, key := range keysOf(at(side, "metadata", "labels"), at(side, "metadata", "annotations")) {
			if domain, _, _ := strings.Cut(key, "/"); strings.HasSuffix("."+domain, ".lifeboat.io") {
				return fmt.Errorf("it would change %s, which is Lifeboat's", key)
			}
		}
	}
	if o.Move != nil {
		return o.Move.check(before, after)
	}
	return nil
}

func bound(claim *unstructured.Unstructured) bool {
	unbound := claim.DeepCopy()
	rewrite.Unbind(unbound)
	return !reflect.DeepEqual(claim.Object, unbound.Object)
}

// check refuses a patch that would part an object from its application, or a workload from its data.
func (m *Move) check(before, after *unstructured.Unstructured) error {
	if m.Selector.Matches(labels.Set(before.GetLabels())) && !m.Selector.Matches(labels.Set(after.GetLabels())) {
		return errors.New("kubeObjectSelector would no longer pick the object")
	}
	if !lifeboatv1.Stays(before) && lifeboatv1.Stays(after) {
		return errors.New("its label would keep the object out of this cluster's recovery points")
	}
	kept := claimsOf(after)
	for _, name := range claimsOf(before) {
		if !slices.Contains(kept, name) {
			return fmt.Errorf("the workload would start without its PVC %s", name)
		}
	}
	return nil
}

// claimsOf names the PVCs that a workload mounts, and the first that a StatefulSet makes from each template.
func claimsOf(object *unstructured.Unstructured) (names []string) {
	for _, claim := range rewrite.MountedClaims(object) {
		names = append(names, claim.Name)
	}
	single := object.DeepCopy()
	if spec := at(single.Object, "spec"); spec != nil {
		spec["replicas"] = int64(1)
	}
	return slices.AppendSeq(names, rewrite.ClaimNames(single))
}
