package s3_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

func TestAURLIsSignedByTheStoresClock(t *testing.T) {
	for _, clockSkew := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		g, ctx := NewWithT(t), t.Context()
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", time.Now().Add(clockSkew).UTC().Format(http.TimeFormat))
		}))
		t.Cleanup(server.Close)
		s := settings{
			lifeboatv1.Location{Bucket: "data", Endpoint: server.URL},
			credentials.Secrets{AccessKeyID: "id", SecretAccessKey: "secret", Key: []byte("0123456789abcdef")},
		}.open(t)
		g.Expect(s.Get(ctx, "any", 1)).To(BeEmpty())

		signed, err := s.Presign(ctx, objectstore.Request{Method: http.MethodGet, Key: "any"}, time.Minute)
		g.Expect(err).To(Succeed())
		parsed, err := url.Parse(signed)
		g.Expect(err).To(Succeed())
		g.Expect(time.Parse("20060102T150405Z", parsed.Query().Get("X-Amz-Date"))).To(BeTemporally("~", time.Now().Add(clockSkew), time.Hour))
	}
}
