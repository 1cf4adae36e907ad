package scenarios

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
)

// store is a bucket on one of the test's own servers. A scenario's BackupBucket and Secret take the bucket's name.
type store struct {
	server *s3server.Server
	bucket string
}

func (s *scene) labStore(site string) store { return store{s.Lab.Store(site), lab.Bucket} }

// newStore makes a bucket for this scenario alone.
func (s *scene) newStore(server *s3server.Server, suffix string) store {
	s.t.Helper()
	st := store{server, s.Namespace + "-" + suffix}
	s.must(server.CreateBucket(s.ctx, st.bucket))
	return st
}

func (st store) secret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: lab.Namespace, Name: st.bucket}, Data: map[string][]byte{
		lifeboatv1.SecretAccessKeyID: []byte(st.server.AccessKey), lifeboatv1.SecretSecretAccessKey: []byte(st.server.SecretKey),
	}}
}

func (st store) backupBucket() *lifeboatv1.BackupBucket {
	return &lifeboatv1.BackupBucket{ObjectMeta: metav1.ObjectMeta{Name: st.bucket}, Spec: lifeboatv1.BackupBucketSpec{
		Location:  lifeboatv1.Location{Bucket: st.bucket, Endpoint: st.server.Endpoint(), CACertificates: st.server.CA},
		SecretRef: lifeboatv1.SecretReference{Namespace: lab.Namespace, Name: st.bucket},
	}}
}

// records lists the keys of the application's recovery points, oldest first.
func (st store) records(s *scene) (keys []string) {
	s.t.Helper()
	page, err := st.server.Client().ListObjectsV2(s.ctx, &s3.ListObjectsV2Input{
		Bucket: &st.bucket, Prefix: new("lifeboat/v1/" + s.Group().Namespace + "/points/" + s.Name + "/"),
	})
	s.must(err)
	for _, object := range page.Contents {
		keys = append(keys, *object.Key)
	}
	slices.Sort(keys)
	return keys
}

// lose deletes objects, and returns the function that puts them back.
func (st store) lose(s *scene, keys ...string) (restore func()) {
	s.t.Helper()
	s.Expect(keys).NotTo(BeEmpty())
	api, saved := st.server.Client(), map[string][]byte{}
	for _, key := range keys {
		object, err := api.GetObject(s.ctx, &s3.GetObjectInput{Bucket: &st.bucket, Key: &key})
		s.must(err)
		saved[key], err = io.ReadAll(object.Body)
		s.must(errors.Join(err, object.Body.Close()))
		_, err = api.DeleteObject(s.ctx, &s3.DeleteObjectInput{Bucket: &st.bucket, Key: &key})
		s.must(err)
	}
	return func() {
		for key, data := range saved {
			_, err := api.PutObject(s.ctx, &s3.PutObjectInput{Bucket: &st.bucket, Key: &key, Body: bytes.NewReader(data)})
			s.must(err)
		}
	}
}

// ownPolicy gives the application a policy of its own, in the 2021 spelling, over two BackupBuckets. The caller creates it.
func (s *scene) ownPolicy(eastBucket, westBucket string) *dr.DRPolicy {
	s.Policy = s.Namespace
	return &dr.DRPolicy{ObjectMeta: metav1.ObjectMeta{Name: s.Policy}, Spec: dr.DRPolicySpec{
		DRClusterSet: []dr.PolicyCluster{{Name: east, S3ProfileName: eastBucket}, {Name: west, S3ProfileName: westBucket}},
		Replication:  dr.Replication{SchedulingInterval: s.interval},
	}}
}

// lastingStores gives the application two stores that both outlive east.
func (s *scene) lastingStores() (ofEast, ofWest store) {
	s.t.Helper()
	ofEast, ofWest = s.newStore(s.Lab.Store(west), east), s.newStore(s.Lab.Store(west), west)
	s.create(ofEast.secret(), ofEast.backupBucket(), ofWest.secret(), ofWest.backupBucket(), s.ownPolicy(ofEast.bucket, ofWest.bucket))
	return ofEast, ofWest
}

