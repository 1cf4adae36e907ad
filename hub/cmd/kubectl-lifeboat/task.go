package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

// observeRun interprets the status of a backup, a restore or a drill. Only Completed is success.
func observeRun(what string, run *lifeboatv1.Run, result string) observation {
	switch {
	case run.Phase == lifeboatv1.PhaseCompleted:
		return observation{result: joined(": ", what+" completed", result), notes: run.Warnings}
	case run.Phase.Final():
		return observation{err: fail(exitFailed, "%s", joined(": ", fmt.Sprintf("%s ended %s", what, run.Phase), run.Message)), notes: run.Warnings}
	case run.Phase == "":
		return observation{step: unseen}
	}
	return observation{
		step:      joined(": ", string(run.Phase), application.StepOf(run)),
		bytesDone: run.Progress.BytesDone, bytesTotal: run.Progress.BytesTotal,
	}
}

func (p *page) run(run *lifeboatv1.Run) {
	p.fact("Phase", cmp.Or(string(run.Phase), string(lifeboatv1.PhaseNew)))
	p.fact("Message", run.Message)
	if !run.Phase.Final() {
		p.fact("Step", run.Progress.Step)
	}
	p.fact("Started", stamp(run.StartTime))
	p.fact("Ended", stamp(run.CompletionTime))
	p.fact("Progress", contents(run.Progress))
	if member := run.Member; member != nil {
		p.fact("Database", member.Namespace+"/"+member.Pod)
	}
	p.lines("Warnings", run.Warnings)
}

func contents(progress lifeboatv1.Progress) string {
	var parts []string
	if progress.Objects > 0 {
		parts = append(parts, fmt.Sprintf("%d objects", progress.Objects))
	}
	if progress.VolumesTotal > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d volumes", progress.VolumesDone, progress.VolumesTotal))
	}
	if progress.BytesDone > 0 {
		parts = append(parts, printer.Size(progress.BytesDone))
	}
	return joined(", ", parts...)
}

// cancelCommand stops a backup or a restore. Parts returns the object's spec.cancel and its run.
func (k kind[T]) cancelCommand(p plugin, short string, parts func(T) (cancel *bool, run *lifeboatv1.Run)) *cobra.Command {
	var w waiting
	command := k.verb(p, "cancel NAME", short, func(ctx context.Context, s *session, object T) error {
		what := k.noun + " " + object.GetName()
		look := func(object T) observation {
			switch _, run := parts(object); {
			case run.Phase == lifeboatv1.PhaseCancelled:
				return observation{result: what + " is cancelled"}
			case run.Phase.Final():
				return observation{err: fail(exitRefused, "%s ended %s before it could be cancelled", what, run.Phase)}
			default:
				return observation{step: joined(": ", "stopping it", run.Message)}
			}
		}
		if err := look(object).err; err != nil {
			return err
		}
		cancel, _ := parts(object)
		if err := s.patch(ctx, object, func() { *cancel = true }); err != nil {
			return err
		}
		return k.follow(ctx, s, w, object, "", look)
	})
	w.bind(command, actionTimeout)
	return command
}

// deleteCommand deletes an object that takes no data with it.
func (k kind[T]) deleteCommand(p plugin, short string) *cobra.Command {
	var w waiting
	command := k.verb(p, "delete NAME", short, func(ctx context.Context, s *session, object T) error {
		if err := s.remove(ctx, object); err != nil {
			return err
		}
		return k.follow(ctx, s, w, object, k.noun+" "+object.GetName()+" is deleted", func(object T) observation {
			return observation{step: "waiting for its finalizers: " + joined(", ", object.GetFinalizers()...)}
		})
	})
	w.bind(command, actionTimeout)
	return command
}
