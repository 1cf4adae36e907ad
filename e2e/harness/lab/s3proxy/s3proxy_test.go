package s3proxy_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3proxy"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
)

func TestEachFaultAppliesAndEnds(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	server := s3server.ForTest(t, s3server.Options{TLS: true}, "bucket")
	proxy := s3proxy.ForTest(t, server)
	api := s3.New(server.Client().Options(), func(o *s3.Options) { o.BaseEndpoint = new(proxy.Endpoint()) })
	const key = "a key/with+odd=signs"
	content := strings.Repeat("content ", 1000)
	put := func(key string) error {
		_, err := api.PutObject(ctx, &s3.PutObjectInput{Bucket: new("bucket"), Key: &key, Body: strings.NewReader(content)})
		return err
	}
	get := func(key string) (string, error) {
		signed, err := s3.NewPresignClient(api).PresignGetObject(ctx, &s3.GetObjectInput{Bucket: new("bucket"), Key: &key})
		g.Expect(err).NotTo(HaveOccurred())
		request, err := http.NewRequestWithContext(ctx, signed.Method, signed.URL, nil)
		g.Expect(err).NotTo(HaveOccurred())
		answer, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", err
		}
		data, err := io.ReadAll(answer.Body)
		return string(data), errors.Join(err, answer.Body.Close())
	}
	g.Expect(put(key)).To(Succeed())
	g.Expect(get(key)).To(Equal(content))

	for code, fault := range map[string]s3proxy.Fault{
		"request send failed": s3proxy.Down(), "InternalError": s3proxy.Failing(), "SlowDown": s3proxy.Busy(),
		"InsufficientStorage": s3proxy.Full(), "AccessDenied": s3proxy.NoOverwrites(),
	} {
		struck := proxy.Set(fault)
		g.Expect(put(key)).To(MatchError(ContainSubstring(code)))
		g.Expect(struck).To(BeClosed())
	}
	proxy.Set(s3proxy.NoOverwrites())
	g.Expect(put("new")).To(Succeed())
	proxy.Set(s3proxy.Full())
	g.Expect(get(key)).To(Equal(content))

	proxy.Set(s3proxy.CutShort())
	part, err := get(key)
	g.Expect(err).To(MatchError(io.ErrUnexpectedEOF))
	g.Expect(part).To(Equal(content[:len(content)/2]))
	g.Expect(put("cut")).NotTo(Succeed())
	proxy.Heal()
	g.Expect(get("cut")).To(ContainSubstring("NoSuchKey"))

	for name, fault := range map[string]s3proxy.Fault{"stalled": s3proxy.Stall(), "slow": s3proxy.Slow(10)} {
		struck, done := proxy.Set(fault.Only(s3proxy.Writes)), make(chan error, 1)
		go func() { done <- put(name) }()
		<-struck
		g.Expect(get(name)).To(ContainSubstring("NoSuchKey"))
		g.Expect(done).NotTo(Receive())
		proxy.Heal()
		g.Expect(<-done).To(Succeed())
		g.Expect(get(name)).To(Equal(content))
	}
}