func (s *scene) awaitBucket(name string, reason lifeboatv1.BucketReason) {
	s.t.Helper()
	var list lifeboatv1.BackupBucketList
	s.until("bucket reason "+string(reason), lab.Hub, &list, func() bool {
		return slices.ContainsFunc(list.Items, func(bucket lifeboatv1.BackupBucket) bool {
			ready := meta.FindStatusCondition(bucket.Status.Conditions, lifeboatv1.ConditionReady)
			return ready != nil && ready.Reason == string(reason)
		})
	}, app.Named("", name))
}

func theOtherStoreServesLostRecords(s *scene) {
	s.WithoutGitOps()
	_, ofWest := s.lastingStores()
	safe := s.start()
	s.outgrowTheStandby()
	s.safeRecords(east, dr.PhaseDeployed)
	s.during(func() {
		ofWest.lose(s, ofWest.records(s)...)
		s.failOverFromOneStore(west, safe)
	})
	s.await(app.Settled(dr.PhaseFailedOver))
}

func failoverStopsWithoutRecords(s *scene) {
	s.WithoutGitOps()
	ofEast, ofWest := s.lastingStores()
	safe := s.start()
	s.outgrowTheStandby()
	s.during(func() {
		ofEast.lose(s, ofEast.records(s)...)
		restore := ofWest.lose(s, ofWest.records(s)...)
		s.must(s.Failover(s.ctx, west))
		s.refused(dr.ReasonNoRecoveryPoint, ofWest.bucket)
		s.Expect(s.decision()).To(ConsistOf(east))
		s.Expect(s.pods(west)).To(BeEmpty())

		restore()
		s.await(app.Is(dr.PhaseFailedOver))
		s.continues(west, safe)
	})
}

func aPrivateCAIsTrustedOnlyWhenGiven(s *scene) {
	st := s.newStore(s3server.ForTest(s.t, s3server.Options{TLS: true}), "tls")
	bucket := st.backupBucket()
	bucket.Spec.CACertificates = nil
	s.create(st.secret(), bucket, s.ownPolicy(st.bucket, st.bucket))
	s.awaitBucket(st.bucket, lifeboatv1.BucketUntrustedCertificate)

	s.edit(lab.Hub, bucket, func() { bucket.Spec.CACertificates = st.server.CA })
	s.awaitBucket(st.bucket, lifeboatv1.BucketReady)
	s.failOver(west, s.start())
	s.Expect(st.records(s)).NotTo(BeEmpty())
}

// make test-stores runs this against other makes of store.
func aFailoverGoesThroughAnyStore(s *scene) {
	given := s3server.BucketForTest(s.t)
	given.Prefix = "fleets/one"
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: lab.Namespace, Name: given.Bucket}, StringData: map[string]string{
		lifeboatv1.SecretAccessKeyID: given.AccessKeyID, lifeboatv1.SecretSecretAccessKey: given.SecretAccessKey, lifeboatv1.SecretSessionToken: given.SessionToken,
	}}
	s.create(secret, s.ownPolicy(given.Bucket, given.Bucket), &lifeboatv1.BackupBucket{
		ObjectMeta: metav1.ObjectMeta{Name: given.Bucket},
		Spec:       lifeboatv1.BackupBucketSpec{Location: given.Location, SecretRef: lifeboatv1.SecretReference{Name: secret.Name}},
	})
	safe := s.start()
	s.during(func() { s.failOver(west, safe) })
	s.await(app.Settled(dr.PhaseFailedOver))
	stored, err := given.Client.ListObjectsV2(s.ctx, &s3.ListObjectsV2Input{Bucket: &given.Bucket})
	s.must(err)
	s.Expect(stored.Contents).To(HaveEach(HaveField("Key", HaveValue(HavePrefix("fleets/one/lifeboat/v1/")))))
}
