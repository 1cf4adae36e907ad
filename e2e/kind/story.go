package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/app"
)

// story takes one application through Lifeboat's whole life.
type story struct {
	*lab
	// files are the application's as it made them, and records the newest that must survive.
	files   string
	records app.Records
}

func (l *lab) test(ctx context.Context) error {
	began, s, movers := time.Now(), &story{lab: l}, &witness{}
	if err := each(spokes, func(c cluster) error { return movers.watch(ctx, l.kubeconfig(), c) }); err != nil {
		return err
	}
	err := perform(ctx,
		step{"remove what an earlier run left", s.clear},
		step{"deploy on east", s.deploy},
		step{"protect", s.protect},
		step{"pause east and fail over to west", s.failOver},
		step{"unpause east", s.rejoin},
		step{"relocate to east", s.relocate},
		step{"back up with a hook", s.backUp},
		step{"restore on west", s.restore},
		step{"check the movers' user", movers.verify},
		step{"upgrade", s.upgrade},
		step{"uninstall", s.uninstall},
	)
	if err != nil {
		return fmt.Errorf("%w\nthe clusters stay as they are: export KUBECONFIG=%s", err, l.kubeconfig())
	}
	fmt.Printf("PASS in %s\n", time.Since(began).Round(time.Second))
	return nil
}

func (s *story) clear(ctx context.Context) error {
	if err := s.remove(ctx, hub, "--namespace", system, "restore.lifeboat.io/wiki", "backup.lifeboat.io/wiki", "drpc/wiki", "placement/wiki"); err != nil {
		return err
	}
	return each(spokes, func(c cluster) error { return s.remove(ctx, c, "namespace", original, restored) })
}

func (s *story) deploy(ctx context.Context) error {
	tag, err := s.distribute(ctx, s.root.Bin("writer.tar"), "lifeboat-writer", "", spokes)
	if err != nil {
		return err
	}
	if err := s.apply(ctx, east, strings.Replace(manifest("wiki"), "WRITER_IMAGE", "lifeboat-writer:"+tag, 1)); err != nil {
		return err
	}
	first := wiki{s.lab, east, original}
	if s.records, err = first.awaitWrites(ctx); err != nil {
		return err
	}
	s.files, err = first.ask(ctx, "files")
	return err
}

// intact requires that the application writes in a place, on from all that must survive, with its files' owners, modes and content.
func (s *story) intact(ctx context.Context, on cluster, namespace string) error {
	w := wiki{s.lab, on, namespace}
	records, err := w.awaitWrites(ctx)
	if err != nil {
		return err
	}
	if !records.Extends(s.records) {
		return fmt.Errorf("records were lost: %s has %s, after %s", on, records, s.records)
	}
	s.records = records
	files, err := w.ask(ctx, "files")
	if err == nil && files != s.files {
		err = fmt.Errorf("the files on %s are\n%sinstead of\n%s", on, files, s.files)
	}
	return err
}

func (s *story) protect(ctx context.Context) error {
	example, err := os.ReadFile(s.root.Deploy("examples", "protect-namespace.yaml"))
	if err != nil {
		return err
	}
	if err := s.apply(ctx, hub, string(example)); err != nil {
		return err
	}
	if err := s.awaitDRPC(ctx, app.Settled(dr.PhaseDeployed)); err != nil {
		return err
	}
	// These records need an increment.
	if err := s.intact(ctx, east, original); err != nil {
		return err
	}
	return s.awaitSync(ctx, dr.PhaseDeployed)
}

func (s *story) failOver(ctx context.Context) error {
	if err := s.pause(ctx, east); err != nil {
		return err
	}
	if err := s.editDRPC(ctx, `{"action":"Failover","failoverCluster":"west"}`); err != nil {
		return err
	}
	if err := s.awaitDRPC(ctx, app.Is(dr.PhaseFailedOver), app.Has(dr.ConditionAvailable)); err != nil {
		return err
	}
	return s.intact(ctx, west, original)
}

func (s *story) rejoin(ctx context.Context) error {
	if err := s.resume(ctx, east); err != nil {
		return err
	}
	if err := s.awaitSync(ctx, dr.PhaseFailedOver); err != nil {
		return err
	}
	return errors.Join(s.stopped(ctx, east), s.intact(ctx, west, original))
}

func (s *story) stopped(ctx context.Context, on cluster) error {
	runs, err := s.has(ctx, on, "pods", "--namespace", original, "--selector=app=wiki")
	if runs {
		return fmt.Errorf("the application still has a pod on %s", on)
	}
	return err
}

func (s *story) relocate(ctx context.Context) error {
	if err := s.editDRPC(ctx, `{"action":"Relocate"}`); err != nil {
		return err
	}
	if err := s.awaitDRPC(ctx, app.Settled(dr.PhaseRelocated)); err != nil {
		return err
	}
	if err := errors.Join(s.stopped(ctx, west), s.intact(ctx, east, original)); err != nil {
		return err
	}
	if !s.records.From(west.node()).Newest().Last {
		return fmt.Errorf("what west wrote as it stopped is missing from %s", s.records)
	}
	fmt.Println("     records", s.records)
	return nil
}

func (s *story) backUp(ctx context.Context) error {
	if err := s.complete(ctx, "backup"); err != nil {
		return err
	}
	// Only the post hook lets it write again.
	_, err := wiki{s.lab, east, original}.awaitWrites(ctx)
	return err
}

func (s *story) restore(ctx context.Context) error {
	if err := s.complete(ctx, "restore"); err != nil {
		return err
	}
	copied := wiki{s.lab, west, restored}
	files, err := copied.ask(ctx, "files")
	if err != nil {
		return err
	}
	if !slices.Contains(strings.Fields(files), "/data/private/frozen") {
		return fmt.Errorf("the volume was not read between the hooks, since it has only\n%s", files)
	}
	if _, err := copied.ask(ctx, "thaw"); err != nil {
		return err
	}
	// The copy's records part from the original's here.
	branch := *s
	return branch.intact(ctx, west, restored)
}
