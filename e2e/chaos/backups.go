package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
	"github.com/lifeboat-dr/lifeboat/e2e/chaos/record"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// archive backs applications up, and restores them beside themselves, whatever else they are doing.
func (c *campaign) archive(ctx context.Context, d dice) {
	for n := 1; c.stormy(ctx); n++ {
		var action history.Action
		var task client.Object
		switch s, backups := pick(d, c.apps), c.completed(history.Backup); {
		case s.ByGitOps() && d.oneIn(8):
			action, task = reachIntoOtherNamespace(s, n)
		case len(backups) > 0 && !d.oneIn(3):
			action, task = restore(d, pick(d, backups), n)
		default:
			action, task = backUp(d, s, s.look(ctx), n)
		}
		if task != nil {
			_ = c.request(ctx, action, func(ctx context.Context) error { return c.Hub.Create(ctx, task) }) // The hub may be down.
		}
		pause(ctx, d.between(2*time.Second, 6*time.Second))
	}
}

func taskMeta(namespace string, a history.Action) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: a.Task, Labels: map[string]string{record.AppLabel: a.App}}
}

func backupOf(namespace string, a history.Action, bucket, included string) client.Object {
	backup := &lifeboatv1.Backup{ObjectMeta: taskMeta(namespace, a), Spec: lifeboatv1.BackupSpec{Cluster: a.Site, Bucket: bucket}}
	backup.Spec.IncludedNamespaces = []string{included}
	return backup
}

func backUp(d dice, s *subject, drpc *dr.DRPlacementControl, n int) (history.Action, client.Object) {
	if drpc == nil {
		return history.Action{}, nil
	}
	a := history.Action{App: s.Name, Verb: history.Backup, Site: liveSite(drpc), Task: fmt.Sprint("backup-", n)}
	return a, backupOf(lab.Namespace, a, pick(d, sites), s.Namespace)
}

// reachIntoOtherNamespace is a tenant's mistake, which the hub must refuse.
func reachIntoOtherNamespace(s *subject, n int) (history.Action, client.Object) {
	a := history.Action{App: s.Name, Verb: history.Trespass, Site: s.Preferred, Task: fmt.Sprint("trespass-", n)}
	return a, backupOf(s.Namespace, a, s.Preferred, "plain-mover")
}

// restore brings back only the volume, in a namespace of the Restore's name.
func restore(d dice, backup history.Action, n int) (history.Action, client.Object) {
	a := history.Action{App: backup.App, Verb: history.Restore, Site: pick(d, sites), Task: fmt.Sprint("restore-", n), Source: backup.Task}
	r := &lifeboatv1.Restore{ObjectMeta: taskMeta(lab.Namespace, a), Spec: lifeboatv1.RestoreSpec{BackupName: backup.Task, Cluster: a.Site}}
	r.Spec.IncludedKinds, r.Spec.NamespaceMapping = []string{"PersistentVolumeClaim"}, map[string]string{backup.App: a.Task}
	return a, r
}

// completed lists the actions of a kind whose task the history shows Completed.
func (c *campaign) completed(verb history.Verb) (actions []history.Action) {
	c.recorder.Note(func(h *history.History) {
		actions = slices.DeleteFunc(slices.Clone(h.Actions), func(a history.Action) bool {
			return a.Verb != verb || !slices.ContainsFunc(h.Tasks, func(t history.Task) bool { return t.Name == a.Task && t.Phase == string(lifeboatv1.PhaseCompleted) })
		})
	})
	return actions
}

func (c *campaign) tasksEnded(ctx context.Context) bool {
	var (
		backups  lifeboatv1.BackupList
		restores lifeboatv1.RestoreList
	)
	return errors.Join(c.Hub.List(ctx, &backups), c.Hub.List(ctx, &restores)) == nil &&
		!slices.ContainsFunc(backups.Items, func(b lifeboatv1.Backup) bool { return !b.Status.Phase.Final() }) &&
		!slices.ContainsFunc(restores.Items, func(r lifeboatv1.Restore) bool { return !r.Status.Phase.Final() })
}

// readCopies notes what each completed restore has brought back.
func (c *campaign) readCopies(ctx context.Context) error {
	for _, a := range c.completed(history.Restore) {
		s := c.apps[slices.IndexFunc(c.apps, func(s *subject) bool { return s.Name == a.App })]
		restored := history.Copy{Task: a.Task}
		dir, err := c.Lab.Volume(ctx, a.Site, a.Task, s.PVC())
		if err == nil {
			records, err := app.ReadRecords(dir)
			restored.HasPVC, restored.Content = true, record.Content(records, err != nil)
		} else if !apierrors.IsNotFound(err) {
			return fmt.Errorf("read the volume of %s: %w", a.Task, err)
		}
		c.recorder.Note(func(h *history.History) { h.Copies = append(h.Copies, restored) })
	}
	return nil
}
