package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

func newRestoreCommand(p plugin) *cobra.Command {
	return group("restore", "Bring backups back",
		newRestoreCreateCommand(p), restores.getCommand(p, restoreCells), restores.describeCommand(p, describeRestore),
		restores.cancelCommand(p, "Stop a restore. What it has created stays",
			func(r *lifeboatv1.Restore) (*bool, *lifeboatv1.Run) { return &r.Spec.Cancel, &r.Status.Run }),
		restores.deleteCommand(p, "Delete a restore, which stops it. What it has created stays"), newRestoreDownloadCommand(p), newRestoreLogsCommand(p))
}

type restoreOptions struct {
	waiting
	filter filterFlags
	spec   lifeboatv1.RestoreSpec
	update bool
	// patches names a file.
	patches string
}

func newRestoreCreateCommand(p plugin) *cobra.Command {
	var o restoreOptions
	command := &cobra.Command{
		Use: "create [NAME] --backup BACKUP", Short: "Restore a backup, on any cluster", Args: atMostOne, PreRunE: refuseEmptyFlags, RunE: p.run(o.run),
		Example: "kubectl lifeboat restore create --backup shop-1 --to west --map-namespace shop=shop-copy",
	}
	flags := command.Flags()
	backups.bind(p, command, &o.spec.BackupName, "backup", "The backup to restore")
	flags.StringVar(&o.spec.BackupNamespace, "backup-namespace", "",
		"The hub `NAMESPACE` of the backup. A tenant gets its own part of an admin namespace's, or without --backup a list of those that hold it")
	clusters.bind(p, command, &o.spec.Cluster, "to", "The cluster to restore to (default: the backup's)")
	flags.StringToStringVar(&o.spec.NamespaceMapping, "map-namespace", nil, "New names for namespaces, as `OLD=NEW,...`")
	flags.StringToStringVar(&o.spec.StorageClassMapping, "map-storage-class", nil, "New names for storage classes, as `OLD=NEW,...`")
	flags.StringToStringVar(&o.spec.Registries, "map-registry", nil, "New registries for images, as `OLD=NEW,...`")
	flags.StringVar(&o.patches, "patches", "", "A YAML `FILE` with a list of patches, as in a kustomization")
	flags.BoolVar(&o.update, "update", false, "Update the objects that exist, or load a dump over its database. The data of a PVC is never overwritten")
	flags.BoolVar(&o.spec.DryRun, "dry-run", false, "Change nothing on the cluster, and list what would happen")
	o.filter.bind(command)
	o.bind(command, 0)
	return command
}

func (o *restoreOptions) run(ctx context.Context, s *session, args []string) (err error) {
	if o.spec.BackupName == "" && o.spec.BackupNamespace == "" {
		return fail(exitUsage, "name the backup to restore with --backup")
	}
	if o.patches != "" {
		if o.spec.Patches, err = readPatches(o.patches); err != nil {
			return err
		}
	}
	// The hub looks for a backup elsewhere, since a tenant may not.
	if o.spec.BackupNamespace == "" {
		err = backups.check(ctx, s, o.spec.BackupName)
	}
	if err := cmp.Or(err, clusters.check(ctx, s, o.spec.Cluster)); err != nil {
		return err
	}
	restore := &lifeboatv1.Restore{ObjectMeta: named(first(args), cmp.Or(o.spec.BackupName, "restore")), Spec: o.spec}
	if restore.Spec.Filter = o.filter.value(); o.update {
		restore.Spec.ExistingResourcePolicy = lifeboatv1.ExistingUpdate
	}
	if err := s.create(ctx, restore); err != nil {
		return err
	}
	return restores.follow(ctx, s, o.waiting, restore, "", func(restore *lifeboatv1.Restore) observation {
		seen := observeRun("restore "+restore.Name, &restore.Status.Run, tally(restore))
		for _, row := range restoredRows(restore) {
			seen.notes = append(seen.notes, joined(": ", strings.Join(row[:3], " "), row[3]))
		}
		return seen
	})
}

func tally(restore *lifeboatv1.Restore) string {
	result := restore.Status.Result
	if result == nil {
		return ""
	}
	text := fmt.Sprintf("%d created, %d updated, %d skipped, %d failed", result.Created, result.Updated, result.Skipped, result.Failed)
	if restore.Spec.DryRun {
		text += " in a dry run"
	}
	return text
}

func restoredRows(restore *lifeboatv1.Restore) (rows [][]string) {
	for _, item := range cmp.Or(restore.Status.Result, &lifeboatv1.RestoreResult{}).Items {
		rows = append(rows, []string{string(item.Verdict), item.Kind, joined("/", item.Namespace, item.Name), item.Reason})
	}
	return rows
}

func restoreCells(restore *lifeboatv1.Restore) []cell {
	return []cell{
		column("BACKUP", joined("/", restore.Spec.BackupNamespace, restore.Spec.BackupName)), column("CLUSTER", restore.Status.Cluster), column("PHASE", string(restore.Status.Phase)),
		column("AGE", age(&restore.CreationTimestamp)), column("OBJECTS", tally(restore)), wideColumn("MESSAGE", restore.Status.Message),
	}
}

func describeRestore(sheet *page, restore *lifeboatv1.Restore) {
	sheet.fact("Backup", joined("/", restore.Spec.BackupNamespace, restore.Spec.BackupName))
	sheet.fact("Cluster", restore.Status.Cluster)
	sheet.run(&restore.Status.Run)
	sheet.fact("Objects", tally(restore))
	if result := restore.Status.Result; result != nil && result.Unlisted > 0 {
		sheet.fact("Not listed", strconv.FormatInt(result.Unlisted, 10))
	}
	sheet.table("Objects", restoredRows(restore), "VERDICT", "KIND", "NAME", "REASON")
}

func newRestoreDownloadCommand(p plugin) *cobra.Command {
	var file string
	command := restores.verb(p, "download NAME", "Save a restore's report: its outcome, warnings and failed objects",
		func(_ context.Context, s *session, restore *lifeboatv1.Restore) error {
			if !restore.Status.Phase.Final() {
				return fail(exitRefused, "restore %s has not ended: see kubectl lifeboat restore describe", restore.Name)
			}
			return s.save(cmp.Or(file, restore.Name+"-report.json"), func(out io.Writer) error { return printer.JSON(out, restore.Status) })
		})
	command.Flags().StringVarP(&file, "file", "f", "", "The file to create, or - for standard output (default: NAME-report.json)")
	return command
}
