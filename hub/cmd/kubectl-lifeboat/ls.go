package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
)

func newBackupLsCommand(p plugin) *cobra.Command {
	var o browseOptions
	command := &cobra.Command{
		Use: "ls NAME [NAMESPACE/PVC [DIRECTORY]]", Short: "List what a backup or a recovery point holds", RunE: p.run(o.ls),
		Long: "Lists the volumes and objects, or a directory of one volume. For the name of an application alone, it lists the recovery points. " + browseHelp,
		Example: "kubectl lifeboat backup ls shop-1\n" +
			"kubectl lifeboat backup ls shop-1 shop/data invoices/2027\n" +
			"kubectl lifeboat backup ls shop --point latest shop/data",
	}
	o.bind(p, command)
	return command
}

func (o *browseOptions) ls(ctx context.Context, s *session, args []string) error {
	if len(args) > 1 {
		return o.lsDirectory(ctx, s, args[0], args[1], first(args[2:]))
	}
	if o.point == "" && o.backupNamespace == "" && backups.check(ctx, s, args[0]) != nil {
		if application, err := applications.get(ctx, s, args[0]); err == nil {
			return o.lsPoints(s, application)
		}
	}
	spec, err := o.request(ctx, s, args[0], lifeboatv1.DownloadContent{Type: lifeboatv1.ContentContents})
	if err != nil {
		return err
	}
	contents, err := fetchJSON[download.Contents](ctx, s, spec, o.timeout)
	switch {
	case err != nil:
		return err
	case o.output.structured():
		return o.output.print(s.out, contents)
	case spec.Point != "":
		s.say("Point %s, captured at %s.", contents.ID, contents.Captured.Format(time.RFC3339))
	}
	return printer.Table(s.out, "", contentRows(contents))
}

// contentRows name each thing as backup cat takes it.
func contentRows(contents download.Contents) [][]string {
	rows := [][]string{{"TYPE", "NAME", "SIZE", "NOTE"}}
	if dump := contents.Dump; dump != nil {
		rows = append(rows, []string{"dump", dump.Namespace, printer.Size(dump.Size), "backup cat NAME prints it"})
	}
	for _, volume := range contents.Volumes {
		size, note := printer.Size(volume.Size), volume.Inconsistency
		if volume.NoFiles != "" {
			size, note = none, volume.NoFiles
		} else if volume.Block {
			note = joined("; ", "a block device, whose content is the file disk.img", note)
		}
		rows = append(rows, []string{"volume", volume.Namespace + "/" + volume.Name, size, note})
	}
	for _, object := range contents.Objects {
		rows = append(rows, []string{"object", object.String(), "", ""})
	}
	return rows
}

func (o *browseOptions) lsDirectory(ctx context.Context, s *session, name, volume, path string) error {
	content, err := inVolume(lifeboatv1.ContentDirectory, volume, path)
	if err != nil {
		return err
	}
	spec, err := o.request(ctx, s, name, content)
	if err != nil {
		return err
	}
	entries, err := fetchJSON[[]download.Entry](ctx, s, spec, o.timeout)
	switch {
	case err != nil:
		return err
	case o.output.structured():
		return o.output.print(s.out, entries)
	case len(entries) == 0:
		s.say("The directory is empty.")
		return nil
	}
	return printer.Table(s.out, "", entryRows(entries))
}

func entryRows(entries []download.Entry) [][]string {
	rows := [][]string{{"MODE", "OWNER", "BYTES", "MODIFIED", "NAME"}}
	for _, entry := range entries {
		name := entry.Name
		if entry.RawName != nil {
			name = string(entry.RawName)
		}
		if name = printer.ShellWord(name); entry.Target != "" {
			name += " -> " + printer.ShellWord(entry.Target)
		}
		rows = append(rows, []string{entry.Mode, fmt.Sprintf("%d:%d", entry.UID, entry.GID), strconv.FormatInt(entry.Size, 10), entry.Modified.UTC().Format(time.RFC3339), name})
	}
	return rows
}

// lsPoints shows the points that the standby has reported.
func (o *browseOptions) lsPoints(s *session, application *dr.DRPlacementControl) error {
	points := application.Status.RecoveryPoints
	if o.output.structured() {
		return o.output.print(s.out, append([]dr.Point{}, points...))
	}
	if len(points) == 0 {
		s.say("The hub has heard of no recovery point of %s that holds files or objects. --point latest asks the buckets.", application.Name)
		return nil
	}
	sheet := newPage(application)
	description{RecoveryPoints: points}.points(sheet, true)
	return sheet.print(s.out)
}
