package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func newBackupCommand(p plugin) *cobra.Command {
	return group("backup", "Take backups, and look after them",
		newBackupCreateCommand(p), backups.getCommand(p, backupCells), backups.describeCommand(p, describeBackup),
		backups.cancelCommand(p, "Stop a backup", func(b *lifeboatv1.Backup) (*bool, *lifeboatv1.Run) { return &b.Spec.Cancel, &b.Status.Run }),
		newBackupDeleteCommand(p), newBackupDownloadCommand(p), newBackupLsCommand(p), newBackupCatCommand(p), newBackupLogsCommand(p))
}

// backupFlags make the spec of a backup, or a schedule's template.
type backupFlags struct {
	filterFlags
	spec        lifeboatv1.BackupSpec
	application string
}

func (f *backupFlags) bind(p plugin, command *cobra.Command) {
	applications.bind(p, command, &f.application, "application", "Back up this application's namespaces, wherever it runs")
	clusters.bind(p, command, &f.spec.Cluster, "from", "Back up this cluster")
	buckets.bind(p, command, &f.spec.Bucket, "bucket", "The BackupBucket (default: the only one)")
	command.Flags().Var(durationFlag{&f.spec.TTL}, "ttl", "Delete the backup and its data this long after its end (default: never)")
	command.Flags().StringSliceVar((*[]string)(&f.spec.CopyTo), "copy-to", nil, "Further BackupBuckets, which each get a copy")
	bindAccept(command, &f.spec.Accept)
	f.filterFlags.bind(command)
	command.PreRunE = refuseEmptyFlags
}

func (f *backupFlags) resolve(ctx context.Context, s *session) (spec lifeboatv1.BackupSpec, err error) {
	spec = f.spec
	if spec.Filter = f.value(); (f.application == "") == (spec.Cluster == "") {
		return spec, fail(exitUsage, "say what to back up, with either --application or --from")
	}
	if f.application != "" {
		drpc, err := applications.get(ctx, s, f.application)
		if err != nil {
			return spec, err
		}
		spec.DRPCRef = &lifeboatv1.LocalReference{Name: drpc.Name}
		if len(spec.IncludedNamespaces) == 0 {
			spec.IncludedNamespaces = drpc.Spec.ProtectedNamespaces
		}
		if len(spec.IncludedNamespaces) == 0 {
			spec.IncludedNamespaces = []string{drpc.GroupNamespace()}
		}
	}
	if err := clusters.check(ctx, s, spec.Cluster); err != nil {
		return spec, err
	}
	if spec.Bucket, err = buckets.choose(ctx, s, spec.Bucket, "bucket", isReadOnly); err != nil {
		return spec, err
	}
	return spec, checkCopyTo(ctx, s, spec)
}

func newBackupCreateCommand(p plugin) *cobra.Command {
	var w waiting
	var f backupFlags
	command := &cobra.Command{
		Use: "create [NAME] (--application APPLICATION | --from CLUSTER)", Short: "Back up objects and volumes", Args: atMostOne,
		Long:    "For hooks, or the dump of a database, apply a Backup instead.",
		Example: "kubectl lifeboat backup create shop-1 --from east --namespaces 'shop,shop-*' --bucket west --ttl 35d",
		RunE: p.run(func(ctx context.Context, s *session, args []string) (err error) {
			backup := &lifeboatv1.Backup{ObjectMeta: named(first(args), cmp.Or(f.application, f.spec.Cluster))}
			if backup.Spec, err = f.resolve(ctx, s); err != nil {
				return err
			}
			if err := s.create(ctx, backup); err != nil {
				return err
			}
			return backups.follow(ctx, s, w, backup, "", observeBackup)
		}),
	}
	f.bind(p, command)
	w.bind(command, 0)
	return command
}

func observeBackup(backup *lifeboatv1.Backup) observation {
	status := &backup.Status
	if status.Phase == lifeboatv1.PhaseQueued {
		return observation{step: joined(": ", "Queued", queuePlace(status), cmp.Or(status.WaitingFor, status.Message))}
	}
	return withCopies(backup, observeRun("backup "+backup.Name, &status.Run, contents(status.Progress)))
}

func queuePlace(status *lifeboatv1.BackupStatus) string {
	if status.QueuePosition == 0 {
		return ""
	}
	return fmt.Sprintf("position %d", status.QueuePosition)
}

func keptBy(backup *lifeboatv1.Backup) string {
	tiers := make([]string, len(backup.Status.KeptBy))
	for i, tier := range backup.Status.KeptBy {
		tiers[i] = string(tier)
	}
	return joined(",", tiers...)
}

