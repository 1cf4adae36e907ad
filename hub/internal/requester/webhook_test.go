package requester

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// apiServer stores one DRPlacementControl. It sets the UID, the time and the generation after the webhook, as the real one does.
type apiServer struct {
	*WithT
	webhook
	t      *testing.T
	stored *unstructured.Unstructured
	down   bool
}

func newSigner(key string) *Signer {
	signer := &Signer{}
	signer.key.Store(new([]byte(key)))
	return signer
}

func newAPIServer(t *testing.T) *apiServer {
	a := &apiServer{WithT: NewWithT(t), t: t, webhook: webhook{newSigner("key"), runtime.NewScheme()}}
	a.Expect(dr.AddToScheme(a.scheme)).To(Succeed())
	a.create("alice", a.merged(&unstructured.Unstructured{Object: map[string]any{}},
		"{apiVersion: ramendr.openshift.io/v1alpha1, kind: DRPlacementControl, metadata: {namespace: shop, generateName: shop-}, spec: {preferredCluster: east}}"))
	return a
}

func (a *apiServer) encode(value any) []byte {
	text, err := json.Marshal(value)
	a.Expect(err).NotTo(HaveOccurred())
	return text
}

func (a *apiServer) parse(text []byte, err error) *unstructured.Unstructured {
	a.Expect(err).NotTo(HaveOccurred())
	object := &unstructured.Unstructured{}
	a.Expect(object.UnmarshalJSON(text)).To(Succeed())
	return object
}

func (a *apiServer) merged(object *unstructured.Unstructured, patch string) *unstructured.Unstructured {
	text, err := yaml.YAMLToJSON([]byte(patch))
	a.Expect(err).NotTo(HaveOccurred())
	return a.parse(jsonpatch.MergePatch(a.encode(object.Object), text))
}

func (a *apiServer) review(operation admissionv1.Operation, user string, object *unstructured.Unstructured) admission.Request {
	return admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{
		Kind: metav1.GroupVersionKind(object.GroupVersionKind()), Namespace: object.GetNamespace(), Operation: operation, UserInfo: authenticationv1.UserInfo{Username: user},
		Object: runtime.RawExtension{Raw: a.encode(object)}, OldObject: runtime.RawExtension{Raw: a.encode(a.stored)},
	}}
}

func (a *apiServer) admit(operation admissionv1.Operation, user string, object *unstructured.Unstructured) *unstructured.Unstructured {
	if a.down {
		return object
	}
	response := a.Handle(a.t.Context(), a.review(operation, user, object))
	a.Expect(response.Allowed).To(BeTrue())
	patch, err := jsonpatch.DecodePatch(a.encode(response.Patches))
	a.Expect(err).NotTo(HaveOccurred())
	return a.parse(patch.Apply(a.encode(object)))
}

func (a *apiServer) create(user string, object *unstructured.Unstructured) {
	a.stored = a.admit(admissionv1.Create, user, object)
	a.stored.SetUID(uuid.NewUUID())
	a.stored.SetCreationTimestamp(metav1.Now())
	a.stored.SetGeneration(1)
}

func (a *apiServer) edit(user, patch string) {
	object := a.admit(admissionv1.Update, user, a.merged(a.stored, patch))
	if !equality.Semantic.DeepEqual(object.Object["spec"], a.stored.Object["spec"]) {
		object.SetGeneration(object.GetGeneration() + 1)
	}
	a.stored = object
}

func (a *apiServer) drpc() *dr.DRPlacementControl {
	var drpc dr.DRPlacementControl
	a.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(a.stored.Object, &drpc)).To(Succeed())
	return &drpc
}

func (a *apiServer) actionStamp() string { return a.stored.GetAnnotations()[string(Action)] }

func withActionStamp(value string) string {
	return encode(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{string(Action): value}}})
}

const (
	failover = "spec: {action: Failover, failoverCluster: west}"
	abort    = "spec: {action: null}"
)

