package backups

import (
	"strings"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

const (
	completed = lifeboatv1.PhaseCompleted
	partial   = lifeboatv1.PhasePartiallyFailed
	failed    = lifeboatv1.PhaseFailed
	invalid   = lifeboatv1.PhaseFailedValidation
)

type backupChange func(*lifeboatv1.Backup)

// byAdmin moves a backup to an admin namespace, where it names its namespaces.
func byAdmin(b *lifeboatv1.Backup) {
	b.Spec.IncludedNamespaces = append(b.Spec.IncludedNamespaces, b.Namespace)
	b.Namespace, b.Name = lab.Namespace, b.Namespace+"-"+b.Name
}

func hooked(hooks ...lifeboatv1.Hook) backupChange {
	return func(b *lifeboatv1.Backup) { b.Spec.Hooks = hooks }
}

func cleaning(policy lifeboatv1.CleanPolicy) backupChange {
	return func(b *lifeboatv1.Backup) { b.Spec.CleanPolicy = policy }
}

// startBackup asks, as the namespace's tenant, for a backup of it on east.
func (s *scene) startBackup(name string, changes ...backupChange) *lifeboatv1.Backup {
	s.t.Helper()
	b := &lifeboatv1.Backup{ObjectMeta: s.meta(name), Spec: lifeboatv1.BackupSpec{Cluster: east, Bucket: s.bucket}}
	for _, change := range changes {
		change(b)
	}
	s.create(hub, b)
	return b
}

// backUp also waits until it has completed.
func (s *scene) backUp(name string, changes ...backupChange) *lifeboatv1.Backup {
	s.t.Helper()
	return s.backupEnds(s.startBackup(name, changes...), completed)
}

// awaitBackup brings b up to date until its status is as wanted.
func (s *scene) awaitBackup(b *lifeboatv1.Backup, what string, wanted func(lifeboatv1.BackupStatus) bool) {
	s.t.Helper()
	var list lifeboatv1.BackupList
	s.until(what+" of "+b.Name, hub, &list, func() bool { return len(list.Items) == 1 && wanted(list.Items[0].Status) }, app.Named(b.Namespace, b.Name))
	*b = list.Items[0]
}

func (s *scene) backupEnds(b *lifeboatv1.Backup, phases ...lifeboatv1.Phase) *lifeboatv1.Backup {
	s.t.Helper()
	s.awaitBackup(b, "the end", func(status lifeboatv1.BackupStatus) bool { return status.Phase.Final() })
	s.Expect(b.Status.Phase).To(BeElementOf(phases), "%s:\n%s", b.Name, show(b.Status))
	return b
}

func (s *scene) backups(options ...client.ListOption) []lifeboatv1.Backup {
	s.t.Helper()
	var list lifeboatv1.BackupList
	s.must(s.Hub.List(s.ctx, &list, options...))
	return list.Items
}

// schedule backs the namespace up every second, until the test ends. The ttl may be nil.
func (s *scene) schedule(ttl *lifeboatv1.Duration, hooks ...lifeboatv1.Hook) *lifeboatv1.BackupSchedule {
	s.t.Helper()
	schedule := &lifeboatv1.BackupSchedule{ObjectMeta: s.meta("often"), Spec: lifeboatv1.BackupScheduleSpec{
		Schedule: "@every 1s", TTL: ttl,
		Template: lifeboatv1.BackupSpec{Cluster: east, Bucket: s.bucket, Contents: lifeboatv1.Contents{Hooks: hooks}},
	}}
	s.create(hub, schedule)
	s.t.Cleanup(func() { s.must(client.IgnoreNotFound(s.Hub.Delete(s.ctx, schedule))) })
	return schedule
}

func (s *scene) startRestore(b *lifeboatv1.Backup, cluster string, options lifeboatv1.RestoreOptions) *lifeboatv1.Restore {
	s.t.Helper()
	r := &lifeboatv1.Restore{Spec: lifeboatv1.RestoreSpec{BackupName: b.Name, Cluster: cluster, RestoreOptions: options}}
	r.Namespace, r.GenerateName = b.Namespace, b.Name+"-"
	s.create(hub, r)
	return r
}

func (s *scene) restoreEnds(r *lifeboatv1.Restore, phases ...lifeboatv1.Phase) lifeboatv1.RestoreStatus {
	s.t.Helper()
	var list lifeboatv1.RestoreList
	s.until("the end of "+r.Name, hub, &list, func() bool { return len(list.Items) == 1 && list.Items[0].Status.Phase.Final() }, app.Named(r.Namespace, r.Name))
	status := list.Items[0].Status
	s.Expect(status.Phase).To(BeElementOf(phases), "%s:\n%s", r.Name, show(status))
	return status
}

// tryRestore restores all of a backup, and expects one of the phases.
func (s *scene) tryRestore(b *lifeboatv1.Backup, cluster string, phases ...lifeboatv1.Phase) lifeboatv1.RestoreStatus {
	s.t.Helper()
	return s.restoreEnds(s.startRestore(b, cluster, lifeboatv1.RestoreOptions{}), phases...)
}

func (s *scene) restore(b *lifeboatv1.Backup, cluster string) lifeboatv1.RestoreStatus {
	s.t.Helper()
	return s.tryRestore(b, cluster, completed)
}

// complaints is all that a restore says went wrong.
func complaints(status lifeboatv1.RestoreStatus) string {
	lines := append([]string{status.Message}, status.Warnings...)
	if status.Result != nil {
		for _, item := range status.Result.Items {
			lines = append(lines, item.Name+": "+item.Reason)
		}
	}
	return strings.Join(lines, "\n")
}
