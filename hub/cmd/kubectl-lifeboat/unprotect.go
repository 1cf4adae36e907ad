package main

import (
	"context"

	"github.com/spf13/cobra"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func newUnprotectCommand(p plugin) *cobra.Command {
	var w waiting
	var yes bool
	command := applications.verb(p, "unprotect APPLICATION", "End an application's protection, and leave it running",
		func(ctx context.Context, s *session, drpc *dr.DRPlacementControl) error {
			s.say("%s will run on, but can no longer fail over. Its volumes, its placement and the buckets stay.", drpc.Name)
			if err := s.confirm(ctx, yes, "End its protection?"); err != nil {
				return err
			}
			if err := s.remove(ctx, drpc); err != nil {
				return err
			}
			return applications.follow(ctx, s, w, drpc, drpc.Name+" is no longer protected", untilPaused(stepOf))
		})
	command.Long = "Deletes the DRPlacementControl. The placement stays, since a GitOps tool would remove the application with it."
	bindYes(command, &yes)
	w.bind(command, actionTimeout)
	return command
}
