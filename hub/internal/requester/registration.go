package requester

import (
	"crypto/hmac"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

const (
	// name is that of the MutatingWebhookConfiguration, the Service and the Secret.
	name        = "lifeboat-hub-webhook"
	servicePort = 443
	// timeoutSeconds is the least that the API server takes. A webhook that hangs delays a request by this much.
	timeoutSeconds = 1
)

// endpoint is where the API server finds the webhook: at the URL if there is one, or else at the Service in the namespace.
type endpoint struct {
	namespace string
	url       *url.URL
}

func (e endpoint) serviceHost() string { return name + "." + e.namespace + ".svc" }

func (e endpoint) host() string {
	if e.url != nil {
		return e.url.Hostname()
	}
	return e.serviceHost()
}

func (e endpoint) clientConfig(path string, certificate []byte) admissionv1.WebhookClientConfig {
	if e.url != nil {
		return admissionv1.WebhookClientConfig{URL: new("https://" + e.url.Host + path), CABundle: certificate}
	}
	return admissionv1.WebhookClientConfig{
		Service: &admissionv1.ServiceReference{Namespace: e.namespace, Name: name, Path: &path, Port: new(int32(servicePort))}, CABundle: certificate,
	}
}

func (s *Signer) path() string { return "/" + s.mac("path") }

func (s *Signer) isPath(path string) bool {
	return s.key.Load() != nil && hmac.Equal([]byte(path), []byte(s.path()))
}

// registration spells out the API server's defaults, so that it equals what is stored. Self is the hub manager's own user name.
func registration(to admissionv1.WebhookClientConfig, self string) admissionv1.MutatingWebhook {
	rule := func(group string, operation admissionv1.OperationType, resources ...string) admissionv1.RuleWithOperations {
		return admissionv1.RuleWithOperations{Operations: []admissionv1.OperationType{operation}, Rule: admissionv1.Rule{
			APIGroups: []string{group}, APIVersions: []string{"v1alpha1"}, Resources: resources, Scope: new(admissionv1.NamespacedScope),
		}}
	}
	changes := []string{"request.operation == 'CREATE'", "object.spec != oldObject.spec", annotationChanged(dr.ConfirmAnnotation), annotationChanged(lifeboatv1.AnnotationRun)}
	for _, subject := range subjects {
		changes = append(changes, annotationChanged(string(subject)))
	}
	return admissionv1.MutatingWebhook{
		Name: "requester.lifeboat.io", ClientConfig: to, AdmissionReviewVersions: []string{"v1"},
		Rules: []admissionv1.RuleWithOperations{
			rule(dr.GroupVersion.Group, admissionv1.Create, "drplacementcontrols"),
			rule(dr.GroupVersion.Group, admissionv1.Update, "drplacementcontrols"),
			rule(lifeboatv1.GroupVersion.Group, admissionv1.Create, "backups", "restores", "drdrills", "drplans"),
			rule(lifeboatv1.GroupVersion.Group, admissionv1.Update, "backups", "backupschedules", "restores", "drdrills", "drplans"),
		},
		MatchConditions: []admissionv1.MatchCondition{
			{Name: "not-the-hub", Expression: "request.userInfo.username != " + strconv.Quote(self)},
			{Name: "not-a-dry-run", Expression: "!request.dryRun"},
			{Name: "changes-a-request", Expression: strings.Join(changes, " || ")},
		},
		FailurePolicy: new(admissionv1.Ignore), TimeoutSeconds: new(int32(timeoutSeconds)), SideEffects: new(admissionv1.SideEffectClassNone),
		MatchPolicy: new(admissionv1.Equivalent), ReinvocationPolicy: new(admissionv1.IfNeededReinvocationPolicy),
	}
}

func annotationChanged(key string) string {
	return fmt.Sprintf("object.metadata.?annotations[?%[1]q].orValue('') != oldObject.metadata.?annotations[?%[1]q].orValue('')", key)
}
