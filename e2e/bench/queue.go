package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

const (
	queueLength = 500
	// writesPerBackup is the target. Rewriting every position at each admission would cost 250.
	writesPerBackup = 25
	queueNamespace  = "lifeboat-system"
	drainTimeout    = 20 * time.Minute
)

// countDrainWrites fills a queue behind one backup that never ends, cancels that, and counts the hub's writes from first to last.
func (b *bench) countDrainWrites(ctx context.Context, f *app.Fleet) error {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	hub, filled := f.Client(lab.Hub), time.Now()
	plug, err := fillQueue(ctx, f)
	if err != nil {
		return err
	}
	if err := awaitBackups(ctx, hub, func(backup *lifeboatv1.Backup) bool {
		return backup.Name == queuedName(int(backup.Status.QueuePosition))
	}); err != nil {
		return fmt.Errorf("wait for exact positions: %w", err)
	}
	began := time.Now()
	if err := hub.Patch(ctx, plug, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"cancel":true}}`))); err != nil {
		return err
	}
	var failure error
	err = awaitBackups(ctx, hub, func(backup *lifeboatv1.Backup) bool {
		if status := backup.Status; status.Phase.Final() && status.Phase != lifeboatv1.PhaseCompleted {
			failure = fmt.Errorf("backup %s ended %s: %s", backup.Name, status.Phase, status.Message)
		}
		return backup.Status.Phase.Final()
	})
	if err := errors.Join(err, failure); err != nil {
		return err
	}
	took := time.Since(began)
	var works workv1.ManifestWorkList
	if err := app.Until(ctx, hub, &works, func() bool { return len(works.Items) == 0 }, client.HasLabels{"lifeboat.io/task-owner-kind"}); err != nil {
		return fmt.Errorf("wait for the works to be recalled: %w", err)
	}
	asked, err := requestsSince(f, filled, lab.Hub)
	if err != nil {
		return err
	}
	fmt.Printf("%d queued backups drained in %.0f s.\n", queueLength, took.Seconds())
	each, err := asked.writesEach(queueLength)
	if err == nil {
		b.record(figure{"writes on the hub for each queued backup", each, writesPerBackup, writes})
	}
	return err
}

func queuedName(position int) string { return fmt.Sprintf("queued-%03d", position) }

// fillQueue returns the backup at the head, which waits for a database that does not exist.
func fillQueue(ctx context.Context, f *app.Fleet) (*lifeboatv1.Backup, error) {
	namespaces := []string{"left", "right"}
	for _, name := range namespaces {
		if err := f.Client(lab.East).Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); err != nil {
			return nil, err
		}
	}
	backupOf := func(name string, namespaces ...string) *lifeboatv1.Backup {
		backup := &lifeboatv1.Backup{ObjectMeta: metav1.ObjectMeta{Namespace: queueNamespace, Name: name}}
		backup.Spec.Cluster, backup.Spec.Bucket = lab.East, lab.West
		backup.Spec.IncludedNamespaces, backup.Spec.IncludedKinds = namespaces, []string{"ServiceAccount"}
		return backup
	}
	plug := backupOf("plug", namespaces...)
	plug.Spec.Database = &lifeboatv1.Database{
		Members: metav1.LabelSelector{MatchLabels: map[string]string{"app": "none"}}, DumpCommand: []string{"true"}, LoadCommand: []string{"true"},
	}
	err := f.Client(lab.Hub).Create(ctx, plug)
	for position := 1; position <= queueLength && err == nil; position++ {
		backup := backupOf(queuedName(position), namespaces[position%len(namespaces)])
		backup.Labels = map[string]string{"queued": "true"}
		err = f.Client(lab.Hub).Create(ctx, backup)
	}
	return plug, err
}

// awaitBackups polls, since listing them all at each event would load the hub more than the queue does.
func awaitBackups(ctx context.Context, hub client.Client, holds func(*lifeboatv1.Backup) bool) error {
	return wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(ctx context.Context) (bool, error) {
		var backups lifeboatv1.BackupList
		err := hub.List(ctx, &backups, client.HasLabels{"queued"})
		return len(backups.Items) == queueLength && !slices.ContainsFunc(backups.Items, func(backup lifeboatv1.Backup) bool { return !holds(&backup) }), err
	})
}
