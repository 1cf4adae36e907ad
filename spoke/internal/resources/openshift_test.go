package resources_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

// defineOpenShift installs CRDs in place of kinds that OpenShift's own API server has.
func (s *site) defineOpenShift() {
	for _, name := range []string{
		"ImageStream.image", "ImageStreamTag.image", "ImageTag.image", "Build.build", "BuildConfig.build", "TemplateInstance.template", "Route.route",
	} {
		kind := schema.ParseGroupKind(name + ".openshift.io")
		s.apply("", fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]s.%[1]s}, spec: {
  group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]s},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
			kind.Group, kind.Kind, strings.ToLower(kind.Kind)+"s"))
	}
}

func TestWhatOpenShiftDerivesStaysBehind(t *testing.T) {
	from, to := newSite(t, east), newSite(t, west)
	from.defineOpenShift()
	to.defineOpenShift()
	text, err := os.ReadFile("testdata/openshift.yaml")
	from.Expect(err).To(Succeed())
	from.apply("project", string(text))
	build := from.get("build.openshift.io/v1", "Build", "project", "web-1")
	from.configMap("project", "web-1-ca", *metav1.NewControllerRef(build, build.GroupVersionKind()))
	from.Eventually(from.get).WithArguments("v1", "ServiceAccount", "project", "default").ShouldNot(BeNil())

	selection := of("project")
	selection.Tenant = true
	b := from.capture(selection)
	from.Expect(from.contents(b)).To(ConsistOf("Namespace project", "ImageStream web", "BuildConfig web", "Route web", "Pod bare",
		"ServiceAccount builder", "ServiceAccount default", "RoleBinding system:image-builders"))

	ranges := map[string]string{"openshift.io/sa.scc.uid-range": "1000900000/10000", "openshift.io/sa.scc.mcs": "s0:c30,c5"}
	to.Expect(to.api.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "project", Annotations: ranges}})).To(Succeed())
	to.Expect(to.restore(b, resources.Options{RestoreOptions: v1alpha1.RestoreOptions{ExistingResourcePolicy: v1alpha1.ExistingUpdate}}).Items).To(BeEmpty())
	ranges["openshift.io/display-name"] = "Shop"
	to.Expect(to.get("v1", "Namespace", "", "project").GetAnnotations()).To(Equal(ranges))
	to.Expect(field(to.get("route.openshift.io/v1", "Route", "project", "web"), "spec", "host")).To(BeNil())
	to.Expect(to.get("v1", "ServiceAccount", "project", "builder").GetAnnotations()).To(BeEmpty())
	var bare corev1.Pod
	to.Expect(to.api.Get(t.Context(), client.ObjectKey{Namespace: "project", Name: "bare"}, &bare)).To(Succeed())
	to.Expect(bare.Annotations).To(BeEmpty())
	to.Expect(bare.Spec.SecurityContext).To(HaveValue(BeZero()))
	to.Expect(bare.Spec.Containers[0].SecurityContext).To(HaveValue(BeZero()))
	to.Expect(bare.Spec.ImagePullSecrets).To(ConsistOf(HaveField("Name", "quay")))

	to.Expect(to.restore(b, mapped("project", "new-project")).Items).To(BeEmpty())
	to.Expect(to.get("v1", "Namespace", "", "new-project").GetAnnotations()).To(Equal(map[string]string{"openshift.io/display-name": "Shop"}))
}
