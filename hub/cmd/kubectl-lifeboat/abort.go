package main

import (
	"context"

	"github.com/spf13/cobra"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
)

func newAbortCommand(p plugin) *cobra.Command {
	var w waiting
	command := applications.verb(p, "abort APPLICATION", "Withdraw a failover or a relocation that is not live yet",
		func(ctx context.Context, s *session, drpc *dr.DRPlacementControl) error {
			var edit application.Edit
			err := s.edit(ctx, drpc, func() (_ dr.DRPlacementControlSpec, err error) {
				if edit, err = application.Abort(drpc); err != nil {
					err = refuse(drpc, err)
				}
				return edit.Spec, err
			})
			if err != nil {
				return err
			}
			return s.followMove(ctx, w, drpc, edit)
		})
	command.Long = "The application stays where it is, with every write. Once an action is live, abort refuses and changes nothing."
	w.bind(command, actionTimeout)
	return command
}
