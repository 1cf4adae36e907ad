package requester

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// maxSkew is how far the hub manager's clock may be from the API server's. A new object has no UID yet when it is stamped, so only
// its time of creation tells it from an earlier one of the same name.
const maxSkew = 30 * time.Second

// stamp is the value of a subject's annotation.
type stamp struct {
	lifeboatv1.Requester `json:",inline"`

	// UID is empty if the object was stamped as it was created.
	UID types.UID `json:"uid,omitempty"`
	// Generation is set for a request that is repeatable.
	Generation int64  `json:"generation,omitempty"`
	Signature  string `json:"signature,omitempty"`
}

// Signer writes and verifies stamps. Until it has its key it writes none, and every user is unknown.
type Signer struct {
	key atomic.Pointer[[]byte]
}

// Of returns who asked for what the object now says on a subject.
func (s *Signer) Of(object client.Object, subject Subject) lifeboatv1.Requester {
	if by, valid := s.verify(object, subject); valid {
		return by
	}
	return lifeboatv1.Requester{User: lifeboatv1.UnknownUser}
}

// Delegate stamps an object that the hub is about to create, or whose spec it is about to change under an optimistic lock, on
// behalf of a user and of the object that via names. The webhook is not called for the hub's own writes.
func (s *Signer) Delegate(object client.Object, subject Subject, user, via string) {
	s.sign(object, subject, lifeboatv1.Requester{User: user, Via: via, Time: new(metav1.Now())}, object.GetGeneration()+1)
}

// Via names an object for Delegate.
func Via(kind string, object client.Object) string {
	return kind + " " + client.ObjectKeyFromObject(object).String()
}

// sign stamps an object that will be stored with the given generation.
func (s *Signer) sign(object client.Object, subject Subject, by lifeboatv1.Requester, generation int64) {
	signed := stamp{Requester: by, UID: object.GetUID()}
	if requestOf(object, subject).repeatable {
		signed.Generation = generation
	}
	if signed.Signature = s.signature(object, subject, signed); signed.Signature != "" {
		setAnnotation(object, subject, encode(signed))
	}
}

func (s *Signer) verify(object client.Object, subject Subject) (_ lifeboatv1.Requester, valid bool) {
	var found stamp
	if json.Unmarshal([]byte(object.GetAnnotations()[string(subject)]), &found) != nil || found.Time == nil || found.Signature == "" {
		return lifeboatv1.Requester{}, false
	}
	sameObject := found.UID == object.GetUID()
	if found.UID == "" {
		sameObject = object.GetCreationTimestamp().Sub(found.Time.Time).Abs() <= maxSkew
	}
	current := !requestOf(object, subject).repeatable || found.Generation == object.GetGeneration()
	return found.Requester, sameObject && current && hmac.Equal([]byte(found.Signature), []byte(s.signature(object, subject, found)))
}

func (s *Signer) signature(object client.Object, subject Subject, of stamp) string {
	of.Signature = ""
	return s.mac(fmt.Sprintf("%T", object), object.GetNamespace(), object.GetName(), string(subject), requestOf(object, subject).content, encode(of))
}

// mac is empty without a key.
func (s *Signer) mac(parts ...string) string {
	key := s.key.Load()
	if key == nil {
		return ""
	}
	hash := hmac.New(sha256.New, *key)
	hash.Write([]byte(encode(parts)))
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// setAnnotation removes the annotation if the value is empty.
func setAnnotation(object client.Object, subject Subject, value string) {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	if annotations[string(subject)] = value; value == "" {
		delete(annotations, string(subject))
	}
	object.SetAnnotations(annotations)
}
