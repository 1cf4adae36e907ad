package standin_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin"
)

// user drives one namespace with kubectl.
type user struct {
	*WithT
	cluster        *cluster.Cluster
	dir, namespace string
}

func (u user) try(stdin string, args ...string) (string, error) {
	cmd := exec.Command(u.cluster.Root.Bin("kubectl"), append([]string{
		"--kubeconfig", u.cluster.Kubeconfig(), "--cache-dir", filepath.Join(u.dir, "kubectl"), "-n", u.namespace,
	}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (u user) kubectl(args ...string) string {
	out, err := u.try("", args...)
	u.ExpectWithOffset(1, err).NotTo(HaveOccurred(), out)
	return out
}

func (u user) apply(file string) {
	u.kubectl("apply", "--server-side", "-f", filepath.Join("testdata", file))
}

func (u user) await(object, path, value string) {
	u.kubectl("wait", "--timeout=1m", "--for=create", object)
	u.kubectl("wait", "--timeout=1m", "--for=jsonpath={"+path+"}="+value, object)
}

// The cluster is its own hub, and gets the storage CRDs only after the stand-ins have started.
func TestStandIns(t *testing.T) {
	g := NewWithT(t)
	root, err := checkout.Find()
	g.Expect(err).NotTo(HaveOccurred())
	c := cluster.ForTest(t, cluster.Options{Controllers: true, Manifests: []string{root.Deploy("crds", "compat"), root.OCMCRDs()}})
	dir := t.TempDir()
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() {
		done <- standin.Run(ctx, standin.Config{
			Site: "east", Cluster: c.Config(), Hub: c.Config(), Dir: dir, KubeletAddr: "127.0.0.1:0",
			KubeletCertFile: c.KubeletCertFile(), KubeletKeyFile: c.KubeletKeyFile(), ClientCAFile: c.CAFile(),
		})
	}()
	t.Cleanup(func() { stop(); g.Expect(<-done).To(Succeed()) })
	g.Eventually(standin.Ready, time.Minute).WithArguments(ctx, c.Config()).Should(Succeed())
	g.Expect(c.Apply(ctx, root.StorageCRDs())).To(Succeed())

	for name, test := range map[string]func(user){
		"pod-lifecycle": podLifecycle, "snapshots": snapshots, "replication": replication, "gitops": gitOps,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := user{NewWithT(t), c, dir, name}
			u.kubectl("create", "namespace", name)
			u.await("serviceaccount/default", ".metadata.name", "default")
			u.apply(name + ".yaml")
			test(u)
		})
	}
}

func (u user) volume(pvc string) string {
	dir, err := standin.VolumeDir(context.Background(), u.cluster.Config(), u.dir, u.namespace, pvc)
	u.Expect(err).NotTo(HaveOccurred())
	return dir
}

func podLifecycle(u user) {
	u.await("pod/server", ".status.phase", "Running")
	dir := u.volume("data")
	u.Eventually(u.kubectl, time.Minute).WithArguments("logs", "server", "-c", "main").Should(Equal("prepared by server: hush, hush\n"))
	u.Expect(u.try("sent", "exec", "-i", "server", "-c", "main", "--", "tee", "/data/in")).To(Equal("sent"))
	u.Expect(os.ReadFile(filepath.Join(dir, "sub", "in"))).To(BeEquivalentTo("sent"))
	out, _ := u.try("", "exec", "server", "-c", "main", "--", "sh", "-c", "exit 7")
	u.Expect(out).To(ContainSubstring("exit code 7"))

	u.apply("second-pod.yaml")
	u.await("pod/second", ".status.conditions[0].reason", "Unschedulable")
	u.kubectl("delete", "--timeout=1m", "pod", "server")
	u.Expect(filepath.Join(dir, "sub", "goodbye")).To(BeARegularFile())
	u.await("pod/second", ".status.phase", "Failed")
	u.Expect(u.kubectl("get", "pod", "second", "-o", "jsonpath={..terminated.exitCode} {..terminated.message}")).To(Equal("3 sent"))

	u.kubectl("delete", "--timeout=1m", "pod/second", "pvc/data")
	u.Eventually(dir, time.Minute).ShouldNot(BeADirectory())
}

func snapshots(u user) {
	u.await("pvc/data", ".status.phase", "Bound")
	file := filepath.Join(u.volume("data"), "file")
	u.Expect(os.WriteFile(file, []byte("then"), 0o600)).To(Succeed())
	u.apply("from-snapshot.yaml")
	u.await("volumesnapshot/data", ".status.readyToUse", "true")
	u.Expect(os.WriteFile(file, []byte("now"), 0o600)).To(Succeed())
	u.await("pvc/copy", ".status.phase", "Bound")
	u.Expect(os.ReadFile(filepath.Join(u.volume("copy"), "file"))).To(BeEquivalentTo("then"))
	u.kubectl("delete", "--timeout=1m", "volumesnapshot/data")

	u.kubectl("patch", "pvc/copy", "-p", `{"spec":{"resources":{"requests":{"storage":"2Gi"}}}}`)
	u.await("pvc/copy", ".status.capacity.storage", "2Gi")
}

func replication(u user) {
	u.await("volumereplication/data", ".status.state", "Primary")
	u.Expect(u.kubectl("get", "pvc/data", "-o", "jsonpath={.metadata.finalizers}")).To(ContainSubstring("replication.storage.openshift.io/pvc-protection"))
	u.kubectl("patch", "volumereplication/data", "--type=merge", "-p", `{"spec":{"replicationState":"secondary"}}`)
	u.await("volumereplication/data", `.status.conditions[?(@.type=="Completed")].reason`, "FailedToResync")
	u.kubectl("patch", "volumereplication/data", "--type=merge", "-p", `{"spec":{"replicationState":"primary"}}`)
	u.await("volumereplication/data", ".status.state", "Primary")
	u.kubectl("delete", "--timeout=1m", "volumereplication/data", "pvc/data")
}

func gitOps(u user) {
	decide := func(site string) {
		u.kubectl("patch", "placementrule/app", "--subresource=status", "--type=merge", "-p", `{"status":{"decisions":[{"clusterName":"`+site+`"}]}}`)
	}
	decide("east")
	u.await("pvc/data", ".status.phase", "Bound")
	uid := func() string {
		return u.kubectl("get", "pvc/data", "--ignore-not-found", "-o", "jsonpath={.metadata.uid}")
	}
	deleted := uid()
	// kubectl waits by name, and so would wait for the replacement to go.
	u.kubectl("delete", "--wait=false", "pvc/data")
	u.Eventually(uid, time.Minute).ShouldNot(BeElementOf("", deleted))
	u.await("pvc/data", ".status.phase", "Bound")

	// The PVC is in wave 0, between the two ConfigMaps.
	u.await("configmap/first-wave", ".metadata.name", "first-wave")
	u.kubectl("patch", "pvc/data", "--type=json", "-p", `[{"op":"add","path":"/metadata/finalizers/-","value":"lab.lifeboat.io/hold"}]`)
	decide("west")
	u.kubectl("wait", "--timeout=1m", "--for=jsonpath={.metadata.deletionTimestamp}", "pvc/data")
	u.Consistently(u.kubectl, 2*time.Second).WithArguments("get", "configmap", "first-wave", "last-wave", "--ignore-not-found", "-o", "name").
		Should(Equal("configmap/first-wave\n"), "nothing further is deleted while the PVC is terminating")
	u.kubectl("patch", "pvc/data", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	u.kubectl("wait", "--timeout=1m", "--for=delete", "pvc/data", "configmap/first-wave")
}
