package lab

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/ports"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
)

var needed = []string{"lab", "lifeboat-hub", "lifeboat-agent", "etcd", "kube-apiserver", "kube-controller-manager", "versitygw", "s3front", "crds"}

// Up makes a new lab in dir and returns when applications can be protected in it. If it fails, nothing is left running.
func Up(ctx context.Context, dir string, options Options) (*Lab, error) {
	root, err := checkout.Find()
	if err != nil {
		return nil, err
	}
	if err := root.Require(needed...); err != nil {
		return nil, err
	}
	if options.Race {
		if err := requireRaceBuild(root); err != nil {
			return nil, err
		}
	}
	wiring, err := options.complete()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if dir, err = canonical(dir); err != nil {
		return nil, err
	}
	l := &Lab{state: state{Root: root, Dir: dir, Sites: map[string]*site{}, HubFlags: options.HubFlags, AgentEnv: options.AgentEnv, Wiring: wiring, Clocks: options.Clocks, Race: options.Race}}
	err = exclusively(dir, func() error {
		if err := l.create(options); err != nil {
			return err
		}
		if err := l.boot(ctx, options); err != nil {
			return errors.Join(err, l.down())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// create lays the lab out on disk, and hands its ports to the supervisor.
func (l *Lab) create(options Options) error {
	if err := claim(l.state.Dir); err != nil {
		return err
	}
	block, err := ports.Reserve()
	if err != nil {
		return err
	}
	defer block.Release()
	sites := []string{Hub, East, West}
	if options.North {
		sites = append(sites, North)
	}
	for _, name := range sites {
		if err := l.addSite(name, block); err != nil {
			return err
		}
	}
	if options.Measured {
		if err := l.instrument(block); err != nil {
			return err
		}
	}
	if !options.Detached {
		owner, err := process.Identify(os.Getpid())
		if err != nil {
			return err
		}
		l.state.Owner = &owner
	}
	reservation, err := block.File()
	if err != nil {
		return err
	}
	defer func() { _ = reservation.Close() }()
	if err := l.save(); err != nil {
		return err
	}
	supervisor := l.supervisor()
	supervisor.Inherit = []*os.File{reservation}
	if err := supervisor.Start(); err != nil {
		return errors.Join(err, l.markDown())
	}
	return nil
}

func (l *Lab) addSite(name string, block *ports.Block) (err error) {
	s := &site{Name: name, Dir: filepath.Join(l.state.Dir, name), MetricsPort: block.Next(), HealthPort: block.Next()}
	l.state.Sites[name] = s
	s.Cluster, err = cluster.New(l.state.Root, filepath.Join(s.Dir, "kubernetes"), block, cluster.Options{Controllers: true, Detached: true})
	if err != nil {
		return err
	}
	if name == Hub {
		s.WebhookPort = block.Next()
	} else {
		s.KubeletPort, s.KlusterletPort, s.ToSitePort, s.ToHubPort = block.Next(), block.Next(), block.Next(), block.Next()
		s.Store, err = s3server.New(l.state.Root, filepath.Join(s.Dir, "store"), block, s3server.Options{Detached: true})
	}
	return errors.Join(err, cluster.WriteKubeconfig(l.Kubeconfig(name), name, s.Cluster.Config()))
}

func (l *Lab) boot(ctx context.Context, options Options) error {
	if err := l.eachSite(ctx, func(ctx context.Context, s *site) error { return l.install(ctx, s, options) }); err != nil {
		return err
	}
	if err := l.enroll(ctx); err != nil {
		return err
	}
	if err := l.eachSite(ctx, l.startWorkloads); err != nil {
		return err
	}
	if err := l.registerFleet(ctx); err != nil {
		return err
	}
	if err := l.markAvailable(ctx); err != nil {
		return err
	}
	return l.awaitFleet(ctx)
}

func (l *Lab) eachSite(ctx context.Context, do func(context.Context, *site) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range l.state.Sites {
		group.Go(func() error { return do(ctx, s) })
	}
	return group.Wait()
}

// install starts a site's servers for the first time, with Lifeboat's CRDs and RBAC.
func (l *Lab) install(ctx context.Context, s *site, options Options) (err error) {
	if s.Cluster.Manifests, err = l.manifests(s, options); err != nil {
		return err
	}
	if err := s.startServers(ctx); err != nil {
		return err
	}
	config, err := s.Cluster.ServiceAccountConfig(ctx, Namespace, s.program())
	if err != nil {
		return err
	}
	if err := cluster.WriteKubeconfig(s.lifeboatKubeconfig(), s.Name, config); err != nil || s.Name == Hub {
		return err
	}
	return errors.Join(s.Store.CreateBucket(ctx, Bucket), l.link(s).StartReady(ctx, listening(s.ToSitePort, s.ToHubPort)))
}

func (l *Lab) manifests(s *site, options Options) ([]string, error) {
	root := l.state.Root
	paths := []string{root.Deploy("rbac", "spoke")}
	switch {
	case s.Name == Hub:
		paths = []string{root.Deploy("rbac", "hub"), root.Deploy("workloads", "hub-webhook.yaml"), root.Deploy("crds", "compat"), root.OCMCRDs()}
	case !options.WithoutStorageCRDs:
		paths = append(paths, root.StorageCRDs())
	}
	spokeResources, err := os.ReadFile(root.Deploy("spoke-resources.txt"))
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(root.Deploy("crds"))
	for _, entry := range entries {
		name := entry.Name()
		forSpokes := slices.ContainsFunc(strings.Fields(string(spokeResources)), func(resource string) bool { return strings.HasSuffix(name, "_"+resource+".yaml") })
		if filepath.Ext(name) == ".yaml" && forSpokes == (s.Name != Hub) {
			paths = append(paths, root.Deploy("crds", name))
		}
	}
	return paths, err
}

// Down ends every process of the lab. Its logs and disks stay until the next Up in the directory.
func (l *Lab) Down() error { return errors.Join(exclusively(l.state.Dir, l.down), l.dataRaces()) }

func (l *Lab) down() error {
	// The supervisor goes first, so that it restarts nothing.
	return errors.Join(l.supervisor().Kill(), l.killSites())
}

func (l *Lab) killSites() error {
	var err error
	for _, s := range l.state.Sites {
		err = errors.Join(err, l.killSite(s), l.link(s).Kill())
	}
	if err != nil {
		return err
	}
	return l.markDown()
}
