package primary

import (
	"bytes"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	objectarchive "github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore/s3"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

func TestAnObjectIsSavedOnlyIfAFinalOrSalvagedPointHoldsIt(t *testing.T) {
	g, ctx, server := NewWithT(t), t.Context(), s3server.ForTest(t, s3server.Options{}, "west")
	store, err := s3.New("west", lifeboatv1.Location{Bucket: "west", Endpoint: server.Endpoint()},
		credentials.Secrets{AccessKeyID: server.AccessKey, SecretAccessKey: server.SecretKey, Key: []byte("the key of bucket west")})
	g.Expect(err).NotTo(HaveOccurred())
	scope := &job.Scope{Site: &job.Site{Stores: &objectstore.Registry{}}, Prefix: recoverypoint.Prefix{Namespace: "shop", Name: "shop", Lineage: "11"}}
	scope.Stores.Set(store)
	for id, uid := range map[dr.PointID]types.UID{"1-a-1": "earlier", "1-a-2": "final", "1-0-3": "salvaged", "1-0-4": "salvaged again", "2-b-5": "the peer's"} {
		var plain bytes.Buffer
		out := objectarchive.NewWriter(&plain)
		item := objectarchive.Item{Ref: objectarchive.Ref{Kind: "Secret", Namespace: "shop", Name: "a"}, Version: "v1", UID: uid}
		g.Expect(out.Add(objectarchive.Header{Item: item}, map[string]any{})).To(Succeed())
		g.Expect(out.Close(nil)).Error().NotTo(HaveOccurred())
		record := &recoverypoint.Record{Point: dr.Point{ID: id}, Objects: &recoverypoint.Objects{}}
		g.Expect(scope.InRepository(ctx, "west", "", func(r *repository.Repository) (err error) {
			record.Objects.Data, err = r.WriteStream(ctx, "objects", &plain)
			return err
		})).To(Succeed())
		g.Expect(scope.Prefix.Commit(ctx, store, record)).To(Succeed())
	}
	// This cluster's own store, east, is out of reach.
	group := &dr.VolumeReplicationGroup{}
	group.Spec.S3Profiles = []string{"east", "west"}
	group.Spec.Order = dr.Order{LocalStore: "east", Live: &dr.Promotion{Epoch: dr.Epoch{Number: 2, ID: "b"}}}
	unsaved, uids := Unsaved(scope, group), sets.New[types.UID]
	g.Expect(unsaved(ctx, uids("earlier", "final", "salvaged", "salvaged again", "new"))).To(Equal(uids("earlier", "new")))
	g.Expect(unsaved(ctx, uids("new"))).Error().To(MatchError(ContainSubstring("fix the store")))
	g.Expect(unsaved(ctx, uids())).To(BeEmpty())

	group.Spec.S3Profiles, group.Spec.Order.LocalStore = []string{"west"}, "west"
	g.Expect(unsaved(ctx, uids("new"))).To(Equal(uids("new")))
}
