package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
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
		Example: "kubectl lifeboat restore create --backup shop-1 --to west --map-namespace shop=shop-copy\n" +
			"kubectl lifeboat restore create --backup shop-1 --objects deployment/web,configmap/settings\n" +
			"kubectl lifeboat restore create --backup shop-1 --objects pvc/data --replace-data",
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
	flags.BoolVar(&o.update, "update", false, "Update the objects that exist, or load a dump over its database. It never touches the data of a PVC")
	flags.StringSliceVar(&o.spec.IncludedObjects, "objects", nil, "Restore only these objects, as `KIND/NAME,...`. A PVC brings its data")
	flags.BoolVar(&o.spec.ReplaceData, "replace-data", false,
		"Give the PVCs that exist the backup's data. Their workloads are stopped meanwhile, and their present data is first saved as a backup")
	flags.BoolVar(&o.spec.DryRun, "dry-run", false, "Change nothing on the cluster, and list what would happen")
	o.filter.bind(command)
	o.bind(command, 0)
	return command
}

func (o *restoreOptions) run(ctx context.Context, s *session, args []string) (err error) {
	if o.spec.BackupName == "" && o.spec.BackupNamespace == "" {
		return fail(exitUsage, "name the backup to restore with --backup")
	}
	for _, entry := range o.spec.IncludedObjects {
		if _, err := pattern.ParseObject(entry); err != nil {
			return fail(exitUsage, "--objects: %w", err)
		}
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
	// An older hub would drop the fields that it doesn't know, and restore everything.
	if err := s.create(ctx, restore, client.FieldValidation(metav1.FieldValidationStrict)); apierrors.IsBadRequest(err) && restore.Spec.Format() > 1 {
		return fail(exitRefused, "the hub is too old for --objects and --replace-data: upgrade it and its CRDs (%w)", err)
	} else if err != nil {
		return err
	}
	return restores.follow(ctx, s, o.waiting, restore, "", func(restore *lifeboatv1.Restore) observation {
		seen := observeRun("restore "+restore.Name, &restore.Status.Run, tally(restore))
		for _, row := range restoredRows(restore) {
			seen.notes = append(seen.notes, joined(": ", strings.Join(row[:3], " "), row[3]))
		}
		if undo := undoCommand(restore); undo != "" {
			seen.notes = append(seen.notes, fmt.Sprintf("the data of PVC %s was replaced. To undo that, run: %s", replacedPVCs(restore), undo))
		}
		return seen
	})
}

func replacedPVCs(restore *lifeboatv1.Restore) string {
	var names []string
	for _, claim := range restore.Status.ReplacedPVCs {
		names = append(names, claim.String())
	}
	return strings.Join(names, ", ")
}

// undoCommand is empty unless the restore has replaced data.
func undoCommand(restore *lifeboatv1.Restore) string {
	if len(restore.Status.ReplacedPVCs) == 0 {
		return ""
	}
	return fmt.Sprintf("kubectl lifeboat -n %s restore create --backup %s --replace-data", restore.Namespace, restore.Status.UndoBackup)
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
	sheet.fact("Requested by", restore.Status.RequestedBy.String())
	sheet.run(&restore.Status.Run)
	sheet.fact("Objects", tally(restore))
	sheet.fact("Replaced", replacedPVCs(restore))
	sheet.fact("To undo", undoCommand(restore))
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
