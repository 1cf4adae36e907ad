// Package lab runs a hub and two sites as local processes, and breaks them on request.
//
// All that it knows of a lab is in the lab's directory, so one process can bring a lab up and
// another can use it. docs/development/lab.md says what is real in it and what is a stand-in.
package lab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/ports"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/needs"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin"
)

// The names in every lab. East and West also name their ManagedCluster, DRCluster and BackupBucket.
const (
	Hub  = "hub"
	East = "east"
	West = "west"
	// North is only in a lab that asks for it.
	North = "north"

	// Policy is the DRPolicy over both sites.
	Policy = "east-west"
	// Namespace holds Lifeboat's service accounts and Secrets on every cluster.
	Namespace = "lifeboat-system"
	// Bucket is the bucket of each site's store.
	Bucket = "lifeboat"
)

// Options vary a lab.
type Options struct {
	Wiring
	// WithoutStorageCRDs leaves the csi-addons and snapshot CRDs to InstallStorageCRDs.
	WithoutStorageCRDs bool
	// North adds a third site on the direct link. It has a store, but no BackupBucket, no DRCluster and no mirror.
	North bool
	// Detached keeps the lab up after the calling process has ended.
	Detached bool
	// HubFlags are added to the hub manager's command line.
	HubFlags []string
	// AgentEnv is added to the environment of the agents, and not of their movers.
	AgentEnv []string
	// Measured has Lifeboat serve profiles, and the API servers run untuned and log its requests.
	Measured bool
	// Clocks sets the clocks of sites' agents, movers and stand-ins ahead, or behind.
	Clocks map[string]time.Duration
	// Race runs the hub manager, the agents and the movers under the race detector. Down fails if it found a race.
	Race bool
}

// Lab is a lab that is up. Methods that return no error panic on a name that the lab does not have.
type Lab struct{ state state }

// state is what the lab's directory records.
type state struct {
	Root checkout.Root
	Dir  string
	// Owner, if any, takes the lab with it when it dies.
	Owner    *process.ID
	Sites    map[string]*site
	HubFlags []string
	AgentEnv []string
	Wiring   Wiring
	Clocks   map[string]time.Duration
	Race     bool
}

// site is one cluster with all that dies with it. The hub has no store, stand-ins or link.
type site struct {
	Name, Dir string
	Cluster   *cluster.Cluster
	Store     *s3server.Server

	MetricsPort, HealthPort, KubeletPort, KlusterletPort ports.Port
	// The link forwards ToSitePort to this site's API server, and ToHubPort to the hub's.
	ToSitePort, ToHubPort ports.Port
	// WebhookPort is the hub manager's.
	WebhookPort ports.Port
	// ProfilePort is zero unless the lab is measured.
	ProfilePort ports.Port
}

// ForTest brings up a lab that ends with the test. A failed test shows the end of Lifeboat's logs.
func ForTest(t testing.TB, options Options) *Lab {
	t.Helper()
	needs.Lab(t)
	l, err := Up(t.Context(), t.TempDir(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := l.Down(); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			for name := range l.state.Sites {
				t.Logf("Lifeboat's log on %s ends with:\n%s", name, l.Process(name, Lifeboat).Tail())
			}
		}
	})
	return l
}

func (l *Lab) find(name string) (*site, error) {
	s, ok := l.state.Sites[name]
	if !ok {
		return nil, fmt.Errorf("the lab has no cluster %q: use hub, east or west", name)
	}
	return s, nil
}

// Spokes names the sites, in order.
func (l *Lab) Spokes() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.state.Sites)), func(name string) bool { return name == Hub })
}

func (l *Lab) findSpoke(name string) (*site, error) {
	if !slices.Contains(l.Spokes(), name) {
		return nil, fmt.Errorf("%q is not a site with a link and volumes: use east or west", name)
	}
	return l.find(name)
}

func must(s *site, err error) *site {
	if err != nil {
		panic(err)
	}
	return s
}

// Root is the repository whose binaries the lab runs.
func (l *Lab) Root() checkout.Root { return l.state.Root }

// Dir is the directory of a cluster's disks and logs.
func (l *Lab) Dir(name string) string { return must(l.find(name)).Dir }

// Cluster is a cluster's control plane, which also applies YAML.
func (l *Lab) Cluster(name string) *cluster.Cluster { return must(l.find(name)).Cluster }

// Config is an administrator's configuration for a cluster. It does not pass through a link.
func (l *Lab) Config(name string) *rest.Config { return l.Cluster(name).Config() }

// Kubeconfig is the path of a file with the same configuration.
func (l *Lab) Kubeconfig(name string) string { return filepath.Join(l.state.Dir, name+".kubeconfig") }

// Kubectl is a kubectl command for a cluster, as its administrator.
func (l *Lab) Kubectl(ctx context.Context, name string, args ...string) *exec.Cmd {
	flags := []string{"--kubeconfig", l.Kubeconfig(name), "--cache-dir", filepath.Join(l.Dir(name), "kubectl-cache")}
	return exec.CommandContext(ctx, l.state.Root.Bin("kubectl"), append(flags, args...)...)
}

// Store is a site's S3 server, with its endpoint, credentials and client. It holds Bucket.
func (l *Lab) Store(name string) *s3server.Server { return must(l.findSpoke(name)).Store }

// MetricsURL is where the hub manager, or a site's agent, serves metrics.
func (l *Lab) MetricsURL(name string) string {
	return "http://" + must(l.find(name)).MetricsPort.Addr() + "/metrics"
}

// InstallStorageCRDs adds what Options.WithoutStorageCRDs left out to a site.
func (l *Lab) InstallStorageCRDs(ctx context.Context, name string) error {
	s, err := l.findSpoke(name)
	if err != nil {
		return err
	}
	return s.Cluster.Apply(ctx, l.state.Root.StorageCRDs())
}

// Volume is the directory that holds a PVC's files on a site.
func (l *Lab) Volume(ctx context.Context, name, namespace, pvc string) (string, error) {
	s, err := l.findSpoke(name)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	dir, err := standin.VolumeDir(ctx, s.Cluster.Config(), s.Dir, namespace, pvc)
	if err != nil && !l.Process(name, APIServer).Running() {
		return "", errors.Join(fmt.Errorf("%s is not running: run lab start %[1]s", name), err)
	}
	return dir, err
}
