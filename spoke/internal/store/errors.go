package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

var (
	// ErrNotFound means that the store said that there is no such object.
	ErrNotFound = errors.New("there is no such object")
	// ErrTooLarge means that an object exceeds the reader's limit.
	ErrTooLarge = errors.New("the object is larger than the limit")
	// ErrWrongKey means that the bucket holds data that another key protects.
	ErrWrongKey = errors.New("the bucket belongs to another key: set spec.keySecretRef to the key that it was first used with, or use another bucket")

	errBadCA         = errors.New("spec.caCertificates holds no PEM certificate: give the CA's certificate in PEM, encoded in base64")
	errBrokenListing = errors.New("the store cut a listing short and gave no way to continue it")
)

// Error is the failure of a call to a store. Its text holds nothing that varies
// between attempts, and nothing that the store wrote but its error code, since
// some stores echo credentials.
type Error struct {
	Store, Action, Key string
	Err                error
}

func (e *Error) Error() string {
	_, cause := diagnose(e.Err)
	if e.Key == "" {
		return fmt.Sprintf("store %s: cannot %s: %s", e.Store, e.Action, cause)
	}
	return fmt.Sprintf("store %s: cannot %s %q: %s", e.Store, e.Action, e.Key, cause)
}

func (e *Error) Unwrap() error { return e.Err }

// fail wraps err, which may be nil, and asks for a probe if the store is to blame.
func (s *Store) fail(action, key string, err error) error {
	if err == nil {
		return nil
	}
	if !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrTooLarge) && !errors.Is(err, context.Canceled) {
		nudge(s.failed)
	}
	return &Error{Store: s.name, Action: action, Key: key, Err: err}
}

// diagnose sorts an error into a fault of the configuration or of the store,
// and words its cause and cure.
func diagnose(err error) (lifeboatv1.BucketReason, string) {
	if code, status := errorCode(err), httpStatus(err); code != "" {
		return diagnoseRefusal(code, status)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return lifeboatv1.BucketUntrustedCertificate, "its certificate is not trusted: put its CA in spec.caCertificates, and check that it is current and names the endpoint's host"
	}
	switch {
	case errors.Is(err, ErrWrongKey):
		return lifeboatv1.BucketWrongKey, ErrWrongKey.Error()
	case errors.Is(err, version.ErrNewer):
		return lifeboatv1.BucketNewerFormat, err.Error()
	case errors.Is(err, errBadCA):
		return lifeboatv1.BucketInvalidSettings, errBadCA.Error()
	case errors.Is(err, http.ErrSchemeMismatch):
		return lifeboatv1.BucketInvalidSettings, "it does not speak TLS: check the scheme and port of spec.endpoint"
	case errors.Is(err, ErrNotFound), errors.Is(err, ErrTooLarge):
		return lifeboatv1.BucketUnreachable, err.Error()
	}
	return lifeboatv1.BucketUnreachable, networkCause(err) + ": check the store and the network path to spec.endpoint"
}

func diagnoseRefusal(code string, status int) (lifeboatv1.BucketReason, string) {
	answer := fmt.Sprintf("it answered %.64s", code)
	switch code {
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "ExpiredToken", "XAdminUserNotFound":
		return lifeboatv1.BucketWrongCredentials, answer + ": correct the credentials in the Secret of spec.secretRef"
	case "NoSuchBucket":
		return lifeboatv1.BucketNotFound, answer + ": create the bucket, or correct spec.bucket"
	case "AuthorizationHeaderMalformed", "PermanentRedirect", "InvalidBucketName", "InvalidRegion":
		return lifeboatv1.BucketInvalidSettings, answer + ": check spec.provider.region, spec.endpoint and spec.bucket"
	case "RequestTimeTooSkewed":
		return lifeboatv1.BucketUnreachable, answer + ": set the clocks of the cluster and the store"
	}
	if code == "AccessDenied" || status == http.StatusForbidden || status == http.StatusUnauthorized {
		return lifeboatv1.BucketAccessDenied, answer + ": let the credentials of spec.secretRef list, read, write and delete in the bucket"
	}
	return lifeboatv1.BucketUnreachable, answer + ": check the store"
}

// networkCause drops the wrappers, which hold ports and attempt counts.
func networkCause(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return "the name " + lookup.Name + " does not resolve"
	}
	for inner := errors.Unwrap(err); inner != nil; inner = errors.Unwrap(err) {
		err = inner
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "it did not answer in time"
	}
	return err.Error()
}

func errorCode(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

func httpStatus(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}
