package promotion

import (
	"crypto/rand"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore/s3"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

func TestSavedObjectsServeOnlyTheirOwnPoint(t *testing.T) {
	g, ctx, scheme := NewWithT(t), t.Context(), runtime.NewScheme()
	g.Expect(errors.Join(corev1.AddToScheme(scheme), dr.AddToScheme(scheme))).To(Succeed())
	server := s3server.ForTest(t, s3server.Options{})
	store, err := s3.New("west", lifeboatv1.Location{Bucket: "missing", Endpoint: server.Endpoint()},
		credentials.Secrets{AccessKeyID: server.AccessKey, SecretAccessKey: server.SecretKey, Key: []byte("the key of bucket west")})
	g.Expect(err).NotTo(HaveOccurred())
	scope := &job.Scope{Site: &job.Site{Client: fake.NewClientBuilder().WithScheme(scheme).Build(), Stores: &objectstore.Registry{}}}
	scope.Stores.Set(store)
	group := &dr.VolumeReplicationGroup{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "shop"}}
	group.Spec.S3Profiles, group.Spec.Order = []string{"east", "west"}, dr.Order{Lineage: "11", Live: &dr.Promotion{BasePoint: "1-a-5"}}
	g.Expect(savedArchive(ctx, scope, group)).To(BeNil())

	// This is the most that a standby keeps.
	base := recoverypoint.Found{Record: &recoverypoint.Record{Point: dr.Point{ID: "1-a-5"}}, Store: "west", Archive: make([]byte, 900<<10)}
	base.Objects = &recoverypoint.Objects{Claims: []metav1.ObjectMeta{{Namespace: "shop", Name: "data"}}}
	_, _ = rand.Read(base.Archive) // It never fails.
	g.Expect(saveObjects(ctx, scope, group, base)).To(Succeed())
	g.Expect(savedArchive(ctx, scope, group)).To(Equal(&savedObjects{base.Archive, base.Objects.Claims}))
	secret := savedSecret(group)
	g.Expect(scope.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret)).To(Succeed())
	g.Expect(len(secret.Data[savedKey])).To(BeNumerically("<", corev1.MaxSecretSize))
	g.Expect(lifeboatv1.Excluded(secret)).To(BeTrue(), "no later point may capture it")

	later := group.DeepCopy()
	later.Spec.Order.Live.BasePoint = "1-a-6"
	g.Expect(savedArchive(ctx, scope, later)).To(BeNil())

	secret.Data[savedKey][100]++
	g.Expect(scope.Client.Update(ctx, secret)).To(Succeed())
	g.Expect(savedArchive(ctx, scope, group)).To(BeNil(), "it has been changed")

	for range 2 {
		g.Expect(DropSavedObjects(ctx, scope.Client, group)).To(Succeed())
	}
	g.Expect(scope.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret)).To(MatchError(ContainSubstring("not found")))
}
