package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

// story takes one application through Lifeboat's whole life.
type story struct {
	*lab
	application
	// files are the application's as it made them, and records the newest that must survive.
	files   string
	records app.Records
}

func (l *lab) test(ctx context.Context) error {
	began, movers := time.Now(), &moverRecorder{}
	if err := each(spokes, func(c cluster) error { return movers.watch(ctx, l.kubeconfig(), c) }); err != nil {
		return err
	}
	var all stories
	for _, a := range applications {
		all = append(all, &story{lab: l, application: a})
	}
	steps := []step{
		{"remove what an earlier run left", all.do((*story).clear)},
		{"deploy on east", func(ctx context.Context) error { return l.deploy(ctx, all) }},
		{"protect", all.do((*story).protect)},
	}
	if l.ocm {
		steps = append(steps, step{"stop and start west's klusterlet", all[0].loseKlusterlet}, step{"link a cluster directly", l.linkDirectly})
	}
	steps = append(steps,
		step{"pause east and fail over to west", inTurn(func(ctx context.Context) error { return l.pause(ctx, east) }, all.do((*story).failOver))},
		step{"unpause east", inTurn(func(ctx context.Context) error { return l.resume(ctx, east) }, all.do((*story).rejoin))},
		step{"relocate to east", all.do((*story).relocate)},
		step{"back up with a hook", all.do((*story).backUp)},
		step{"restore on west", all.do((*story).restore)},
		step{"check the movers' users", movers.verify},
	)
	if l.csi {
		steps = append(steps, step{"check that snapshots were read", all[:2].do((*story).checkSnapshots)})
	}
	err := perform(ctx, append(steps,
		step{"end the protection of " + all[1].Name, all[1].unprotect},
		step{"upgrade", inTurn(l.upgrade, stories{all[0], all[2]}.do((*story).goesOn))},
		step{"uninstall", func(ctx context.Context) error { return l.uninstall(ctx, all) }},
	)...)
	if err != nil {
		return fmt.Errorf("%w\nthe clusters stay as they are: export KUBECONFIG=%s", err, l.kubeconfig())
	}
	fmt.Printf("PASS in %s\n", time.Since(began).Round(time.Second))
	return nil
}

type stories []*story

// do takes all the applications through a step at once.
func (all stories) do(step func(*story, context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, s := range all {
			group.Go(func() error {
				if err := step(s, ctx); err != nil {
					return fmt.Errorf("%s: %w", s.Name, err)
				}
				return nil
			})
		}
		return group.Wait()
	}
}

func (s *story) clear(ctx context.Context) error {
	if err := s.remove(ctx, hub, "--namespace", system, "drpc,placement", s.Name); err != nil {
		return err
	}
	return each(spokes, func(c cluster) error { return s.remove(ctx, c, "namespace", s.Name, s.restored()) })
}

func (l *lab) deploy(ctx context.Context, all stories) error {
	unprivileged, root, err := l.writerImages(ctx)
	if err != nil {
		return err
	}
	return all.do(func(s *story, ctx context.Context) (err error) {
		values := struct {
			application
			Image, Class string
		}{s.application, unprivileged, l.storageClass()}
		if s.Root {
			values.Image = root
		}
		if err := s.apply(ctx, east, manifest("application", values)); err != nil {
			return err
		}
		first := instance{s.lab, east, s.Name}
		if s.records, err = first.awaitWrites(ctx); err != nil {
			return err
		}
		s.files, err = first.ask(ctx, "files")
		return err
	})(ctx)
}

// intact requires that the application writes in a place, on from all that must survive, with its files' owners, modes and content.
func (s *story) intact(ctx context.Context, on cluster, namespace string) error {
	w := instance{s.lab, on, namespace}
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
	if err := s.apply(ctx, hub, strings.ReplaceAll(string(example), "wiki", s.Name)); err != nil {
		return err
	}
	if err := s.awaitDRPC(ctx, app.Settled(dr.PhaseDeployed)); err != nil {
		return err
	}
	// These records need an increment.
	if err := s.intact(ctx, east, s.Name); err != nil {
		return err
	}
	return s.awaitSync(ctx, dr.PhaseDeployed)
}

func (s *story) failOver(ctx context.Context) error {
	if err := s.editDRPC(ctx, `{"action":"Failover","failoverCluster":"west"}`); err != nil {
		return err
	}
	// Only here does the API server reach the webhook through its Service.
	named := app.Goal{Name: "the name of who asked", Holds: func(status *dr.DRPlacementControlStatus) bool {
		return len(status.History) > 0 && status.History[0].RequestedBy.Time != nil
	}}
	if err := s.awaitDRPC(ctx, app.Is(dr.PhaseFailedOver), app.IsTrue(dr.ConditionAvailable), named); err != nil {
		return err
	}
	return s.intact(ctx, west, s.Name)
}

func (s *story) rejoin(ctx context.Context) error {
	if err := s.awaitSync(ctx, dr.PhaseFailedOver); err != nil {
		return err
	}
	return errors.Join(s.stopped(ctx, east), s.intact(ctx, west, s.Name))
}

func (s *story) stopped(ctx context.Context, on cluster) error {
	runs, err := s.has(ctx, on, "pods", "--namespace", s.Name, "--selector=app=writer")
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
	if err := errors.Join(s.stopped(ctx, west), s.intact(ctx, east, s.Name)); err != nil {
		return err
	}
	if !s.records.From(west.node()).Newest().Last {
		return fmt.Errorf("what west wrote as it stopped is missing from %s", s.records)
	}
	fmt.Println("    ", s.Name, "has", s.records)
	return nil
}

func (s *story) backUp(ctx context.Context) error {
	if err := s.complete(ctx, "backup", "backup", s.Name); err != nil {
		return err
	}
	// Only the post hook lets it write again.
	_, err := instance{s.lab, east, s.Name}.awaitWrites(ctx)
	return err
}

func (s *story) restore(ctx context.Context) error {
	if err := s.complete(ctx, "restore", "restore", s.Name); err != nil {
		return err
	}
	copied := instance{s.lab, west, s.restored()}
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
	return branch.intact(ctx, west, s.restored())
}

// unprotect requires that the volume gets its own reclaim policy back, although it has only just come home.
func (s *story) unprotect(ctx context.Context) error {
	if err := s.remove(ctx, hub, "drpc", s.Name, "--namespace", system); err != nil {
		return err
	}
	volume, err := s.kubectl(ctx, east, "get", "pvc/data", "--namespace", s.Name, "--output=jsonpath={.spec.volumeName}")
	if err != nil {
		return err
	}
	policy, err := s.kubectl(ctx, east, "get", "pv", volume, "--output=jsonpath={.spec.persistentVolumeReclaimPolicy}")
	if err == nil && policy != "Delete" {
		err = fmt.Errorf("PersistentVolume %s is left with the policy %s", volume, policy)
	}
	return errors.Join(err, s.undisturbed(ctx))
}
