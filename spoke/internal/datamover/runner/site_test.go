package runner_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/pkg/manager"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/pod"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore/s3"
)

const agentNamespace = "lifeboat-system"

// The test binary is also the movers' image.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "lifeboat-agent" {
		os.Exit(pod.Main(os.Args[2:]))
	}
	SetDefaultEventuallyTimeout(time.Minute)
	m.Run()
}

// site is a control plane with the stand-in node and storage, and a Runner under the uploaded RBAC.
type site struct {
	t       *testing.T
	cluster *cluster.Cluster
	admin   client.Client
	dir     string
	server  *s3server.Server
	stores  *objectstore.Registry
	runner  *runner.Runner
	stop    func()
}

func newSite(t *testing.T) *site {
	g := NewWithT(t)
	root, err := checkout.Find()
	g.Expect(err).NotTo(HaveOccurred())
	s := &site{t: t, dir: t.TempDir(), stores: &objectstore.Registry{}, server: s3server.ForTest(t, s3server.Options{TLS: true}, "east", "west")}
	s.cluster = cluster.ForTest(t, cluster.Options{Controllers: true, Manifests: []string{
		root.Deploy("crds", "compat"), root.OCMCRDs(), root.StorageCRDs(), root.Deploy("rbac", "spoke"),
	}})
	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	bin := t.TempDir()
	g.Expect(os.Symlink(self, filepath.Join(bin, "lifeboat-agent"))).To(Succeed())
	t.Cleanup(background(t, func(ctx context.Context) error {
		return standin.Run(ctx, standin.Config{
			Site: "east", Cluster: s.cluster.Config(), Hub: s.cluster.Config(), Dir: s.dir, BinDir: bin, KubeletAddr: "127.0.0.1:0",
			KubeletCertFile: s.cluster.KubeletCertFile(), KubeletKeyFile: s.cluster.KubeletKeyFile(), ClientCAFile: s.cluster.CAFile(),
		})
	}))
	g.Eventually(standin.Ready).WithArguments(t.Context(), s.cluster.Config()).Should(Succeed())
	for _, name := range []string{"east", "west"} {
		s.addStore(g, name, lifeboatv1.Location{Bucket: name, Endpoint: s.server.Endpoint(), CACertificates: s.server.CA})
	}
	s.startAgent(g)
	t.Cleanup(func() { s.stop() })
	return s
}

func background(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- run(ctx) }()
	return func() { cancel(); NewWithT(t).Expect(<-done).To(Succeed()) }
}

func (s *site) addStore(g *WithT, name string, location lifeboatv1.Location) {
	opened, err := s3.New(name, location, credentials.Secrets{AccessKeyID: s.server.AccessKey, SecretAccessKey: s.server.SecretKey, Key: []byte("0123456789abcdef")})
	g.Expect(err).NotTo(HaveOccurred())
	s.stores.Set(opened)
}

func (s *site) startAgent(g *WithT, args ...string) {
	ctx := context.Background()
	options := runner.Options{Namespace: agentNamespace}
	flags := flag.NewFlagSet("agent", flag.ContinueOnError)
	options.BindFlags(flags)
	g.Expect(flags.Parse(append([]string{"--mover-image=agent", "--gate-bind-address=127.0.0.1:0", "--max-movers=1", "--gate-store-timeout=10m"}, args...))).To(Succeed())

	settings := manager.Options("agent")
	settings.Controller.SkipNameValidation = new(true)
	g.Expect(clientgoscheme.AddToScheme(settings.Scheme)).To(Succeed())
	g.Expect(apiextensionsv1.AddToScheme(settings.Scheme)).To(Succeed())
	g.Expect(snapshotv1.AddToScheme(settings.Scheme)).To(Succeed())
	config, err := s.cluster.ServiceAccountConfig(ctx, agentNamespace, "lifeboat-agent")
	g.Expect(err).NotTo(HaveOccurred())
	mgr, err := ctrlmanager.New(config, settings)
	g.Expect(err).NotTo(HaveOccurred())
	s.admin, err = client.New(s.cluster.Config(), client.Options{Scheme: settings.Scheme})
	g.Expect(err).NotTo(HaveOccurred())
	s.runner, err = runner.Setup(ctx, mgr, options, s.stores)
	g.Expect(err).NotTo(HaveOccurred())
	s.stop = background(s.t, mgr.Start)
	<-mgr.Elected()
}

// tenant is one namespace, at the restricted Pod Security level.
type tenant struct {
	*WithT
	*site
	t         *testing.T
	ctx       context.Context
	namespace string
}

func (s *site) tenant(t *testing.T, namespace string) tenant {
	n := tenant{NewWithT(t), s, t, t.Context(), namespace}
	n.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}}`, namespace)
	n.Eventually(func() error { return s.admin.Get(n.ctx, n.key("default"), &corev1.ServiceAccount{}) }).Should(Succeed())
	return n
}

// restartAgent gives the agent other flags for the rest of the test.
func (n tenant) restartAgent(args ...string) {
	n.stop()
	n.startAgent(n.WithT, args...)
	n.t.Cleanup(func() { n.stop(); n.startAgent(n.WithT) })
}

func (n tenant) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: n.namespace, Name: name}
}

func (n tenant) apply(format string, args ...any) {
	n.ExpectWithOffset(1, n.cluster.ApplyYAML(n.ctx, fmt.Appendf([]byte("---\n"), format, args...))).To(Succeed())
}

func (n tenant) claim(name, class string) {
	n.apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, namespace: %s, labels: {app: shop}},
  spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, name, n.namespace, class)
}

// file is the path of the one file of a claim, once that is bound.
func (n tenant) file(claim string) string {
	var dir string
	n.Eventually(func() (err error) {
		dir, err = standin.VolumeDir(n.ctx, n.cluster.Config(), n.dir, n.namespace, claim)
		return err
	}).Should(Succeed())
	return filepath.Join(dir, "file")
}

func (n tenant) write(claim, content string) {
	n.Expect(os.WriteFile(n.file(claim), []byte(content), 0o600)).To(Succeed())
}

func (n tenant) job(claim string) runner.Job {
	return runner.Job{Owner: "vrg/shop", Namespace: n.namespace, Claim: n.key(claim)}
}

func (n tenant) cloned(claim string, snapshots runner.Snapshots) runner.Job {
	job := n.job(claim)
	job.Clone = snapshots.Clones[claim]
	return job
}

func (n tenant) pods() []corev1.Pod {
	var pods corev1.PodList
	n.Expect(n.admin.List(n.ctx, &pods)).To(Succeed())
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return moverlabels.NamespaceOf(&pod) != n.namespace })
}

// made lists the names of all that movers have for the namespace, there or elsewhere.
func (n tenant) made() (names []string) {
	for _, list := range []client.ObjectList{
		&corev1.PodList{}, &corev1.SecretList{}, &corev1.PersistentVolumeClaimList{}, &corev1.PersistentVolumeList{},
		&snapshotv1.VolumeSnapshotList{}, &snapshotv1.VolumeSnapshotContentList{},
	} {
		n.Expect(n.admin.List(n.ctx, list, client.HasLabels{moverlabels.OwnerLabel})).To(Succeed())
		n.Expect(meta.EachListItem(list, func(item runtime.Object) error {
			if object := item.(client.Object); moverlabels.NamespaceOf(object) == n.namespace {
				names = append(names, object.GetName())
			}
			return nil
		})).To(Succeed())
	}
	return names
}
