package requester

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// nameSuffixLength is that of the API server's generated names.
const nameSuffixLength = 5

// webhook stamps the objects that the API server shows it.
type webhook struct {
	signer *Signer
	scheme *runtime.Scheme
}

// ServeHTTP answers only at a path that follows from the key. The API server shows no credentials, and whoever else is answered
// could have any name signed.
func (w webhook) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	if !w.signer.isPath(in.URL.Path) {
		http.NotFound(out, in)
		return
	}
	(&admission.Webhook{Handler: w, RecoverPanic: new(false)}).ServeHTTP(out, in)
}

// Handle allows every write. A panic breaks the connection, which the API server ignores, whereas an answer with an error would deny the write.
func (w webhook) Handle(ctx context.Context, review admission.Request) admission.Response {
	// A dry run would hand out a stamp for a write that has not happened.
	if ptr.Deref(review.DryRun, false) {
		return admission.Allowed("")
	}
	patches, err := w.patches(review, time.Now())
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot record who asked")
	}
	return admission.Patched("", patches...)
}

func (w webhook) patches(review admission.Request, now time.Time) (patches []jsonpatch.Operation, _ error) {
	object, fields, err := w.decode(review.Kind, review.Object.Raw)
	if err != nil {
		return nil, err
	}
	given, by := object.GetAnnotations(), lifeboatv1.Requester{User: review.UserInfo.Username, Time: new(metav1.NewTime(now))}
	object.SetNamespace(review.Namespace)
	if review.Operation == admissionv1.Create {
		// A stamp is bound to the name, which the API server would generate only after this.
		if prefix := object.GetGenerateName(); object.GetName() == "" && prefix != "" {
			object.SetName(prefix[:min(len(prefix), validation.DNS1123LabelMaxLength-nameSuffixLength)] + rand.String(nameSuffixLength))
			patches = append(patches, jsonpatch.NewOperation("add", "/metadata/name", object.GetName()))
		}
		w.signer.stampCreated(object, by)
	} else {
		old, oldFields, err := w.decode(review.Kind, review.OldObject.Raw)
		if err != nil {
			return nil, err
		}
		// The generation rises with any change of the JSON, even one that decodes alike.
		w.signer.stampUpdated(old, object, !equality.Semantic.DeepEqual(oldFields.Object["spec"], fields.Object["spec"]), by)
	}
	if !maps.Equal(given, object.GetAnnotations()) {
		patches = append(patches, jsonpatch.NewOperation("add", "/metadata/annotations", object.GetAnnotations()))
	}
	return patches, nil
}

func (w webhook) decode(kind metav1.GroupVersionKind, text []byte) (client.Object, *unstructured.Unstructured, error) {
	blank, err := w.scheme.New(schema.GroupVersionKind(kind))
	object, isObject := blank.(client.Object)
	if !isObject {
		return nil, nil, errors.Join(fmt.Errorf("the kind %s is not stamped", kind.Kind), err)
	}
	var fields unstructured.Unstructured
	return object, &fields, errors.Join(json.Unmarshal(text, object), json.Unmarshal(text, &fields.Object))
}

// stampCreated replaces any stamp that a new object brings along, as a saved copy does.
func (s *Signer) stampCreated(object client.Object, by lifeboatv1.Requester) {
	object.SetUID("")
	for _, subject := range subjects {
		// A new application has nothing to roll back to, and no earlier policy.
		if subject == Rollback || subject == Policy {
			setAnnotation(object, subject, "")
		} else if requestOf(object, subject).content != "" {
			s.sign(object, subject, by, 1)
		}
	}
}

// stampUpdated names the user for each request that the edit changes, and keeps the name on the others.
func (s *Signer) stampUpdated(old, object client.Object, specChanged bool, by lifeboatv1.Requester) {
	generation := old.GetGeneration()
	if specChanged {
		generation++
	}
	object.SetUID(old.GetUID())
	object.SetCreationTimestamp(old.GetCreationTimestamp())
	object.SetGeneration(generation)
	for _, subject := range subjects {
		asked := requestOf(object, subject)
		earlier, wasValid := s.verify(old, subject)
		_, isValid := s.verify(object, subject)
		switch {
		case asked != requestOf(old, subject):
			s.sign(object, subject, by, generation)
		case wasValid && specChanged && asked.repeatable:
			s.sign(object, subject, earlier, generation)
		case isValid, wasValid && object.GetAnnotations()[string(subject)] == "":
			// No client may bring or remove a stamp that counts. One that doesn't count stays, so that a GitOps tool that has it in Git comes to rest.
			setAnnotation(object, subject, old.GetAnnotations()[string(subject)])
		}
	}
}
