package agenttask_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/pkg/manager"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/controller/agenttask"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/pod"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/maintenance"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore/s3"
)

// Movers run this binary under the agent's name.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "mover" {
		os.Exit(pod.Main(os.Args[2:]))
	}
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	m.Run()
}

// site is a cluster with a store, and the controller under the shipped RBAC. The test plays the hub.
type site struct {
	cluster   *cluster.Cluster
	admin     client.Client
	disks     string
	server    *s3server.Server
	stores    *objectstore.Registry
	stopAgent func()
	// refuse, if set, taps the agent's requests.
	refuse atomic.Pointer[func(*http.Request) int]
}

func newSite(t *testing.T) *site {
	g, s := NewWithT(t), &site{disks: t.TempDir(), stores: &objectstore.Registry{}, server: s3server.ForTest(t, s3server.Options{}, "east")}
	root, err := checkout.Find()
	g.Expect(err).NotTo(HaveOccurred())
	manifests := []string{root.Deploy("crds"), root.Deploy("crds", "compat"), root.Deploy("rbac", "spoke"), root.StorageCRDs(), root.OCMCRDs()}
	s.cluster = cluster.ForTest(t, cluster.Options{Controllers: true, Manifests: manifests})
	config := standin.Config{Site: "east", Dir: s.disks, BinDir: t.TempDir(), Cluster: s.cluster.Config(), Hub: s.cluster.Config()}
	config.KubeletAddr, config.ClientCAFile = "127.0.0.1:0", s.cluster.CAFile()
	config.KubeletCertFile, config.KubeletKeyFile = s.cluster.KubeletCertFile(), s.cluster.KubeletKeyFile()
	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.Symlink(self, filepath.Join(config.BinDir, "lifeboat-agent"))).To(Succeed())
	ended := make(chan error)
	go func() { ended <- standin.Run(t.Context(), config) }()
	t.Cleanup(func() { s.stopAgent(); g.Expect(<-ended).To(Succeed()) })
	s.stopAgent = func() {}
	g.Eventually(standin.Ready).WithArguments(t.Context(), config.Cluster).Should(Succeed())

	secrets := credentials.Secrets{AccessKeyID: s.server.AccessKey, SecretAccessKey: s.server.SecretKey, Key: []byte("0123456789abcdef")}
	for _, bucket := range []string{"east", "absent"} {
		opened, err := s3.New(bucket, lifeboatv1.Location{Bucket: bucket, Endpoint: s.server.Endpoint()}, secrets)
		g.Expect(err).NotTo(HaveOccurred())
		s.stores.Set(opened)
	}
	s.restartAgent(g)
	return s
}

func (s *site) restartAgent(g *WithT) {
	s.stopAgent()
	ctx, cancel := context.WithCancel(context.Background())
	options := manager.Options("agent")
	options.Controller.SkipNameValidation = new(true)
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, snapshotv1.AddToScheme, lifeboatv1.AddToScheme, dr.AddToScheme)
	g.Expect(kinds.AddToScheme(options.Scheme)).To(Succeed())
	must := func(err error) { g.ExpectWithOffset(1, err).NotTo(HaveOccurred()) }
	admin, err := client.New(s.cluster.Config(), client.Options{Scheme: options.Scheme})
	must(err)
	account, err := s.cluster.ServiceAccountConfig(ctx, "lifeboat-system", "lifeboat-agent")
	must(err)
	account.QPS = -1
	cluster.Tap(account, func(r *http.Request) int {
		if refuse := s.refuse.Load(); refuse != nil {
			return (*refuse)(r)
		}
		return 0
	})
	mgr, err := ctrlmanager.New(account, options)
	must(err)

	var flags flag.FlagSet
	var moving runner.Options
	moving.BindFlags(&flags)
	moving.Image, moving.BrokerBindAddress = "agent", "127.0.0.1:0"
	movers, err := runner.Setup(ctx, mgr, moving, s.stores)
	must(err)
	keepers := &maintenance.Registry{}
	must(agenttask.Setup(ctx, mgr, s.stores, movers, keepers))
	east, err := s.stores.Get("east")
	must(err)
	go keepers.Run(ctx, grantedKeeper(east))

	ended := make(chan error)
	go func() { ended <- mgr.Start(ctx) }()
	s.admin, s.stopAgent = admin, func() { cancel(); <-ended }
}

// grantedKeeper gets every lease that it asks for.
func grantedKeeper(of objectstore.Store) (k *maintenance.Keeper) {
	hour := metav1.Duration{Duration: time.Hour}
	order := lifeboatv1.KeeperOrder{LeaseDuration: hour, RetentionInterval: hour, MaintenanceInterval: hour}
	k = maintenance.New(of, func() {
		go func() {
			granted := order
			if granted.Lease = k.Report().LeaseRequest; granted.Lease != "" {
				k.Follow(granted, nil)
			}
		}()
	})
	k.Follow(order, nil)
	return k
}

