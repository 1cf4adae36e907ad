package store_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/e2e/lab/s3server"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/store"
)

func TestRangesAndListings(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	s := settingsOf(s3server.ForTest(t, s3server.Options{}, "data"), "data").open(t)
	for _, key := range []string{"top/a/blob", "top/a/blob2", "top/b/deep/blob", "top/file"} {
		g.Expect(s.Write(ctx, key, strings.NewReader("0123456789"), 10)).To(Succeed())
	}
	for _, test := range []struct {
		offset, length int64
		want           string
	}{{0, -1, "0123456789"}, {2, 3, "234"}, {8, 5, "89"}, {10, 5, ""}, {3, 0, ""}} {
		body, err := s.Read(ctx, "top/file", test.offset, test.length)
		g.Expect(err).To(Succeed())
		g.Expect(io.ReadAll(body)).To(BeEquivalentTo(test.want), "%+v", test)
		g.Expect(body.Close()).To(Succeed())
	}
	g.Expect(s.Read(ctx, "top/none", 0, 1)).Error().To(MatchError(store.ErrNotFound))
	g.Expect(s.Stat(ctx, "top/a/blob")).To(HaveField("Size", int64(10)))
	g.Expect(s.Stat(ctx, "top/a/blo")).Error().To(MatchError(store.ErrNotFound))
	g.Expect(s.ListPrefix(ctx, "top/a/bl")).To(HaveLen(2))
	g.Expect(s.Directories(ctx, "top")).To(HaveExactElements("a", "b"))
}

func TestAPresignedURLAllowsOneMethodOnOneKey(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	settings := settingsOf(s3server.ForTest(t, s3server.Options{}, "data"), "data")
	s := settings.open(t)
	sign := func(method string) string {
		url, err := s.Presign(ctx, method, "mine", time.Minute)
		g.Expect(err).To(Succeed())
		g.Expect(url).NotTo(ContainSubstring(settings.SecretAccessKey))
		return url
	}
	send := func(method, url, body string) *http.Response {
		request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
		g.Expect(err).To(Succeed())
		response, err := http.DefaultClient.Do(request)
		g.Expect(err).To(Succeed())
		t.Cleanup(func() { _ = response.Body.Close() })
		return response
	}
	g.Expect(send(http.MethodPut, sign(http.MethodPut), "hello")).To(HaveHTTPStatus(http.StatusOK))
	g.Expect(send(http.MethodDelete, sign(http.MethodGet), "")).To(HaveHTTPStatus(http.StatusForbidden))
	g.Expect(send(http.MethodGet, strings.Replace(sign(http.MethodGet), "/mine", "/theirs", 1), "")).To(HaveHTTPStatus(http.StatusForbidden))
	g.Expect(send(http.MethodGet, sign(http.MethodGet), "")).To(HaveHTTPBody("hello"))
	g.Expect(send(http.MethodDelete, sign(http.MethodDelete), "")).To(HaveHTTPStatus(http.StatusNoContent))
	g.Expect(s.Stat(ctx, "mine")).Error().To(MatchError(store.ErrNotFound))
	g.Expect(s.Presign(ctx, http.MethodPost, "mine", time.Minute)).Error().To(MatchError(ContainSubstring("use GET, PUT or DELETE")))

	settings.Key = []byte("another key, as long")
	g.Expect(settings.open(t).Presign(ctx, http.MethodPut, "mine", time.Minute)).Error().To(MatchError(store.ErrWrongKey))
}
