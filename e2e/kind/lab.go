package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
)

// cluster is a cluster's name on the hub and in kind-configs/.
type cluster string

const (
	hub  cluster = "hub"
	east cluster = "east"
	west cluster = "west"
)

var (
	clusters = []cluster{hub, east, west}
	spokes   = []cluster{east, west}
)

// The prefix keeps the lab away from a user's other clusters and containers.
func (c cluster) kindName() string { return "lifeboat-" + string(c) }
func (c cluster) context() string  { return "kind-" + c.kindName() }
func (c cluster) node() string     { return c.kindName() + "-control-plane" }
func (c cluster) server() string   { return "https://" + c.node() + ":6443" }
func (c cluster) store() string    { return c.kindName() + "-s3" }

type lab struct {
	root           checkout.Root
	ocm, csi       bool
	ocmCharts      string
	archive, chart string
	// runID keeps a test's backups apart from earlier ones, which the hub imports from the stores.
	runID string
}

func (l *lab) path(elem ...string) string {
	return filepath.Join(string(l.root), ".lab-kind", filepath.Join(elem...))
}

func (l *lab) kubeconfig() string { return l.path("kubeconfig") }

// up makes only what is missing, so it also brings a lab up to date.
func (l *lab) up(ctx context.Context) error {
	if err := os.MkdirAll(l.path(), 0o700); err != nil {
		return err
	}
	steps := []step{{"create the clusters", l.createClusters}, {"start the stores", l.startStores}}
	if l.csi {
		steps = append(steps, step{"set up the CSI driver", l.setUpCSI})
	}
	if l.ocm {
		steps = append(steps, step{"set up Open Cluster Management", l.setUpOCM})
	}
	err := perform(ctx, append(steps,
		step{"install Lifeboat", func(ctx context.Context) error { return l.install(ctx, "") }},
		step{"add the buckets and the policy", l.addFleet},
	)...)
	if err == nil {
		fmt.Printf("The lab is up:\n  export KUBECONFIG=%s\n", l.kubeconfig())
	}
	return err
}

func (l *lab) createClusters(ctx context.Context) error {
	if err := l.run(ctx, "docker", "version"); err != nil {
		return fmt.Errorf("the kind lab needs a running Docker engine: %w", err)
	}
	err := each(clusters, func(c cluster) error {
		exists, err := l.lists(ctx, c.kindName(), "kind", "get", "clusters")
		if err != nil {
			return err
		}
		if exists {
			if err := l.resume(ctx, c); err != nil {
				return err
			}
			return l.run(ctx, "kind", "export", "kubeconfig", "--name", c.kindName())
		}
		args := []string{"create", "cluster", "--config", filepath.Join(string(l.root), "kind-configs", string(c)+".yaml")}
		if image := os.Getenv("KIND_NODE_IMAGE"); image != "" {
			args = append(args, "--image", image)
		}
		return l.run(ctx, "kind", args...)
	})
	if err != nil {
		return err
	}
	if err := l.run(ctx, "kubectl", "config", "use-context", hub.context()); err != nil {
		return err
	}
	return each(clusters, func(c cluster) error { return l.await(ctx, c, "condition=Ready", "node", c.node()) })
}

// pause freezes a whole site. Its peers' connections hang, as after a power cut.
func (l *lab) pause(ctx context.Context, site cluster) error {
	return l.run(ctx, "docker", "pause", site.node(), site.store())
}

func (l *lab) resume(ctx context.Context, site cluster) error {
	return each([]string{site.node(), site.store()}, func(container string) error {
		paused, err := l.lists(ctx, container, "docker", "ps", "--filter=status=paused", "--format={{.Names}}")
		if err != nil || !paused {
			return err
		}
		return l.run(ctx, "docker", "unpause", container)
	})
}

func (l *lab) down(ctx context.Context) error {
	if err := each(spokes, func(c cluster) error { return l.removeStore(ctx, c) }); err != nil {
		return err
	}
	if err := l.run(ctx, "kind", "delete", "clusters", hub.kindName(), east.kindName(), west.kindName()); err != nil {
		return err
	}
	return os.RemoveAll(l.path())
}
