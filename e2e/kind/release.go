package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// upgrade replaces every pod of Lifeboat's under protected applications.
func (l *lab) upgrade(ctx context.Context) error {
	// Without its short name the CRD stands for an older release'l.
	const crd = "crd/drplacementcontrols.ramendr.openshift.io"
	if _, err := l.kubectl(ctx, hub, "patch", crd, "--type=merge", `--patch={"spec":{"names":{"shortNames":null}}}`); err != nil {
		return err
	}
	if err := l.install(ctx, "-next"); err != nil {
		return err
	}
	if err := l.await(ctx, hub, "jsonpath={.spec.names.shortNames[0]}=drpc", crd); err != nil {
		return fmt.Errorf("the CRD was not upgraded: %w", err)
	}
	return nil
}

func (s *story) goesOn(ctx context.Context) error {
	if err := s.awaitSync(ctx, dr.PhaseRelocated); err != nil {
		return err
	}
	return s.undisturbed(ctx)
}

func (s *story) undisturbed(ctx context.Context) error {
	pod := s.records.Newest().Pod
	if err := s.intact(ctx, east, s.Name); err != nil {
		return err
	}
	if now := s.records.Newest().Pod; now != pod {
		return fmt.Errorf("the application's pod %s was replaced by %s", pod, now)
	}
	return nil
}

// uninstall removes Lifeboat under protected applications, and then all of its objects.
func (l *lab) uninstall(ctx context.Context, all stories) error {
	volumes, err := l.volumes(ctx)
	if err != nil {
		return err
	}
	if err := l.removeLifeboat(ctx); err != nil {
		return err
	}
	if err := each(clusters, func(c cluster) error { return l.removeKinds(ctx, c) }); err != nil {
		return err
	}
	if err := all.do((*story).undisturbed)(ctx); err != nil {
		return err
	}
	left, err := l.volumes(ctx)
	if err != nil {
		return err
	}
	if !slices.Equal(left, volumes) {
		return fmt.Errorf("of the volumes %v, %v are left", volumes, left)
	}
	if err := l.checkStores(ctx); err != nil {
		return err
	}
	// Orders outlive an uninstall, and the next run's installation would resume them.
	return each(spokes, func(c cluster) error {
		return l.remove(ctx, hub, "manifestworks,managedclusterviews", "--all", "--namespace", string(c))
	})
}

// volumes lists the protected ones and their standbys' copies.
func (l *lab) volumes(ctx context.Context) (names []string, _ error) {
	err := each(spokes, func(c cluster) error {
		text, err := l.kubectl(ctx, c, "get", "pv", "--selector=lifeboat.io/lineage", "--output=name")
		names = append(names, strings.Fields(text)...)
		return err
	})
	return names, err
}

// removeKinds deletes Lifeboat's CRDs, which ends only if none of their objects has a finalizer, and looks for finalizers elsewhere.
func (l *lab) removeKinds(ctx context.Context, on cluster) error {
	err := eventually(ctx, func(ctx context.Context) error {
		runs, err := l.has(ctx, on, "pods", "--all-namespaces", "--selector=app.kubernetes.io/name in (lifeboat-hub,lifeboat-agent)")
		if runs {
			return fmt.Errorf("pods of Lifeboat are left on %s", on)
		}
		return err
	})
	if err != nil {
		return err
	}
	text, err := l.kubectl(ctx, on, "get", "crd", "--output=name")
	if err != nil {
		return err
	}
	if crds := slices.DeleteFunc(strings.Fields(text), func(name string) bool { return !isOurs(name) }); len(crds) > 0 {
		if err := l.remove(ctx, on, crds...); err != nil {
			return err
		}
	}
	kinds := "pv,pvc,secrets,pods"
	if on == hub {
		kinds += ",placements,placementdecisions,managedclusters,manifestworks"
	}
	text, err = l.kubectl(ctx, on, "get", kinds, "--all-namespaces", `--output=jsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.finalizers}{"\n"}{end}`)
	for line := range strings.Lines(text) {
		if object, finalizers, _ := strings.Cut(line, "["); isOurs(finalizers) {
			return fmt.Errorf("%sis still held by [%s", object, finalizers)
		}
	}
	return err
}

func isOurs(name string) bool {
	return strings.Contains(name, "lifeboat.io") || strings.Contains(name, "ramendr.openshift.io")
}

// checkStores requires points and volume data in both stores, and the backup in its own.
func (l *lab) checkStores(ctx context.Context) error {
	return each(spokes, func(site cluster) error {
		files, err := l.storedFiles(ctx, site)
		if err != nil {
			return err
		}
		wanted := []string{"/points/wiki/", "/kopia.repository"}
		if site == west {
			wanted = append(wanted, "/backups/")
		}
		for _, part := range wanted {
			if !slices.ContainsFunc(files, func(name string) bool { return strings.Contains(name, part) }) {
				return fmt.Errorf("none of the %d files in the bucket has %s in its name", len(files), part)
			}
		}
		return nil
	})
}
