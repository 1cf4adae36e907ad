package store_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/lab/s3server"
	"github.com/lifeboat-dr/lifeboat/pkg/seal"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/store"
)

type settings struct {
	lifeboatv1.Location
	seal.Secrets
}

func settingsOf(server *s3server.Server, bucket string) settings {
	return settings{
		lifeboatv1.Location{Bucket: bucket, Endpoint: server.Endpoint(), CACertificates: server.CA},
		seal.Secrets{AccessKeyID: server.AccessKey, SecretAccessKey: server.SecretKey, Key: []byte("0123456789abcdef")},
	}
}

func (s settings) open(t *testing.T) *store.Store {
	t.Helper()
	opened, err := store.New("frankfurt", s.Location, s.Secrets)
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

func TestObjectsRoundTripThroughAStoreWithAPrivateCA(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	s := settingsOf(s3server.ForTest(t, s3server.Options{TLS: true}, "data"), "data").open(t)
	const key = "shop/odd name+%2F&<ü>"

	g.Expect(s.Probe(ctx, "east")).To(Succeed())
	g.Expect(s.List(ctx, "")).To(ConsistOf(HaveField("Key", ContainSubstring("key-check/"))), "the probe cleans up")
	g.Expect(s.Put(ctx, key, []byte("hello"))).To(Succeed())
	g.Expect(s.Put(ctx, "shop-2/other", nil)).To(Succeed())
	g.Expect(s.Get(ctx, key, 5)).To(BeEquivalentTo("hello"))
	g.Expect(s.Get(ctx, key, 4)).Error().To(MatchError(store.ErrTooLarge))
	g.Expect(s.List(ctx, "shop")).To(ConsistOf(And(HaveField("Key", key), HaveField("Size", int64(5)))))
	g.Expect(s.Delete(ctx, key, "shop/never-there")).To(Succeed())
	g.Expect(s.Get(ctx, key, 5)).Error().To(MatchError(store.ErrNotFound))
	g.Expect(s.Failed()).NotTo(Receive())
}

func TestListingAndDeletingGoPastAThousandKeys(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	server := s3server.ForTest(t, s3server.Options{}, "data")
	s := settingsOf(server, "data").open(t)
	g.Expect(os.Mkdir(filepath.Join(server.BucketDir("data"), "many"), 0o700)).To(Succeed())
	keys := make([]string, 2100)
	for i := range keys {
		keys[i] = fmt.Sprintf("many/%04d", i)
		g.Expect(os.WriteFile(filepath.Join(server.BucketDir("data"), keys[i]), nil, 0o600)).To(Succeed())
	}

	g.Expect(s.List(ctx, "many/")).To(HaveLen(len(keys)))
	g.Expect(s.Delete(ctx, keys[1:]...)).To(Succeed())
	g.Expect(s.List(ctx, "many/")).To(ConsistOf(HaveField("Key", keys[0])))
}

func TestFailuresNameTheStoreAndTheCause(t *testing.T) {
	t.Parallel()
	server := s3server.ForTest(t, s3server.Options{TLS: true}, "data")
	NewWithT(t).Expect(settingsOf(server, "data").open(t).Put(t.Context(), "kept", []byte("first"))).To(Succeed())
	expect := func(name string, want lifeboatv1.BucketReason, spoil func(*settings)) {
		t.Run(name, func(t *testing.T) {
			g, spoiled := NewWithT(t), settingsOf(server, "data")
			spoil(&spoiled)
			s := spoiled.open(t)
			for _, err := range []error{s.Probe(t.Context(), "east"), s.Put(t.Context(), "kept", nil), s.Delete(t.Context(), "kept")} {
				g.Expect(store.Reason(err)).To(Equal(want), "%v", err)
				g.Expect(err.Error()).To(And(HavePrefix("store frankfurt: "),
					Not(ContainSubstring(spoiled.AccessKeyID)), Not(ContainSubstring(spoiled.SecretAccessKey))))
			}
			g.Expect(s.Get(t.Context(), "kept", 5)).Error().NotTo(MatchError(store.ErrNotFound))
			g.Expect(s.Failed()).To(Receive())
		})
	}
	expect("unknown account", lifeboatv1.BucketWrongCredentials, func(s *settings) { s.AccessKeyID = "nobody" })
	expect("wrong password", lifeboatv1.BucketWrongCredentials, func(s *settings) { s.SecretAccessKey = "guess" })
	expect("no bucket", lifeboatv1.BucketNotFound, func(s *settings) { s.Bucket = "other" })
	expect("no CA", lifeboatv1.BucketUntrustedCertificate, func(s *settings) { s.CACertificates = nil })
	expect("wrong region", lifeboatv1.BucketInvalidSettings, func(s *settings) { s.Provider.Region = "eu-central-1" })
	NewWithT(t).Expect(server.Process().Kill()).To(Succeed())
	expect("dead", lifeboatv1.BucketUnreachable, func(*settings) {})
}

func TestASecondKeyCannotTouchABucket(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	config := settingsOf(s3server.ForTest(t, s3server.Options{}, "data"), "data")
	owner := config.open(t)
	config.Key = []byte("another key altogether")
	rival := config.open(t)

	g.Expect(owner.Put(ctx, "kept", []byte("first"))).To(Succeed())
	g.Expect(rival.Put(ctx, "kept", []byte("second"))).To(MatchError(store.ErrWrongKey))
	g.Expect(rival.Delete(ctx, "kept")).To(MatchError(store.ErrWrongKey))
	g.Expect(store.Reason(rival.Probe(ctx, "west"))).To(Equal(lifeboatv1.BucketWrongKey))
	g.Expect(owner.Probe(ctx, "east")).To(Succeed())
	g.Expect(owner.Get(ctx, "kept", 9)).To(BeEquivalentTo("first"))

	key := owner.DeriveKey("shop", "points")
	g.Expect(key).To(And(HaveLen(32), Equal(owner.DeriveKey("shop", "points"))))
	g.Expect([][]byte{rival.DeriveKey("shop", "points"), owner.DeriveKey("sho", "ppoints"), owner.DeriveKey("shop", "data")}).NotTo(ContainElement(key))
}

func TestEverySubscriberHearsOfANewStore(t *testing.T) {
	g := NewWithT(t)
	var registry store.Registry
	first, second := registry.Changed(), registry.Changed()
	g.Expect(registry.Get("frankfurt")).Error().To(MatchError(store.ErrUnknownStore))

	s := settings{}.open(t)
	registry.Set(s)
	registry.Announce()
	g.Expect(first).To(Receive())
	g.Expect(second).To(Receive())
	g.Expect(registry.Get("frankfurt")).To(BeIdenticalTo(s))
}