func damaged(backup *lifeboatv1.Backup) string {
	if backup.Damaged() {
		return "Damaged"
	}
	return ""
}

func backupCells(backup *lifeboatv1.Backup) []cell {
	status, taken := &backup.Status, &backup.CreationTimestamp
	if backup.Spec.Imported != nil {
		taken = cmp.Or(status.StartTime, taken) // It is older than its object.
	}
	return []cell{
		column("CLUSTER", status.Cluster), column("BUCKET", backup.Spec.Bucket), column("PHASE", joined(", ", string(status.Phase), queuePlace(status), damaged(backup), uncopied(backup))),
		column("AGE", age(taken)), column("EXPIRES", stamp(status.ExpirationTime)), column("KEPT BY", keptBy(backup)),
		wideColumn("NAMESPACES", joined(",", status.Namespaces...)), wideColumn("MESSAGE", cmp.Or(status.WaitingFor, status.Message)),
	}
}

func describeBackup(sheet *page, backup *lifeboatv1.Backup) {
	status := &backup.Status
	sheet.fact("Cluster", status.Cluster)
	sheet.fact("Bucket", backup.Spec.Bucket)
	sheet.fact("Namespaces", joined(", ", status.Namespaces...))
	sheet.fact("Schedule", backup.Labels[lifeboatv1.LabelSchedule])
	sheet.fact("Requested by", status.RequestedBy.String())
	sheet.run(&status.Run)
	sheet.fact("Verification", joined(": ", damaged(backup), conditions.Of(status.Conditions, lifeboatv1.ConditionVerified).Message))
	sheet.fact("Queue", joined(": ", queuePlace(status), status.WaitingFor))
	describeCopies(sheet, backup)
	sheet.fact("Kept by", keptBy(backup))
	sheet.fact("Locked until", stamp(status.LockedUntil))
	sheet.fact("Expires", stamp(status.ExpirationTime))
	sheet.fact("Clean policy", string(backup.Spec.CleanPolicy))
	sheet.fact("Cleaning", conditions.Of(status.Conditions, lifeboatv1.ConditionCleaned).Message)
}

type backupDeleteOptions struct {
	waiting
	withData, keepData, yes bool
}

func newBackupDeleteCommand(p plugin) *cobra.Command {
	var o backupDeleteOptions
	command := backups.verb(p, "delete NAME", "Delete a backup, with or without its data", o.run)
	command.Long = "Without a flag, its cleanPolicy says what becomes of the data. It asks before any data goes."
	command.Flags().BoolVar(&o.withData, "with-data", false, "Delete its data from the bucket too")
	command.Flags().BoolVar(&o.keepData, "keep-data", false, "Leave its data in the bucket")
	bindYes(command, &o.yes)
	o.bind(command, actionTimeout)
	return command
}

func (o *backupDeleteOptions) run(ctx context.Context, s *session, backup *lifeboatv1.Backup) error {
	policy := backup.Spec.CleanPolicy
	switch {
	case o.withData && o.keepData:
		return fail(exitUsage, "give only one of --with-data and --keep-data")
	case o.withData:
		policy = lifeboatv1.CleanDelete
	case o.keepData:
		policy = lifeboatv1.CleanRetain
	}
	result := fmt.Sprintf("backup %s is deleted, and its data stays in bucket %s", backup.Name, backup.Spec.Bucket)
	if policy.Deletes(backup.Status.Phase) {
		result = fmt.Sprintf("backup %s is deleted, with the data that no other Backup refers to", backup.Name)
		if err := s.confirm(ctx, o.yes, fmt.Sprintf("Delete the data of backup %s from bucket %s for good?", backup.Name, backup.Spec.Bucket)); err != nil {
			return err
		}
	}
	// With its UID in the patch, a successor of the same name is left alone.
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"cleanPolicy":%q}}`, backup.UID, cmp.Or(policy, lifeboatv1.CleanRetain))
	if err := s.hub.Patch(ctx, backup, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	if err := s.remove(ctx, backup); client.IgnoreNotFound(err) != nil {
		return err
	}
	return backups.follow(ctx, s, o.waiting, backup, result, func(backup *lifeboatv1.Backup) observation {
		cleaned := conditions.Of(backup.Status.Conditions, lifeboatv1.ConditionCleaned)
		if cleaned.Reason == lifeboatv1.ReasonLocked && policy.Deletes(backup.Status.Phase) {
			return observation{err: fail(exitRefused, "backup %s is locked, and stays until %s: it is deleted then, unless you run this again with --keep-data",
				backup.Name, backup.Status.LockedUntil.UTC().Format(time.RFC3339))}
		}
		return observation{step: cmp.Or(cleaned.Message, unseen)}
	})
}
