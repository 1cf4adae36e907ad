package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func newScheduleCommand(p plugin) *cobra.Command {
	return group("schedule", "Take backups at set times",
		newScheduleCreateCommand(p), newScheduleRunCommand(p), schedules.getCommand(p, scheduleCells), schedules.describeCommand(p, describeSchedule),
		newPauseCommand(p, "pause NAME", "Make no more backups. Old ones still expire", true), newPauseCommand(p, "resume NAME", "Make backups again", false),
		schedules.deleteCommand(p, "Delete a schedule. Its backups stay"))
}

func newScheduleCreateCommand(p plugin) *cobra.Command {
	var (
		w     waiting
		f     backupFlags
		cron  string
		keep  int32
		tiers lifeboatv1.Keep
	)
	command := &cobra.Command{
		Use: "create NAME --cron CRON (--application APPLICATION | --from CLUSTER)", Short: "Schedule backups", Args: takes(1),
		Example: "kubectl lifeboat schedule create nightly --cron '0 2 * * *' --application wiki --bucket east --copy-to west --keep-daily 14 --keep-monthly 12",
		Long:    "A backup stays while any --keep-* flag keeps it, or its --ttl lasts. The others are deleted with their data. Each bucket is counted by itself.",
		RunE: p.run(func(ctx context.Context, s *session, args []string) (err error) {
			if cron == "" {
				return fail(exitUsage, "say when with --cron, as in --cron '0 2 * * *'")
			}
			schedule := &lifeboatv1.BackupSchedule{ObjectMeta: metav1.ObjectMeta{Name: args[0]}, Spec: lifeboatv1.BackupScheduleSpec{Schedule: cron}}
			if keep != 0 {
				schedule.Spec.KeepLast = &keep
			}
			if tiers != (lifeboatv1.Keep{}) {
				schedule.Spec.Keep = &tiers
			}
			if schedule.Spec.Template, err = f.resolve(ctx, s); err != nil {
				return err
			}
			schedule.Spec.CopyTo, schedule.Spec.Template.CopyTo = schedule.Spec.Template.CopyTo, nil
			if err := s.create(ctx, schedule); err != nil {
				return err
			}
			return schedules.follow(ctx, s, w, schedule, "", observeSchedule)
		}),
	}
	command.Flags().StringVar(&cron, "cron", "", "Five cron fields, or a descriptor such as @daily or '@every 2d'. In UTC, unless it begins with CRON_TZ=ZONE")
	command.Flags().Int32Var(&keep, "keep", 0, "Delete all but this many completed backups, with their data (default: keep all)")
	command.Flags().Int32Var(&tiers.Last, "keep-last", 0, "Keep this many of the newest good backups")
	command.Flags().Int32Var(&tiers.Daily, "keep-daily", 0, "Keep the newest good backup of each of this many days")
	command.Flags().Int32Var(&tiers.Weekly, "keep-weekly", 0, "Keep the newest good backup of each of this many weeks")
	command.Flags().Int32Var(&tiers.Monthly, "keep-monthly", 0, "Keep the newest good backup of each of this many months")
	command.Flags().Int32Var(&tiers.Yearly, "keep-yearly", 0, "Keep the newest good backup of each of this many years")
	f.bind(p, command)
	command.PreRunE = func(command *cobra.Command, args []string) error {
		return cmp.Or(refuseEmptyFlags(command, args), checkTiers(command, tiers))
	}
	w.bind(command, time.Minute)
	return command
}

func checkTiers(command *cobra.Command, tiers lifeboatv1.Keep) error {
	for tier, count := range tiers.Counts {
		switch name := "keep-" + string(tier); {
		case !command.Flags().Changed(name):
		case count < 0:
			return fail(exitUsage, "--%s is %d: give 1 or more", name, count)
		case tiers == lifeboatv1.Keep{}:
			return fail(exitUsage, "--%s 0 would keep nothing: give 1 or more, or leave it out to keep all", name)
		case command.Flags().Changed("keep"):
			return fail(exitUsage, "--keep does not go with --%s: use --keep-last instead", name)
		}
	}
	return nil
}

func describeTiers(keep *lifeboatv1.Keep) string {
	var tiers []string
	for tier, count := range cmp.Or(keep, &lifeboatv1.Keep{}).Counts {
		if count > 0 {
			tiers = append(tiers, fmt.Sprintf("%s %d", tier, count))
		}
	}
	return joined(", ", tiers...)
}

func newPauseCommand(p plugin, use, short string, paused bool) *cobra.Command {
	var w waiting
	command := schedules.verb(p, use, short, func(ctx context.Context, s *session, schedule *lifeboatv1.BackupSchedule) error {
		if err := s.patch(ctx, schedule, func() { schedule.Spec.Paused = paused }); err != nil {
			return err
		}
		return schedules.follow(ctx, s, w, schedule, "", observeSchedule)
	})
	w.bind(command, time.Minute)
	return command
}

func observeSchedule(schedule *lifeboatv1.BackupSchedule) observation {
	switch ready := current(schedule, schedule.Status.Conditions, lifeboatv1.ConditionReady); {
	case ready.IsZero():
		return observation{step: unseen}
	case schedule.Spec.Paused:
		return observation{result: "schedule " + schedule.Name + " is paused"}
	case ready.Status == metav1.ConditionTrue:
		return observation{result: joined(", next at ", "schedule "+schedule.Name+" is active", stamp(schedule.Status.NextScheduleTime))}
	default:
		return observation{err: fail(exitRefused, "schedule %s exists, and is stalled: %s", schedule.Name, ready.Message)}
	}
}

func scheduleCells(schedule *lifeboatv1.BackupSchedule) []cell {
	status, ready := &schedule.Status, conditions.Of(schedule.Status.Conditions, lifeboatv1.ConditionReady)
	return []cell{
		column("CRON", schedule.Spec.Schedule), column("STATE", ready.Reason), column("LAST SUCCESS", age(status.LastSuccessfulTime)),
		column("NEXT", stamp(status.NextScheduleTime)), wideColumn("LAST BACKUP", status.LastBackup), wideColumn("MESSAGE", ready.Message),
	}
}

func describeSchedule(sheet *page, schedule *lifeboatv1.BackupSchedule) {
	spec, status, ready := &schedule.Spec, &schedule.Status, conditions.Of(schedule.Status.Conditions, lifeboatv1.ConditionReady)
	sheet.fact("Cron", spec.Schedule)
	sheet.fact("State", joined(": ", ready.Reason, ready.Message))
	sheet.fact("Cluster", spec.Template.Cluster)
	sheet.fact("Application", cmp.Or(spec.Template.DRPCRef, &lifeboatv1.LocalReference{}).Name)
	sheet.fact("Namespaces", joined(", ", spec.Template.IncludedNamespaces...))
	sheet.fact("Bucket", spec.Template.Bucket)
	sheet.fact("Copies to", joined(", ", spec.CopyTo...))
	sheet.fact("Keeps", describeTiers(spec.Keep))
	if spec.KeepLast != nil {
		sheet.fact("Keeps", fmt.Sprintf("the last %d", *spec.KeepLast))
	}
	sheet.fact("TTL", string(*cmp.Or(spec.Template.TTL, spec.TTL, new(lifeboatv1.Duration))))
	sheet.fact("Last backup", status.LastBackup)
	sheet.fact("Last success", stamp(status.LastSuccessfulTime))
	sheet.fact("Next", stamp(status.NextScheduleTime))
	sheet.fact("Skipped", strconv.FormatInt(status.Skipped, 10))
}
