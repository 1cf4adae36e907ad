package ramen

import (
	"bytes"
	"compress/gzip"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

const ramens = "volumereplicationgroups.ramendr.openshift.io/"

func aGroupOfRamensIsLeftAlone(s *scene) {
	s.namespace(west, s.Namespace)
	var group map[string]any
	s.must(yaml.Unmarshal([]byte(s.read("testdata/vrg-primary.yaml")), &group))
	// Its owner is not here, and the garbage collector would take it.
	group["metadata"] = map[string]any{"namespace": s.Namespace, "name": s.Name, "finalizers": []string{ramens + "vrg-protection"}}
	text, err := yaml.Marshal(group)
	s.must(err)
	s.apply(west, string(text))
	show := []string{"-n", s.Namespace, "vrg", s.Name, "-o=yaml"}
	before := s.kubectl(west, "", append([]string{"get"}, show...)...)
	s.Expect(before).To(ContainSubstring("\n    peerClasses:"))

	s.must(s.Deploy(s.t.Context()))
	s.await(app.Is(dr.PhaseWaitForUser), app.IsFalse(dr.ConditionAvailable, dr.ReasonForeignGroup))
	s.must(s.Unprotect(s.t.Context()))
	s.must(s.AwaitUnprotected(s.t.Context()))
	s.get(west, show...).Should(Equal(before))
}

// The manifest is left from a failover to west, and the application has since gone back to east.
func aRunningApplicationMigrates(s *scene) {
	ctx := s.t.Context()
	s.must(s.Create(ctx, s.Source(), s.NewPlacement()))
	s.kubectl(hub, "", "-n", s.Namespace, "patch", "placementrule", s.Name, "--subresource=status", "--type=merge",
		`-p={"status":{"decisions":[{"clusterName":"east","clusterNamespace":"east"}]}}`)
	_, err := s.AwaitWrites(ctx, east)
	s.must(err)
	pod, err := s.AwaitPod(ctx, east)
	s.must(err)
	pv := s.kubectl(east, "", "-n", s.Namespace, "get", "pvc", s.PVC(), "-o=jsonpath={.spec.volumeName}")
	s.kubectl(east, "", "patch", "pv", pv, `-p={"metadata":{"annotations":{"`+ramens+`vr-retained":"retained"}},"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`)
	s.kubectl(east, "", "-n", s.Namespace, "patch", "pvc", s.PVC(),
		`-p={"metadata":{"annotations":{"`+ramens+`vr-protected":"protected"},"finalizers":["`+ramens+`pvc-vr-protection"]}}`)
	s.apply(east, "apiVersion: replication.storage.openshift.io/v1alpha1\nkind: VolumeReplication\n"+
		"metadata: {name: "+s.PVC()+", labels: {ramendr.openshift.io/owner-name: "+s.Name+"}}\n"+
		"spec: {volumeReplicationClass: mirrored-10s, replicationState: primary, autoResync: false, dataSource: {kind: PersistentVolumeClaim, name: "+s.PVC()+"}}",
		"-n", s.Namespace)
	leftovers := func() string {
		return s.kubectl(east, "", "-n", s.Namespace, "get", "pv/"+pv, "pvc/"+s.PVC(), "volumereplication/"+s.PVC(), "-o=yaml")
	}
	mirror := s.kubectl(east, "", "-n", s.Namespace, "get", "volumereplication", s.PVC(), "-o=jsonpath={.metadata.uid}")
	key := s.Namespace + "/" + s.Name + "/v1.PersistentVolume/" + pv
	s.upload(key, "PersistentVolume")

	drpc := s.NewDRPC()
	drpc.Spec.Action, drpc.Spec.FailoverCluster = dr.ActionFailover, west
	s.must(s.Create(ctx, drpc))
	written, err := s.Records(ctx, east)
	s.must(err)
	s.await(app.IsFalse(dr.ConditionAvailable, dr.ReasonSpecDisagrees), app.IsTrue(dr.ConditionProtected), app.SyncedAfter(time.Now()))
	s.must(s.Failover(ctx, east))
	s.await(app.Settled(dr.PhaseFailedOver))
	s.Expect(s.AwaitPod(ctx, east)).To(HaveField("UID", pod.UID))
	s.Expect(leftovers()).To(And(ContainSubstring(ramens+"vr-retained"), ContainSubstring(ramens+"vr-protected"),
		ContainSubstring(ramens+"pvc-vr-protection"), ContainSubstring(mirror)))

	s.must(s.Failover(ctx, west))
	moved, err := s.AwaitWrites(ctx, west)
	s.must(err)
	s.Expect(moved.Extends(written)).To(BeTrue())
	s.Expect(s.Lab.Store(east).Client().HeadObject(ctx, &s3.HeadObjectInput{Bucket: new(lab.Bucket), Key: &key})).Error().NotTo(HaveOccurred())
}

func volumesAreRestoredFromRecords(s *scene) {
	const pv = "pvc-241605ec-6054-418f-9852-80078f01183f"
	s.upload("app-0/app/v1.PersistentVolume/"+pv, "PersistentVolume")
	s.upload("app-0/app/v1.PersistentVolumeClaim/app-0/data", "PersistentVolumeClaim")
	s.namespace(west, "app-0")
	s.apply(west, "apiVersion: lifeboat.io/v1alpha1\nkind: RamenRestore\nmetadata: {name: app}\nspec: {bucket: east, namespace: app-0, name: app}")
	s.get(west, "ramenrestore", "app").Should(ContainSubstring(`no StorageClass "block"`))
	s.get(west, "pv", pv).Should(BeEmpty())

	s.apply(west, "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: block}\nprovisioner: fake.csi.test")
	s.get(west, "ramenrestore", "app").Should(ContainSubstring("PVCs in place: 1"))
	s.get(west, "-n", "app-0", "pvc", "data", "-o=jsonpath={.status.phase} {.spec.volumeName} {.metadata.labels}").Should(Equal("Bound " + pv + ` {"app":"demo"}`))
	s.get(west, "pv", pv, "-o=jsonpath={.spec.persistentVolumeReclaimPolicy} {.spec.csi.volumeHandle}").Should(Equal("Retain " + strings.TrimPrefix(pv, "pvc-")))
}

// upload stores a recorded object in east's bucket, as Ramen does.
func (s *scene) upload(key, kind string) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(s.read("../../../spoke/internal/controller/ramenrestore/testdata/v1." + kind + ".json")))
	s.must(err)
	s.must(writer.Close())
	_, err = s.Lab.Store(east).Client().PutObject(s.t.Context(), &s3.PutObjectInput{Bucket: new(lab.Bucket), Key: &key, Body: bytes.NewReader(packed.Bytes())})
	s.must(err)
}
