package recoverypoint

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
	sealing "github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore/s3"
)

func startStores(t *testing.T, names ...string) (*s3server.Server, *objectstore.Registry) {
	server, stores := s3server.ForTest(t, s3server.Options{}, names...), &objectstore.Registry{}
	for _, name := range names {
		opened, err := s3.New(name, lifeboatv1.Location{Bucket: name, Endpoint: server.Endpoint()},
			sealing.Secrets{AccessKeyID: server.AccessKey, SecretAccessKey: server.SecretKey, Key: []byte("the key of bucket " + name)})
		if err != nil {
			t.Fatal(err)
		}
		stores.Set(opened)
	}
	return server, stores
}

func TestFind(t *testing.T) {
	server, stores := startStores(t, "near", "far")
	live := dr.Promotion{Epoch: dr.Epoch{Number: 2, ID: "b"}, BasePoint: "1-a-5"}
	type ids = []dr.PointID
	for _, c := range []struct {
		name               string
		near, far, damaged ids
		// newer are in near, and of a later format.
		newer                        ids
		only, newestKnown, olderThan dr.PointID
		cause                        dr.Cause
		want                         dr.PointID
		// from is the store that serves, or a part of the error.
		from string
	}{
		{name: "newest", near: ids{"2-b-9", "2-b-10"}, want: "2-b-10", from: "near"},
		{name: "behind", near: ids{"2-b-1"}, far: ids{"2-b-2"}, newestKnown: "2-b-2", want: "2-b-2", from: "far"},
		{name: "superseded", near: ids{"1-a-5", "1-a-6", "2-c-7", "3-d-8"}, want: "1-a-5", from: "near"},
		{name: "named", near: ids{"2-b-1"}, far: ids{"1-a-6"}, only: "1-a-6", want: "1-a-6", from: "far"},
		{name: "older", near: ids{"2-b-1", "2-b-2", "2-b-3", "2-b-4"}, olderThan: "2-b-3", want: "2-b-2", from: "near"},
		{name: "damaged", near: ids{"2-b-1", "2-b-2"}, damaged: ids{"2-b-2"}, want: "2-b-1", from: "near"},
		{name: "newer", near: ids{"2-b-1", "2-b-2"}, far: ids{"2-b-1"}, newer: ids{"2-b-2"}, newestKnown: "2-b-2", from: "format version 3"},
		{name: "newer-in-one", near: ids{"2-b-2"}, far: ids{"2-b-2"}, newer: ids{"2-b-2"}, want: "2-b-2", from: "far"},
		{name: "newer-overtaken", near: ids{"2-b-2"}, far: ids{"2-b-3"}, newer: ids{"2-b-2"}, want: "2-b-3", from: "far"},
		{name: "newer-passed-by-name", near: ids{"2-b-1", "2-b-2"}, newer: ids{"2-b-2"}, only: "2-b-1", want: "2-b-1", from: "near"},
		{name: "withdrawn", cause: dr.CauseKeep, near: ids{"1-a-3", "1-a-4"}, newestKnown: "1-a-3", want: "1-a-3", from: "near"},
		{name: "withdrawn-with-base", cause: dr.CauseKeep, near: ids{"1-a-3", "1-a-5"}, newestKnown: "1-a-3", want: "1-a-5", from: "near"},
		{name: "withdrawn-after-rollback", cause: dr.CauseKeep, near: ids{"1-a-6"}, newestKnown: "1-a-6", from: "1-a/5"},
		{name: "rolled-back", cause: dr.CauseRollback, near: ids{"1-a-3"}, newestKnown: "1-a-3", from: "1-a/5"},
		{name: "missing", near: ids{"1-a-6"}, from: "1-a/5"},
	} {
		t.Run(c.name, func(t *testing.T) {
			prefix := Prefix{Namespace: "shop", Name: c.name, Lineage: "11"}
			for name, held := range map[string]ids{"near": c.near, "far": c.far} {
				to, _ := stores.Get(name)
				for _, id := range held {
					if err := prefix.Commit(t.Context(), to, sample(id)); err != nil {
						t.Fatal(err)
					}
				}
			}
			for content, harmed := range map[string]ids{"junk": c.damaged, "LBRP\x03": c.newer} {
				for _, id := range harmed {
					if err := os.WriteFile(filepath.Join(server.BucketDir("near"), prefix.key(id)), []byte(content), 0o600); err != nil {
						t.Fatal(err)
					}
				}
			}
			live.Cause = c.cause
			found, err := prefix.Find(t.Context(), stores, Query{Stores: []string{"near", "far"}, Live: live, Only: c.only, NewestKnown: c.newestKnown, OlderThan: c.olderThan})
			switch {
			case c.want == "" && (err == nil || !strings.Contains(err.Error(), c.from)):
				t.Errorf("got %+v and %v, want an error that names %s", found, err, c.from)
			case c.want != "" && (err != nil || found.ID != c.want || found.Store != c.from):
				t.Errorf("got %+v and %v, want %s from %s", found, err, c.want, c.from)
			}
		})
	}
}

func TestAnOversizedRecordIsToldByItsVersion(t *testing.T) {
	g, ctx, prefix := NewWithT(t), t.Context(), Prefix{Namespace: "shop", Name: "web", Lineage: "11"}
	_, stores := startStores(t, "near")
	near, _ := stores.Get("near")
	for head, want := range map[string]error{"LBRP\x01": ErrDamaged, "junk": ErrDamaged, "LBRP\x03": version.ErrNewer} {
		g.Expect(near.Put(ctx, prefix.key("1-a-1"), append([]byte(head), make([]byte, 8<<20)...))).To(Succeed())
		g.Expect(prefix.Read(ctx, near, "1-a-1")).Error().To(MatchError(want))
	}
}

func TestANewerLayoutStopsSearchesAndChanges(t *testing.T) {
	g, ctx, prefix := NewWithT(t), t.Context(), Prefix{Namespace: "shop", Name: "web", Lineage: "11"}
	_, stores := startStores(t, "near")
	near, _ := stores.Get("near")
	g.Expect(prefix.Commit(ctx, near, sample("1-a-1"))).To(Succeed())
	g.Expect(near.Put(ctx, "lifeboat/v2/anything", nil)).To(Succeed())

	named := And(MatchError(version.ErrNewer), MatchError(ContainSubstring("lifeboat/v2/ has format version 2")))
	g.Expect(objectstore.Reason(near.Check(ctx))).To(Equal(lifeboatv1.BucketNewerFormat))
	g.Expect(prefix.Find(ctx, stores, Query{Stores: []string{"near"}, Live: dr.Promotion{Epoch: dr.Epoch{Number: 1, ID: "a"}}})).Error().To(named)
	g.Expect(prefix.Commit(ctx, near, sample("1-a-2"))).To(named)
	g.Expect(prefix.Delete(ctx, near, "1-a-1")).To(named)
	g.Expect(near.Presign(ctx, objectstore.Request{Method: http.MethodDelete, Key: "key"}, time.Minute)).Error().To(named)
	g.Expect(prefix.Find(ctx, stores, Query{Stores: []string{"near"}, Only: "1-a-1"})).To(HaveField("Store", "near"))
}
