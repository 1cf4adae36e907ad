package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

const snapshotModule = "github.com/kubernetes-csi/external-snapshotter/client/v8"

func (l *lab) storageClass() string {
	if l.csi {
		return "csi-hostpath"
	}
	return "standard"
}

// setUpCSI gives each spoke the host-path driver, with snapshots.
func (l *lab) setUpCSI(ctx context.Context) error {
	// The snapshot controller needs all of the module's CRDs, also those of group snapshots.
	module, err := exec.CommandContext(ctx, "go", "list", "-C", string(l.root), "-m", "-f={{.Dir}}", snapshotModule).Output()
	if err != nil {
		return fmt.Errorf("find %s: %w", snapshotModule, err)
	}
	crds := filepath.Join(strings.TrimSpace(string(module)), "config", "crd")
	return each(spokes, func(spoke cluster) error {
		if _, err := l.kubectl(ctx, spoke, "apply", "--server-side", "--kustomize", crds); err != nil {
			return err
		}
		if err := l.await(ctx, spoke, "condition=Established", "crd", "--all"); err != nil {
			return err
		}
		driver := manifest("csi", nil)
		if err := l.preload(ctx, spoke, driver); err != nil {
			return err
		}
		if err := l.apply(ctx, spoke, driver); err != nil {
			return err
		}
		return l.await(ctx, spoke, "condition=Available", "deployment/csi-hostpath", "--namespace=kube-system")
	})
}

// checkSnapshots requires that both spokes have read from snapshots, since reading in place would pass every other step.
func (s *story) checkSnapshots(ctx context.Context) error {
	return each(spokes, func(spoke cluster) error {
		taken, err := s.has(ctx, spoke, "events", "--namespace", s.Name, "--field-selector=reason=SnapshotReady")
		if err == nil && !taken {
			err = fmt.Errorf("no VolumeSnapshot has become ready in %s", s.Name)
		}
		return err
	})
}
