package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// story is the application, and what its volumes held along the way.
type story struct {
	*app.App
	// safe is what Lifeboat reported as being on west, and atDeath all that east had written.
	safe, atDeath app.Records
	// onWest is what west held just before the relocation.
	onWest app.Records
}

type step struct {
	title string
	run   func(context.Context) error
}

func (s *story) steps() []step {
	return []step{
		{"Install on east, with no GitOps, a pod that keeps writing numbered records to a " + s.StorageClass + " volume", s.deploy},
		{"Wait until Lifeboat reports those records safe on west", s.protect},
		{"Kill east: its API server, agent, pods and S3 store", s.kill},
		{"Fail over to west", s.failover},
		{"Read the records on west", s.checkFailover},
		{"Start east again", func(ctx context.Context) error { return s.Lab.Start(ctx, lab.East) }},
		{"Wait until east has stopped and removed its old copy, and is resynced", s.rejoin},
		{"Relocate back to east", s.relocate},
		{"Check that nothing written on west is missing", s.checkRelocation},
		{"Wait until the application is protected again", s.settle(dr.PhaseRelocated)},
	}
}

func (s *story) deploy(ctx context.Context) error {
	if err := s.Client(lab.East).Get(ctx, client.ObjectKey{Name: s.StorageClass}, &storagev1.StorageClass{}); err != nil {
		return fmt.Errorf("--storage-class must name one of the lab's classes: %w", err)
	}
	err := s.Deploy(ctx)
	if err == nil {
		s.safe, err = s.AwaitWrites(ctx, lab.East)
	}
	if err == nil {
		say("east holds records %s", s.safe)
	}
	return err
}

func (s *story) protect(ctx context.Context) error {
	if _, err := s.Await(ctx, app.SyncedAfter(time.Now())); err != nil {
		return err
	}
	return s.settle(dr.PhaseDeployed)(ctx)
}

func (s *story) kill(ctx context.Context) error {
	volume, err := s.Volume(ctx, lab.East)
	if err != nil {
		return err
	}
	if err := s.Lab.Kill(lab.East); err != nil {
		return err
	}
	if s.atDeath, err = app.ReadRecords(volume); err == nil {
		say("east died holding records %s", s.atDeath)
	}
	return err
}

func (s *story) failover(ctx context.Context) error {
	return s.move(ctx, `{"spec":{"action":"Failover","failoverCluster":"west"}}`, lab.West)
}

func (s *story) checkFailover(ctx context.Context) error {
	records, err := s.AwaitWrites(ctx, lab.West)
	if err != nil {
		return err
	}
	say("west holds records %s", records)
	arrived := records.From(lab.East)
	if !arrived.Extends(s.safe) || !s.atDeath.Extends(arrived) {
		return fmt.Errorf("west should hold at least %s and at most %s", s.safe, s.atDeath)
	}
	say("all that was reported safe is there; %d written after the last sync died with east", len(s.atDeath)-len(arrived))
	return nil
}

func (s *story) rejoin(ctx context.Context) error {
	err := s.settle(dr.PhaseFailedOver)(ctx)
	if err == nil {
		s.onWest, err = s.Records(ctx, lab.West)
	}
	return err
}

func (s *story) relocate(ctx context.Context) error {
	return s.move(ctx, `{"spec":{"action":"Relocate"}}`, lab.East)
}

// checkRelocation wants the record that west's pod wrote as it stopped. With no gap in the numbers, that proves all before it.
func (s *story) checkRelocation(ctx context.Context) error {
	records, err := s.AwaitWrites(ctx, lab.East)
	if err != nil {
		return err
	}
	say("east holds records %s", records)
	fromWest := records.From(lab.West)
	if !records.Extends(s.onWest) || !fromWest.Newest().Last {
		return fmt.Errorf("east should hold %s, and all that west wrote until it stopped", s.onWest)
	}
	say("all %d records written on west are there, down to the one that its pod wrote as it stopped", len(fromWest))
	return nil
}

func (s *story) move(ctx context.Context, patch, to string) error {
	began := time.Now()
	if err := s.kubectl(ctx, "patch", "drpc", s.Name, "-n", s.HubNamespace, "--type", "merge", "-p", patch); err != nil {
		return err
	}
	if err := s.AwaitDecision(ctx, to); err != nil {
		return err
	}
	say("the placement names %s after %.2f s", to, time.Since(began).Seconds())
	if _, err := s.AwaitPod(ctx, to); err != nil {
		return err
	}
	say("the pod runs on %s after %.2f s", to, time.Since(began).Seconds())
	return nil
}

func (s *story) settle(phase dr.Phase) func(context.Context) error {
	return func(ctx context.Context) error {
		if _, err := s.Await(ctx, app.Settled(phase)); err != nil {
			return err
		}
		return s.kubectl(ctx, "get", "drpc", s.Name, "-n", s.HubNamespace)
	}
}

// kubectl shows a command as a user would type it, runs it on the hub, and shows its output.
func (s *story) kubectl(ctx context.Context, args ...string) error {
	typed := slices.Clone(args)
	for i, arg := range typed {
		if strings.HasPrefix(arg, "{") {
			typed[i] = "'" + arg + "'"
		}
	}
	say("$ kubectl %s", strings.Join(typed, " "))
	out, err := s.Lab.Kubectl(ctx, lab.Hub, args...).CombinedOutput()
	for line := range strings.Lines(string(out)) {
		say("%s", strings.TrimRight(line, "\n"))
	}
	if err != nil {
		return fmt.Errorf("kubectl %s: %w", args[0], err)
	}
	return nil
}
