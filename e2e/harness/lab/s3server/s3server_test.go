package s3server_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
)

func TestObjectsSurviveAKill(t *testing.T) {
	for name, options := range map[string]s3server.Options{"plain": {}, "private CA": {TLS: true}} {
		t.Run(name, func(t *testing.T) {
			bucket, key := "points", "a/b"
			server := s3server.ForTest(t, options, bucket)
			_, err := server.Client().PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader("kept")})
			if err != nil {
				t.Fatal(err)
			}
			if err := server.Process().Kill(); err != nil {
				t.Fatal(err)
			}
			if err := server.Start(t.Context()); err != nil {
				t.Fatal(err)
			}
			object, err := server.Client().GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: &key})
			if err != nil {
				t.Fatal(err)
			}
			if body, err := io.ReadAll(object.Body); err != nil || string(body) != "kept" {
				t.Fatalf("got %q, %v", body, err)
			}
		})
	}
}

func TestAmazonsRulesHold(t *testing.T) {
	g, server := NewWithT(t), s3server.ForTest(t, s3server.Options{}, "data")
	const sumOfX = "ndTkYSaMgDT1yFZOFVxnpg=="
	put := func(signedSum *string, header http.Header, length int64) *http.Response {
		signed, err := s3.NewPresignClient(server.Client()).PresignPutObject(t.Context(), &s3.PutObjectInput{Bucket: new("data"), Key: new("key"), ContentMD5: signedSum})
		g.Expect(err).NotTo(HaveOccurred())
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, signed.URL, io.NopCloser(strings.NewReader("x")))
		g.Expect(err).NotTo(HaveOccurred())
		request.Header, request.ContentLength = header, length
		response, err := server.Transport().RoundTrip(request)
		g.Expect(err).NotTo(HaveOccurred())
		t.Cleanup(func() { _ = response.Body.Close() })
		return response
	}
	g.Expect(put(nil, http.Header{"Content-Md5": {sumOfX}}, 1)).To(And(HaveHTTPStatus(http.StatusForbidden), HaveHTTPBody(ContainSubstring("content-md5"))))
	g.Expect(put(nil, http.Header{"X-Amz-Meta-Owner": {"me"}}, 1)).To(HaveHTTPStatus(http.StatusForbidden))
	g.Expect(put(nil, http.Header{}, -1)).To(HaveHTTPStatus(http.StatusLengthRequired))
	g.Expect(put(new(sumOfX), http.Header{"Content-Md5": {sumOfX}}, 1)).To(HaveHTTPStatus(http.StatusOK))
}
