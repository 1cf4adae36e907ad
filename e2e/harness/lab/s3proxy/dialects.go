package s3proxy

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// BelowPath serves the store under a path, and takes that off each request, as a reverse proxy does.
func BelowPath(path string) Fault {
	return Fault{act: func(x *exchange) { http.StripPrefix(path, x.forward).ServeHTTP(x.w, x.r) }}
}

// LikeGoogle rewrites Accept-Encoding before the signature is checked, and refuses DeleteObjects and
// the SDK's parameter x-id, as Google Cloud Storage does or has done.
func LikeGoogle() Fault {
	return Fault{act: func(x *exchange) {
		if query := x.r.URL.Query(); query.Has("delete") || query.Has("x-id") {
			refusal(http.StatusBadRequest, "InvalidArgument")(x)
			return
		}
		x.r.Header.Set("Accept-Encoding", x.r.Header.Get("Accept-Encoding")+",gzip(gfe)")
		x.pass()
	}}
}

// CopiesUnsigned turns a presigned upload into a copy if it has an x-amz-copy-source, as MinIO and Ceph 16 do.
func CopiesUnsigned() Fault {
	return Fault{act: func(x *exchange) {
		bucket, key, _ := strings.Cut(strings.TrimPrefix(x.r.URL.Path, "/"), "/")
		source, _ := url.PathUnescape(x.r.Header.Get("X-Amz-Copy-Source"))
		if _, err := x.store.CopyObject(x.r.Context(), &s3.CopyObjectInput{Bucket: &bucket, Key: &key, CopySource: &source}); err != nil {
			refusal(http.StatusNotFound, "NoSuchKey")(x)
		}
	}}.Only(Writes).Only(Presigned).Only(func(r *http.Request) bool { return r.Header.Get("X-Amz-Copy-Source") != "" })
}