func TestWhoAsked(t *testing.T) {
	for name, test := range map[string]struct {
		// then follows alice's protection and bob's failover.
		then               func(*apiServer)
		protection, action string
	}{
		"nothing else":              {func(*apiServer) {}, "alice", "bob"},
		"an abort":                  {func(a *apiServer) { a.edit("carol", abort) }, "alice", "carol"},
		"another point":             {func(a *apiServer) { a.edit("carol", "spec: {recoveryPoint: 1-ab-1}") }, "alice", "carol"},
		"a confirmation":            {func(a *apiServer) { a.edit("carol", "metadata: {annotations: {lifeboat.io/confirm-epoch: ab}}") }, "alice", "carol"},
		"a label":                   {func(a *apiServer) { a.edit("carol", "metadata: {labels: {tier: web}}") }, "alice", "bob"},
		"a field that it ignores":   {func(a *apiServer) { a.edit("carol", "spec: {preferredCluster: west}") }, "alice", "bob"},
		"a field that says nothing": {func(a *apiServer) { a.edit("carol", "spec: {dryRun: false}") }, "alice", "bob"},
		"the annotations replaced":  {func(a *apiServer) { a.edit("carol", "metadata: {annotations: null}") }, "alice", "bob"},
		"an abort that is missed":   {func(a *apiServer) { a.down = true; a.edit("carol", abort) }, "alice", "unknown"},
		"the same again, missed": {func(a *apiServer) {
			a.down = true
			a.edit("carol", abort)
			a.edit("carol", failover)
		}, "alice", "unknown"},
		"an unrelated edit after one that is missed": {func(a *apiServer) {
			a.down = true
			a.edit("carol", abort)
			a.down = false
			a.edit("dave", "spec: {preferredCluster: west}")
		}, "alice", "unknown"},
		"another name in the stamp": {func(a *apiServer) {
			a.down = true
			a.edit("bob", withActionStamp(strings.Replace(a.actionStamp(), "bob", "carol", 1)))
		}, "alice", "unknown"},
		"an earlier stamp put back": {func(a *apiServer) {
			earlier := a.actionStamp()
			a.edit("carol", abort)
			a.edit("carol", failover)
			a.edit("carol", withActionStamp(earlier))
			a.Expect(a.actionStamp()).To(Equal(earlier), "a GitOps tool would apply it for ever")
		}, "alice", "unknown"},
		"a signed stamp that a client brings": {func(a *apiServer) {
			other := a.drpc()
			other.Generation--
			a.signer.Delegate(other, Action, "carol", "")
			a.edit("bob", withActionStamp(other.Annotations[string(Action)]))
		}, "alice", "bob"},
		"a plan's edit": {func(a *apiServer) {
			edited := a.drpc()
			edited.Spec.Action, a.down = "", true
			a.signer.Delegate(edited, Action, "carol", "DRPlan shop/leave")
			a.edit("hub", strings.TrimSuffix(withActionStamp(edited.Annotations[string(Action)]), "}")+", "+abort+"}")
		}, "alice", "carol via DRPlan shop/leave"},
		"a saved copy": {func(a *apiServer) { a.create("carol", a.stored) }, "carol", "carol"},
		"a saved copy that is missed": {func(a *apiServer) {
			a.down = true
			a.create("carol", a.stored)
			a.stored.SetCreationTimestamp(metav1.NewTime(time.Now().Add(2 * maxSkew)))
		}, "unknown", "unknown"},
		"a copy by another name that is missed": {func(a *apiServer) {
			a.down = true
			a.create("carol", a.merged(a.stored, "metadata: {name: shop-other}"))
		}, "unknown", "unknown"},
		"another hub's key": {func(a *apiServer) { a.signer = newSigner("other") }, "unknown", "unknown"},
		"no key":            {func(a *apiServer) { a.signer = &Signer{} }, "unknown", "unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAPIServer(t)
			a.edit("bob", failover)
			test.then(a)
			a.Expect([]string{a.signer.Of(a.drpc(), Object).String(), a.signer.Of(a.drpc(), Action).String()}).To(Equal([]string{test.protection, test.action}))
		})
	}
}

func TestWhatCannotBeStampedIsAllowedAsItIs(t *testing.T) {
	a := newAPIServer(t)
	dry := a.review(admissionv1.Update, "bob", a.merged(a.stored, failover))
	dry.DryRun = new(true)
	for _, review := range []admission.Request{dry, a.review(admissionv1.Update, "bob", a.merged(a.stored, "spec: {action: 7}")), {}} {
		a.Expect(a.Handle(t.Context(), review)).To(And(HaveField("Allowed", true), HaveField("Patches", BeEmpty())))
	}
}

func TestOnlyTheRegisteredPathIsAnswered(t *testing.T) {
	a := newAPIServer(t)
	body := a.encode(admissionv1.AdmissionReview{Request: new(a.review(admissionv1.Update, "bob", a.merged(a.stored, failover)).AdmissionRequest)})
	for path, code := range map[string]int{a.signer.path(): http.StatusOK, "/": http.StatusNotFound, newSigner("other").path(): http.StatusNotFound} {
		request, answer := httptest.NewRequest(http.MethodPost, path, strings.NewReader(string(body))), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/json")
		a.ServeHTTP(answer, request)
		a.Expect(answer.Code).To(Equal(code), path)
	}
}
