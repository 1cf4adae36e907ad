package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3proxy"
)

const (
	runningBackups = 50
	backupBucket   = "backups"
	backupSize     = 32 << 20
	// uploadSpeed, in bytes a second, makes each backup outlast the failover. At a lower
	// one a socket's buffer would take so long to drain that the store counts as stalled.
	uploadSpeed = 256 << 10
	// slowedSize picks the packs of a volume's data.
	slowedSize = 1 << 20
)

const plainVolume = `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s}
spec: {accessModes: [ReadWriteOnce], storageClassName: standard, resources: {requests: {storage: 1Gi}}}
`

func (b *bench) timeBesideBackups() error {
	return b.timeBeside("50 backups", &busyBackups{}, fmt.Sprint("--concurrent-backups=", runningBackups))
}

// busyBackups all run on the failover's target, each of a volume, to a store that is slow.
type busyBackups struct {
	*app.Fleet
	store *s3proxy.Proxy
}

func backedUp(i int) string { return fmt.Sprintf("backed-up-%02d", i) }

func (d *busyBackups) prepare(ctx context.Context, f *app.Fleet) error {
	d.Fleet = f
	err := d.attachBucket(ctx)
	for i := 0; i < runningBackups && err == nil; i++ {
		err = stock(ctx, f.New(backedUp(i)))
	}
	return err
}

func (d *busyBackups) attachBucket(ctx context.Context) (err error) {
	server := d.Lab.Store(lab.West)
	if d.store, err = s3proxy.Start(server); err != nil {
		return err
	}
	if err := server.CreateBucket(ctx, backupBucket); err != nil {
		return err
	}
	bucket := &lifeboatv1.BackupBucket{ObjectMeta: metav1.ObjectMeta{Name: backupBucket}}
	bucket.Spec.Location = lifeboatv1.Location{Bucket: backupBucket, Endpoint: d.store.Endpoint()}
	bucket.Spec.SecretRef = lifeboatv1.SecretReference{Namespace: lab.Namespace, Name: lab.West + "-s3"}
	if err := d.Hub.Create(ctx, bucket); err != nil {
		return err
	}
	return awaitBucket(ctx, d.Fleet, backupBucket, metav1.ConditionTrue)
}

func awaitBucket(ctx context.Context, f *app.Fleet, name string, ready metav1.ConditionStatus) error {
	var buckets lifeboatv1.BackupBucketList
	return app.Until(ctx, f.Hub, &buckets, func() bool {
		return len(buckets.Items) == 1 && meta.IsStatusConditionPresentAndEqual(buckets.Items[0].Status.Conditions, lifeboatv1.ConditionReady, ready)
	}, app.Named("", name))
}

// stock gives an application a volume of noise on west.
func stock(ctx context.Context, a *app.App) error {
	if err := a.Install(ctx, lab.West, fmt.Sprintf(plainVolume, a.PVC())); err != nil {
		return err
	}
	var claims corev1.PersistentVolumeClaimList
	if err := app.Until(ctx, a.Client(lab.West), &claims, func() bool {
		return len(claims.Items) == 1 && claims.Items[0].Status.Phase == corev1.ClaimBound
	}, client.InNamespace(a.Namespace)); err != nil {
		return err
	}
	dir, err := a.Volume(ctx, lab.West)
	if err != nil {
		return err
	}
	noise, err := io.ReadAll(io.LimitReader(rand.Reader, backupSize))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, bulkFile), noise, 0o644)
}

// begin returns once all are in progress, and the first is uploading.
func (d *busyBackups) begin(ctx context.Context) error {
	uploading := d.store.Set(s3proxy.Slow(uploadSpeed).Only(func(r *http.Request) bool { return r.ContentLength > slowedSize }))
	for i := range runningBackups {
		backup := &lifeboatv1.Backup{ObjectMeta: metav1.ObjectMeta{Namespace: lab.Namespace, Name: backedUp(i)}}
		backup.Spec.Cluster, backup.Spec.Bucket, backup.Spec.IncludedNamespaces = lab.West, backupBucket, []string{backedUp(i)}
		if err := d.Hub.Create(ctx, backup); err != nil {
			return err
		}
	}
	var backups lifeboatv1.BackupList
	if err := app.Until(ctx, d.Hub, &backups, func() bool { return !slices.ContainsFunc(backups.Items, notRunning) }); err != nil {
		return fmt.Errorf("wait for all backups to run: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, app.Patience)
	defer cancel()
	select {
	case <-uploading:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for a backup to upload: %w", ctx.Err())
	}
}

func notRunning(backup lifeboatv1.Backup) bool {
	return backup.Status.Phase != lifeboatv1.PhaseInProgress
}

func (d *busyBackups) verify(ctx context.Context) error {
	var backups lifeboatv1.BackupList
	if err := d.Hub.List(ctx, &backups); err != nil {
		return err
	}
	if at := slices.IndexFunc(backups.Items, notRunning); at >= 0 {
		backup := backups.Items[at]
		return fmt.Errorf("backup %s did not outlast the failover, and is %s: %s", backup.Name, backup.Status.Phase, backup.Status.Message)
	}
	return nil
}

func (d *busyBackups) close() error {
	if d.store != nil {
		d.store.Close()
	}
	return nil
}