// app is one namespace, and a directory that its pods' commands share with the test.
type app struct {
	*WithT
	*site
	ctx            context.Context
	namespace, dir string
}

func (s *site) app(t *testing.T, namespace string) app {
	a := app{NewWithT(t), s, t.Context(), namespace, t.TempDir()}
	a.apply("Namespace", namespace, "", "")
	a.Eventually(a.get).WithArguments("default", &corev1.ServiceAccount{}).Should(Succeed())
	return a
}

func (a app) get(name string, into client.Object) error {
	return a.admin.Get(a.ctx, client.ObjectKey{Namespace: a.namespace, Name: name}, into)
}

func (a app) apply(kind, name, labels, body string) {
	namespace := a.namespace
	if kind == "Namespace" {
		namespace = ""
	}
	manifest := fmt.Appendf(nil, "---\n{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: %q, labels: {%s}}, %s}", kind, name, namespace, labels, body)
	a.ExpectWithOffset(1, a.cluster.ApplyYAML(a.ctx, manifest)).To(Succeed())
}

func (a app) pod(name, labels string) {
	a.apply("Pod", name, labels, fmt.Sprintf(`spec: {terminationGracePeriodSeconds: 1,
  containers: [{name: main, image: any, command: [sleep, "3600"], env: [{name: POD, value: %s}, {name: DIR, value: %s}]}]}`, name, a.dir))
	pod := &corev1.Pod{}
	a.Eventually(func() ([]corev1.PodCondition, error) { err := a.get(name, pod); return pod.Status.Conditions, err }).
		Should(ContainElement(And(HaveField("Type", corev1.PodReady), HaveField("Status", corev1.ConditionTrue))))
}

func (a app) claim(name, class, mode string) {
	a.apply("PersistentVolumeClaim", name, "", fmt.Sprintf(`spec: {storageClassName: %s, accessModes: [%s], resources: {requests: {storage: 1Gi}}}`, class, mode))
}

// file is a path in a claim's volume, once that is bound.
func (a app) file(claim string) (path string) {
	a.Eventually(func() error {
		dir, err := standin.VolumeDir(a.ctx, a.cluster.Config(), a.disks, a.namespace, claim)
		path = filepath.Join(dir, "file")
		return err
	}).Should(Succeed())
	return path
}

func (a app) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(a.dir, name))
	return string(content)
}

func sh(script string) []string { return []string{"sh", "-c", script} }

func (a app) stored(id string) lifeboatv1.StoredBackup {
	return lifeboatv1.StoredBackup{Namespace: a.namespace, ID: id}
}

func (a app) backup(id string, contents lifeboatv1.Contents) lifeboatv1.AgentTaskSpec {
	contents.IncludedNamespaces = []string{a.namespace}
	return lifeboatv1.AgentTaskSpec{Bucket: "east", Backup: &lifeboatv1.BackupOrder{
		Stored: a.stored(id), Name: id, Cluster: "east", Namespaces: []string{a.namespace}, Contents: contents,
	}}
}

func (a app) restore(id string, into app) lifeboatv1.AgentTaskSpec {
	options := lifeboatv1.RestoreOptions{NamespaceMapping: map[string]string{a.namespace: into.namespace}}
	return lifeboatv1.AgentTaskSpec{Bucket: "east", Restore: &lifeboatv1.RestoreOrder{Stored: a.stored(id), RestoreOptions: options}}
}

func (a app) start(spec lifeboatv1.AgentTaskSpec) *lifeboatv1.AgentTask {
	started := &lifeboatv1.AgentTask{ObjectMeta: metav1.ObjectMeta{GenerateName: a.namespace + "-"}, Spec: spec}
	a.Expect(a.admin.Create(a.ctx, started)).To(Succeed())
	return started
}

func (a app) status(of *lifeboatv1.AgentTask) (lifeboatv1.AgentTaskStatus, error) {
	now := &lifeboatv1.AgentTask{}
	err := a.admin.Get(a.ctx, client.ObjectKeyFromObject(of), now)
	return now.Status, err
}

// ends expects the task to end in that phase, with a message that holds that text.
func (a app) ends(started *lifeboatv1.AgentTask, phase lifeboatv1.Phase, text string) lifeboatv1.AgentTaskStatus {
	a.EventuallyWithOffset(1, a.status).WithArguments(started).Should(HaveField("Phase", Satisfy(lifeboatv1.Phase.Final)))
	status, err := a.status(started)
	a.Expect(err).NotTo(HaveOccurred())
	a.ExpectWithOffset(1, status).To(And(HaveField("Phase", phase), HaveField("Message", ContainSubstring(text)), HaveField("OwedHooks", BeEmpty())))
	return status
}
