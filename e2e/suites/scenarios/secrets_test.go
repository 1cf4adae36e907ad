package scenarios

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/leak"
)

// The server's secret key is random, and so a marker like the bucket's key and the application's password.
func noSecretTravelsInClear(s *scene) {
	st := s.newStore(s3server.ForTest(s.t, s3server.Options{}), "marked")
	key, password := rand.Text(), rand.Text()
	credentials, bucket := st.secret(), st.backupBucket()
	credentials.Data[lifeboatv1.SecretBucketKey], bucket.Spec.KeySecretRef = []byte(key), &bucket.Spec.SecretRef
	s.create(credentials, bucket, s.ownPolicy(st.bucket, st.bucket))
	s.WithoutGitOps()
	s.install(east, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: %q}}", password))
	s.start()
	s.relocate(west)

	places := map[string][]byte{}
	add := func(cluster string, lists ...client.ObjectList) {
		for _, list := range lists {
			s.must(s.Client(cluster).List(s.ctx, list))
			text, err := json.Marshal(list)
			s.must(err)
			places[fmt.Sprintf("%T on %s", list, cluster)] = text
		}
	}
	add(lab.Hub, &corev1.SecretList{})
	add(west, &corev1.SecretList{})
	markers := []string{st.server.SecretKey, key, password}
	for _, marker := range markers {
		s.Expect(leak.Find(places, marker)).NotTo(BeEmpty(), "the search must find what is there")
	}

	clear(places)
	add(lab.Hub, &workv1.ManifestWorkList{}, &viewv1.ManagedClusterViewList{}, &dr.DRPlacementControlList{}, &dr.DRPolicyList{},
		&dr.DRClusterList{}, &lifeboatv1.BackupBucketList{}, &corev1.EventList{})
	for _, site := range []string{east, west} {
		add(site, &dr.VolumeReplicationGroupList{}, &lifeboatv1.ClusterAgentList{}, &corev1.EventList{}, &corev1.PodList{}, &corev1.PersistentVolumeList{})
	}
	for _, cluster := range []string{lab.Hub, east, west} {
		log, err := os.ReadFile(s.Lab.Process(cluster, lab.Lifeboat).Log())
		s.must(err)
		places["the log of "+cluster] = log
	}
	s.Expect(st.records(s)).NotTo(BeEmpty())
	objects := os.DirFS(st.server.BucketDir(st.bucket))
	s.must(fs.WalkDir(objects, ".", func(path string, _ fs.DirEntry, _ error) error {
		places[path], _ = fs.ReadFile(objects, path) // It may be a directory, or have expired since.
		return nil
	}))
	s.Expect(leak.Find(places, markers...)).To(BeEmpty())
}
