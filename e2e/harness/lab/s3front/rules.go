package s3front

import (
	"net/http"
	"slices"
	"strings"
)

// refusal is an answer of Amazon S3's.
type refusal struct {
	status        int
	code, message string
}

// amazonRefusal returns what Amazon S3 would answer to a request that other servers may accept, or nil.
func amazonRefusal(r *http.Request) *refusal {
	if len(r.TransferEncoding) > 0 || (r.Method == http.MethodPut && r.Header.Get("Content-Length") == "") {
		return &refusal{http.StatusLengthRequired, "MissingContentLength", "The request has no Content-Length."}
	}
	signed := signedHeaders(r)
	for name := range r.Header {
		name = strings.ToLower(name)
		// The signature covers the value of x-amz-content-sha256 whether or not it lists the header.
		needsSigning := name == "content-md5" || (strings.HasPrefix(name, "x-amz-") && name != "x-amz-content-sha256")
		if needsSigning && !slices.Contains(signed, name) {
			return &refusal{http.StatusForbidden, "AccessDenied", "The header " + name + " is not signed."}
		}
	}
	return nil
}

// signedHeaders reads the list from a presigned URL, or else from the Authorization header.
func signedHeaders(r *http.Request) []string {
	list := r.URL.Query().Get("X-Amz-SignedHeaders")
	if list == "" {
		_, list, _ = strings.Cut(r.Header.Get("Authorization"), "SignedHeaders=")
		list, _, _ = strings.Cut(list, ",")
	}
	return strings.Split(list, ";")
}
