package scenarios

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// onlyFailures lets one view take no status but the staged failure, so that its server cannot repair it.
const onlyFailures = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [view.open-cluster-management.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [managedclusterviews/status]
        resourceNames: [%[3]q]
  validations:
    - expression: request.namespace != %[2]q || object.status.conditions.exists(c, c.message == "staged")
      message: the view is broken
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

func failure(message string) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"result":null,"conditions":[
		{"type":"Processing","status":"False","reason":%q,"message":%q,"lastTransitionTime":"2021-01-01T00:00:00Z"}]}}`, viewv1.ReasonFailed, message))
}

// breakView makes the application's view of a site show an error, while the site itself is well.
func (s *scene) breakView(site string) (lift func()) {
	s.t.Helper()
	views := s.views(site)
	s.Expect(views).To(HaveLen(1))
	view := &views[0]
	s.must(s.Lab.Cluster(lab.Hub).ApplyYAML(s.ctx, fmt.Appendf(nil, onlyFailures, s.Namespace, site, view.Name)))
	s.Eventually(func() error {
		return s.Hub.Status().Patch(s.ctx, view, failure("another"), client.DryRunAll)
	}).Should(MatchError(ContainSubstring("the view is broken")))
	s.must(s.Hub.Status().Patch(s.ctx, view, failure("staged")))
	return func() {
		s.must(s.Hub.Delete(s.ctx, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}))
	}
}

func (s *scene) owns(object metav1.ObjectMeta) bool {
	return object.Annotations[dr.DRPCNamespaceAnnotation] == s.Meta().Namespace && object.Annotations[dr.DRPCNameAnnotation] == s.Name
}

func (s *scene) views(site string) []viewv1.ManagedClusterView {
	s.t.Helper()
	var list viewv1.ManagedClusterViewList
	s.must(s.Hub.List(s.ctx, &list, client.InNamespace(site)))
	return slices.DeleteFunc(list.Items, func(view viewv1.ManagedClusterView) bool { return !s.owns(view.ObjectMeta) })
}

func (s *scene) works(site string) []workv1.ManifestWork {
	s.t.Helper()
	var list workv1.ManifestWorkList
	s.must(s.Hub.List(s.ctx, &list, client.InNamespace(site)))
	return slices.DeleteFunc(list.Items, func(work workv1.ManifestWork) bool { return !s.owns(work.ObjectMeta) })
}

func aFailingViewProvesNothing(s *scene) {
	safe := s.start()
	lift := s.breakView(east)
	onWest := s.failOver(west, safe)
	s.awaitGroup(east, done(dr.StepStandby))
	s.stays(app.At(dr.ProgressionCleaningUp), app.IsFalse(dr.ConditionPeerReady))

	s.must(s.Unprotect(s.ctx))
	s.stays(app.Is(dr.PhaseDeleting))
	lift()
	s.must(s.AwaitUnprotected(s.ctx))
	s.undisturbed(onWest)
}
