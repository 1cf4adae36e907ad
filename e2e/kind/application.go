package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"sigs.k8s.io/yaml"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

// application is the writer, in a namespace of its name.
type application struct {
	Name string
	// Root means that its image runs as root, and its pod says nothing of that.
	Root bool
	// Quota means that a ResourceQuota leaves no room beside it.
	Quota bool
}

var applications = []application{{Name: "wiki"}, {Name: "forum", Root: true}, {Name: "shop", Root: true, Quota: true}}

// restored is the namespace of its restored copy.
func (a application) restored() string { return a.Name + "-copy" }

// user is the user and group that it runs as.
func (a application) user() string {
	if a.Root {
		return "0:0"
	}
	return "4242:4343"
}

// instance is an application in one place.
type instance struct {
	*lab
	on        cluster
	namespace string
}

// ask runs one of the writer's verbs in the application's pod.
func (w instance) ask(ctx context.Context, verb string) (answer string, _ error) {
	err := eventually(ctx, func(ctx context.Context) (err error) {
		answer, err = w.kubectl(ctx, w.on, "exec", "--namespace", w.namespace, "deployment/writer", "--", "writer", verb)
		return err
	})
	return answer, err
}

func (w instance) records(ctx context.Context) (app.Records, error) {
	text, err := w.ask(ctx, "records")
	if err != nil {
		return nil, err
	}
	dir := w.path(w.namespace)
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "records"), []byte(text), 0o600)); err != nil {
		return nil, err
	}
	return app.ReadRecords(dir)
}

// awaitWrites returns all the records, once the application has added one here.
func (w instance) awaitWrites(ctx context.Context) (app.Records, error) {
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

func (s *story) editDRPC(ctx context.Context, spec string) error {
	_, err := s.kubectl(ctx, hub, "patch", "drpc/"+s.Name, "--namespace", system, "--type=merge", "--patch", `{"spec":`+spec+`}`)
	return err
}

func (s *story) awaitDRPC(ctx context.Context, goals ...app.Goal) error {
	goal := app.All(goals...)
	return eventually(ctx, func(ctx context.Context) error {
		var drpc dr.DRPlacementControl
		if err := s.readHub(ctx, "drpc/"+s.Name, &drpc); err != nil || drpc.Status.ObservedGeneration == drpc.Generation && goal.Holds(&drpc.Status) {
			return err
		}
		status, _ := yaml.Marshal(drpc.Status)
		return fmt.Errorf("waiting for %s, with the status\n%s", goal.Name, status)
	})
}

// awaitSync waits until all that has been written is safe on the peer.
func (s *story) awaitSync(ctx context.Context, phase dr.Phase) error {
	return s.awaitDRPC(ctx, app.Settled(phase), app.SyncedAfter(time.Now()))
}

// complete creates the Backup or the Restore of an application or a cluster, and requires that it ends well.
func (l *lab) complete(ctx context.Context, kind, template, subject string) error {
	name := subject + "-" + l.runID
	if err := l.apply(ctx, hub, manifest(template, map[string]string{"Name": name, "Subject": subject})); err != nil {
		return err
	}
	var run struct{ Status lifeboatv1.Run }
	err := eventually(ctx, func(ctx context.Context) error {
		if err := l.readHub(ctx, kind+".lifeboat.io/"+name, &run); err != nil || run.Status.Phase.Final() {
			return err
		}
		return fmt.Errorf("the %s is %s: %s", kind, run.Status.Phase, run.Status.Message)
	})
	if err == nil && run.Status.Phase != lifeboatv1.PhaseCompleted {
		err = fmt.Errorf("the %s ended %s: %s", kind, run.Status.Phase, run.Status.Message)
	}
	return err
}
