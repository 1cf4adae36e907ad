package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"sigs.k8s.io/yaml"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/app"
)

// The application's namespace, and that of its restored copy.
const original, restored = "wiki", "wiki-copy"

// wiki is the application in one place.
type wiki struct {
	*lab
	on        cluster
	namespace string
}

// ask runs one of the writer's verbs in the application's pod.
func (w wiki) ask(ctx context.Context, verb string) (answer string, _ error) {
	err := eventually(ctx, func(ctx context.Context) (err error) {
		answer, err = w.kubectl(ctx, w.on, "exec", "--namespace", w.namespace, "deployment/wiki", "--", "writer", verb)
		return err
	})
	return answer, err
}

func (w wiki) records(ctx context.Context) (app.Records, error) {
	text, err := w.ask(ctx, "records")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(w.path("records"), []byte(text), 0o600); err != nil {
		return nil, err
	}
	return app.ReadRecords(w.path())
}

// awaitWrites returns all the records, once the application has added one here.
func (w wiki) awaitWrites(ctx context.Context) (app.Records, error) {
	before, err := w.records(ctx)
	if err != nil {
		return nil, err
	}
	var records app.Records
	err = eventually(ctx, func(context.Context) (err error) {
		if records, err = w.records(ctx); err == nil && (len(records) == len(before) || records.Newest().Cluster != w.on.node()) {
			err = fmt.Errorf("%s on %s adds nothing to %s", w.namespace, w.on, records)
		}
		return err
	})
	return records, err
}

func (l *lab) readHub(ctx context.Context, name string, into any) error {
	text, err := l.kubectl(ctx, hub, "get", name, "--namespace", system, "--output=json")
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), into)
}

func (l *lab) editDRPC(ctx context.Context, spec string) error {
	_, err := l.kubectl(ctx, hub, "patch", "drpc/wiki", "--namespace", system, "--type=merge", "--patch", `{"spec":`+spec+`}`)
	return err
}

func (l *lab) awaitDRPC(ctx context.Context, goals ...app.Goal) error {
	goal := app.All(goals...)
	return eventually(ctx, func(ctx context.Context) error {
		var drpc dr.DRPlacementControl
		if err := l.readHub(ctx, "drpc/wiki", &drpc); err != nil || drpc.Status.ObservedGeneration == drpc.Generation && goal.Holds(&drpc.Status) {
			return err
		}
		status, _ := yaml.Marshal(drpc.Status)
		return fmt.Errorf("waiting for %s, with the status\n%s", goal.Name, status)
	})
}

// awaitSync waits until all that has been written is safe on the peer.
func (l *lab) awaitSync(ctx context.Context, phase dr.Phase) error {
	return l.awaitDRPC(ctx, app.Settled(phase), app.SyncedAfter(time.Now()))
}

// complete creates the Backup or the Restore, and requires that it ends well.
func (l *lab) complete(ctx context.Context, kind string) error {
	if err := l.apply(ctx, hub, manifest(kind)); err != nil {
		return err
	}
	var run struct{ Status lifeboatv1.Run }
	err := eventually(ctx, func(ctx context.Context) error {
		if err := l.readHub(ctx, kind+".lifeboat.io/wiki", &run); err != nil || run.Status.Phase.Final() {
			return err
		}
		return fmt.Errorf("the %s is %s: %s", kind, run.Status.Phase, run.Status.Message)
	})
	if err == nil && run.Status.Phase != lifeboatv1.PhaseCompleted {
		err = fmt.Errorf("the %s ended %s: %s", kind, run.Status.Phase, run.Status.Message)
	}
	return err
}
