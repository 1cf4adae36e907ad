package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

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
		return observation{step: cmp.Or(conditions.Of(backup.Status.Conditions, lifeboatv1.ConditionCleaned).Message, unseen)}
	})
}
