package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

// logsCommand prints the log of a backup or a restore.
func (k kind[T]) logsCommand(p plugin, request func(name string) lifeboatv1.DownloadRequestSpec) *cobra.Command {
	var timeout time.Duration
	command := k.verb(p, "logs NAME", "Print what a "+k.noun+" did, with the output of its commands and movers", func(ctx context.Context, s *session, object T) error {
		spec := request(object.GetName())
		spec.Type = lifeboatv1.ContentLog
		return s.fetch(ctx, spec, timeout, printer.NewTextWriter(s.out))
	})
	command.Long = "The hub keeps the log for as long as the " + k.noun + " exists, so this needs no site. For one that runs, it prints the log so far."
	bindFetchTimeout(command, &timeout)
	return command
}

func newBackupLogsCommand(p plugin) *cobra.Command {
	return backups.logsCommand(p, func(name string) lifeboatv1.DownloadRequestSpec {
		return lifeboatv1.DownloadRequestSpec{BackupName: name}
	})
}

func newRestoreLogsCommand(p plugin) *cobra.Command {
	return restores.logsCommand(p, func(name string) lifeboatv1.DownloadRequestSpec {
		return lifeboatv1.DownloadRequestSpec{RestoreName: name}
	})
}
