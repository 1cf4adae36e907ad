package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
)

func newRelocateCommand(p plugin) *cobra.Command {
	var w waiting
	var to string
	command := applications.verb(p, "relocate APPLICATION", "Stop an application, move it and start it again, losing nothing",
		func(ctx context.Context, s *session, drpc *dr.DRPlacementControl) error {
			edit, err := application.RequestRelocate(drpc, to)
			if err != nil {
				return refuse(drpc, err)
			}
			if edit.Moves() {
				if err := s.relocate(ctx, drpc, edit); err != nil {
					return err
				}
			} else if to == "" {
				s.say("%s is on its preferred cluster. To move it away, add --to.", drpc.Name)
			}
			return s.followMove(ctx, w, drpc, edit)
		})
	command.Long = "Needs both clusters, and waits until the application runs. The target becomes the preferred cluster."
	clusters.bind(p, command, &to, "to", "The cluster to move to (default: the preferred one)")
	w.bind(command, actionTimeout)
	return command
}

// relocate refuses if either cluster is unusable. The request would otherwise stop the application at whatever time that
// cluster returns.
func (s *session) relocate(ctx context.Context, drpc *dr.DRPlacementControl, edit application.Edit) error {
	sites, err := s.sites(ctx)
	if err != nil {
		return err
	}
	sites = sites.Including(drpc)
	if obstacle := sites[edit.To].Obstacle(); obstacle != "" {
		return refuse(drpc, fmt.Errorf("cluster %s %s: fix that first", edit.To, obstacle))
	}
	if obstacle := sites[edit.From].Obstacle(); obstacle != "" {
		return refuse(drpc, fmt.Errorf("cluster %s %s: fix that first, or use failover", edit.From, obstacle))
	}
	return s.order(ctx, drpc, edit.From, edit.Spec)
}
