package objectstore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

var (
	// ErrNotFound means that the store said that there is no such object.
	ErrNotFound = errors.New("there is no such object")
	// ErrTooLarge means that an object exceeds the reader's limit.
	ErrTooLarge = errors.New("the object is larger than the limit")
	// ErrWrongKey means that the bucket holds data that another key protects.
	ErrWrongKey = errors.New("the bucket belongs to another key: set spec.keySecretRef to its key, which after a rotation is the newest, or use another bucket")
	// ErrNoKey means that the agent lacks the keys of a namespace.
	ErrNoKey = errors.New("the hub has not sent this cluster its keys: check the cluster's link to the hub, and that the hub still orders this work")
	// ErrReadOnly means that the bucket is Velero's, or is shown as of an earlier time.
	ErrReadOnly = errors.New("spec.asOf or spec.format of its BackupBucket makes it read-only: use another bucket, or remove spec.asOf")
	// ErrCannotLock means that the BackupBucket asks for locks, and the store does not hold them.
	ErrCannotLock = errors.New("the store does not lock objects")
	// ErrTransient marks an outage that another process has reported, such as the credential broker to a mover.
	ErrTransient = errors.New("the store is out of service for now")
	// ErrUnsafeUpload means that a presigned URL to write one key might also let its holder read another.
	ErrUnsafeUpload = errors.New("it is not known to refuse an unsigned x-amz-copy-source")
	// ErrBadURL means that no request could be built from the endpoint.
	ErrBadURL = errors.New("spec.endpoint does not make a URL")
	// ErrWrongListing means that the endpoint answered with a listing of something other than the bucket.
	ErrWrongListing = errors.New("its answer is not a listing of the bucket: set spec.endpoint to the store's own address, without the bucket's name")
	// ErrRulesHidden means that the store refuses to show its lifecycle rules, or has no such call.
	ErrRulesHidden = errors.New("the store does not show its lifecycle rules")

	errFuture   = errors.New("that time has not come yet: correct spec.asOf, and mind its time zone")
	errNoRanges = errors.New("it ignored a Range header")
	errBadCA    = errors.New("spec.caCertificates holds no PEM certificate: give the CA's certificate in PEM, encoded in base64")
)

const checkProxy = ": check the agent's HTTP_PROXY, HTTPS_PROXY and NO_PROXY"

// Error is the failure of a call to a store. Its text is the same on each attempt. Of the store's
// response it includes only the error code, because some stores echo credentials.
type Error struct {
	Store, Action, Key string
	Err                error
	// WorkloadIdentity means that the bucket has no Secret, so the remedy must not name one.
	WorkloadIdentity bool
	// ReadOnly means that the remedy must not ask for the right to write.
	ReadOnly bool
}

const allRights = "list, read, write and delete"

func (e *Error) Error() string {
	_, cause := diagnose(e.Err, e.WorkloadIdentity)
	if e.ReadOnly {
		cause = strings.Replace(cause, allRights, "list and read", 1)
	}
	_, ofIdentity := errors.AsType[IdentityError](e.Err)
	if suspect, ok := errors.AsType[EndpointPathError](e.Err); ok && !ofIdentity {
		cause += fmt.Sprintf(". Or the path %q in spec.endpoint is wrong: it must lead to the store itself, and not name a bucket or a prefix", suspect.Path)
	}
	if e.Key == "" {
		return fmt.Sprintf("store %s: cannot %s: %s", e.Store, e.Action, cause)
	}
	return fmt.Sprintf("store %s: cannot %s %q: %s", e.Store, e.Action, e.Key, cause)
}

func (e *Error) Unwrap() error { return e.Err }

// EndpointPathError is a failure that the path in the endpoint's URL may have caused.
type EndpointPathError struct {
	Err  error
	Path string
}

func (e EndpointPathError) Error() string { return e.Err.Error() }

func (e EndpointPathError) Unwrap() error { return e.Err }

// SettingsError says what is wrong with a BackupBucket's spec, and how to correct it.
type SettingsError string

func (e SettingsError) Error() string { return string(e) }

