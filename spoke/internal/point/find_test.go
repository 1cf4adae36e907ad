package point

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/lab/s3server"
	sealing "github.com/lifeboat-dr/lifeboat/pkg/seal"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/store"
)

func startStores(t *testing.T, names ...string) (*s3server.Server, *store.Registry) {
	server, stores := s3server.ForTest(t, s3server.Options{}, names...), &store.Registry{}
	for _, name := range names {
		opened, err := store.New(name, lifeboatv1.Location{Bucket: name, Endpoint: server.Endpoint()},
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
		only, newestKnown  dr.PointID
		want               dr.PointID
		// from is the store that serves, or a part of the error.
		from string
	}{
		{name: "newest", near: ids{"2-b-9", "2-b-10"}, want: "2-b-10", from: "near"},
		{name: "behind", near: ids{"2-b-1"}, far: ids{"2-b-2"}, newestKnown: "2-b-2", want: "2-b-2", from: "far"},
		{name: "superseded", near: ids{"1-a-5", "1-a-6", "2-c-7", "3-d-8"}, want: "1-a-5", from: "near"},
		{name: "named", near: ids{"2-b-1"}, far: ids{"1-a-6"}, only: "1-a-6", want: "1-a-6", from: "far"},
		{name: "damaged", near: ids{"2-b-1", "2-b-2"}, damaged: ids{"2-b-2"}, want: "2-b-1", from: "near"},
		{name: "missing", near: ids{"1-a-6"}, from: "1-a/5"},
	} {
		t.Run(c.name, func(t *testing.T) {
			shelf := Shelf{Namespace: "shop", Name: c.name, Lineage: "11"}
			for name, held := range map[string]ids{"near": c.near, "far": c.far} {
				to, _ := stores.Get(name)
				for _, id := range held {
					if err := shelf.Commit(t.Context(), to, sample(id)); err != nil {
						t.Fatal(err)
					}
				}
			}
			for _, id := range c.damaged {
				if err := os.WriteFile(filepath.Join(server.BucketDir("near"), shelf.key(id)), []byte("junk"), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			found, err := shelf.Find(t.Context(), stores, Query{Stores: []string{"near", "far"}, Live: live, Only: c.only, NewestKnown: c.newestKnown})
			switch {
			case c.want == "" && (err == nil || !strings.Contains(err.Error(), c.from)):
				t.Errorf("got %+v and %v, want an error that names %s", found, err, c.from)
			case c.want != "" && (err != nil || found.ID != c.want || found.Store != c.from):
				t.Errorf("got %+v and %v, want %s from %s", found, err, c.want, c.from)
			}
		})
	}
}