// IdentityError means that the process has got no credentials for its cloud identity. It does not wrap the
// token service's error, which may quote a token, and whose status would be taken for the store's.
type IdentityError struct {
	Cause, Remedy string
	// Outage means that the token service may answer later.
	Outage bool
}

func (e IdentityError) Error() string { return e.Cause + ": " + e.Remedy }

// Is makes an outage of the token service count as one of the store.
func (e IdentityError) Is(target error) bool { return e.Outage && target == ErrTransient }

// Missing reports whether the store answered that there is no such object or version.
func Missing(err error) bool {
	return slices.Contains([]string{"NoSuchKey", "NoSuchVersion", "BlobNotFound"}, ErrorCode(err))
}

// Forbidden reports whether the store answered 403, as some do for a missing key.
func Forbidden(err error) bool { return HTTPStatus(err) == http.StatusForbidden }

// Transient reports whether a failure may pass by itself: the store is busy, or a connection has failed.
func Transient(err error) bool {
	if Busy(err) {
		return true
	}
	if _, ofProxy := errors.AsType[proxyRefusal](err); ofProxy || ErrorCode(err) != "" || errors.Is(err, context.Canceled) || Reason(err) != lifeboatv1.BucketUnreachable {
		return false
	}
	_, ofNetwork := errors.AsType[net.Error](err)
	return ofNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// Busy reports whether the store has timed out, or has answered with a retryable error. An expired
// session token and a missing key count too, since new ones may be on their way.
func Busy(err error) bool {
	status := HTTPStatus(err)
	if refused, ok := errors.AsType[proxyRefusal](err); ok {
		status = int(refused)
	}
	switch status {
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported, http.StatusInsufficientStorage:
		return false
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	default:
		return status >= http.StatusInternalServerError || errors.Is(err, ErrTransient) || errors.Is(err, ErrNoKey) || errors.Is(err, context.DeadlineExceeded) ||
			slices.Contains([]string{"SlowDown", "RequestTimeout", "OperationAborted", "ExpiredToken"}, ErrorCode(err))
	}
}

// Reason returns what the result of a call, which may be nil, means for the bucket's condition.
func Reason(err error) lifeboatv1.BucketReason {
	if err == nil {
		return lifeboatv1.BucketReady
	}
	reason, _ := diagnose(err, false)
	return reason
}

// diagnose classifies an error as a fault of the configuration or of the store, and describes its cause and remedy.
func diagnose(err error, workloadIdentity bool) (lifeboatv1.BucketReason, string) {
	if code, status := ErrorCode(err), HTTPStatus(err); code != "" {
		return diagnoseRefusal(code, status, workloadIdentity)
	}
	if identity, ok := errors.AsType[IdentityError](err); ok && identity.Outage {
		return lifeboatv1.BucketUnreachable, identity.Error()
	} else if ok {
		return lifeboatv1.BucketWrongCredentials, identity.Error()
	}
	if settings, ok := errors.AsType[SettingsError](err); ok {
		return lifeboatv1.BucketInvalidSettings, settings.Error()
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return lifeboatv1.BucketUntrustedCertificate, "its certificate is not trusted: put its CA in spec.caCertificates, and check that it is current and names the endpoint's host"
	}
	switch {
	case errors.Is(err, ErrWrongKey):
		return lifeboatv1.BucketWrongKey, ErrWrongKey.Error()
	case errors.Is(err, ErrWrongPassword):
		return lifeboatv1.BucketWrongKey, err.Error()
	case errors.Is(err, version.ErrNewer):
		return lifeboatv1.BucketNewerFormat, err.Error()
	case errors.Is(err, ErrCannotLock):
		return lifeboatv1.BucketCannotLock, err.Error()
	case errors.Is(err, ErrReadOnly), errors.Is(err, errFuture), errors.Is(err, errBadCA), errors.Is(err, ErrBadURL), errors.Is(err, ErrWrongListing):
		return lifeboatv1.BucketInvalidSettings, err.Error()
	case errors.Is(err, http.ErrSchemeMismatch):
		return lifeboatv1.BucketInvalidSettings, "it does not speak TLS: check the scheme and port of spec.endpoint"
	case errors.Is(err, ErrNotFound), errors.Is(err, ErrNoKey), errors.Is(err, ErrTooLarge), errors.Is(err, ErrUnsafeUpload):
		return lifeboatv1.BucketUnreachable, err.Error()
	}
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "proxyconnect" {
		return lifeboatv1.BucketUnreachable, "its proxy is out of reach (" + networkCause(err) + ")" + checkProxy
	}
	if refused, ok := errors.AsType[proxyRefusal](err); ok {
		return lifeboatv1.BucketUnreachable, refused.Error() + checkProxy
	}
	return lifeboatv1.BucketUnreachable, networkCause(err) + ": check the store and the network path to spec.endpoint"
}

// diagnoseRefusal knows the codes of S3 and of Azure Blob, since a mover meets both without a Driver.
func diagnoseRefusal(code string, status int, workloadIdentity bool) (lifeboatv1.BucketReason, string) {
	answer := fmt.Sprintf("it answered %.64s", code)
	who, correct, renew := "the credentials of spec.secretRef", "correct the credentials in the Secret of spec.secretRef", "renew the temporary credentials in the Secret of spec.secretRef"
	if workloadIdentity {
		who, correct, renew = "the agent's cloud identity", "check that the store of spec.endpoint knows the agent's cloud identity", "check the clock of the agent's node"
	}
	switch code {
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "XAdminUserNotFound", "AuthenticationFailed", "InvalidAuthenticationInfo":
		return lifeboatv1.BucketWrongCredentials, answer + ": " + correct
	case "ExpiredToken":
		return lifeboatv1.BucketWrongCredentials, answer + ": " + renew
	case "KeyBasedAuthenticationNotPermitted":
		return lifeboatv1.BucketWrongCredentials, answer + ": set spec.credentials to WorkloadIdentity, or let the storage account accept its keys"
	case "AuthorizationFailure":
		return lifeboatv1.BucketAccessDenied, answer + ": let the cluster through the storage account's firewall, and check " + who
	case "BlobImmutableDueToPolicy":
		return lifeboatv1.BucketInvalidSettings, answer + ": use a container with no retention policy of its own or of its account, and set spec.immutableFor"
	case "BlobArchived":
		return lifeboatv1.BucketUnreachable, answer + ": rehydrate Lifeboat's blobs, and keep them out of the archive tier"
	case "NoSuchKey":
		// A missing object is ErrNotFound by now, so the store took the bucket's name for a key.
		return lifeboatv1.BucketInvalidSettings, answer + ": take the bucket's name out of spec.endpoint"
	case "NoSuchBucket", "ContainerNotFound":
		return lifeboatv1.BucketNotFound, answer + ": create the bucket, or correct spec.bucket"
	case "AuthorizationHeaderMalformed", "PermanentRedirect", "InvalidBucketName", "InvalidRegion", "InvalidResourceName", "OutOfRangeInput", "InvalidUri", "AccountRequiresHttps":
		return lifeboatv1.BucketInvalidSettings, answer + ": check spec.provider.region, spec.endpoint and spec.bucket"
	case "RequestTimeTooSkewed":
		return lifeboatv1.BucketUnreachable, answer + ": set the clocks of the cluster and the store"
	}
	if status == http.StatusProxyAuthRequired {
		return lifeboatv1.BucketUnreachable, proxyRefusal(status).Error() + checkProxy
	}
	if code == "AccessDenied" || status == http.StatusForbidden || status == http.StatusUnauthorized {
		return lifeboatv1.BucketAccessDenied, answer + ": let " + who + " " + allRights + " in the bucket"
	}
	return lifeboatv1.BucketUnreachable, answer + ": check the store"
}

// networkCause returns the innermost error's text. The outer ones hold ports and attempt counts, which vary.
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

// ErrorCode returns the error code in the store's response, or "" if there was none.
func ErrorCode(err error) string {
	var response interface{ ErrorCode() string }
	if errors.As(err, &response) {
		return response.ErrorCode()
	}
	return ""
}

// HTTPStatus returns the status of the store's response, or 0 if there was none.
func HTTPStatus(err error) int {
	var response interface{ HTTPStatusCode() int }
	if errors.As(err, &response) {
		return response.HTTPStatusCode()
	}
	return 0
}
