package main

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func checkCopyTo(ctx context.Context, s *session, spec lifeboatv1.BackupSpec) error {
	for i, bucket := range spec.CopyTo {
		switch {
		case bucket == "":
			return fail(exitUsage, "--copy-to has an empty name: give names with a comma between them")
		case bucket == spec.Bucket:
			return fail(exitUsage, "--copy-to names %s, which gets the backup itself: name only other buckets", bucket)
		case slices.Contains(spec.CopyTo[:i], bucket):
			return fail(exitUsage, "--copy-to names %s twice: name it once", bucket)
		}
		if err := buckets.check(ctx, s, bucket); err != nil {
			return err
		}
	}
	return nil
}

// withCopies goes on waiting after a backup has completed, until its copies are there too.
func withCopies(backup *lifeboatv1.Backup, seen observation) observation {
	if seen.result == "" || len(backup.Spec.CopyTo) == 0 {
		return seen
	}
	switch copied := current(backup, backup.Status.Conditions, lifeboatv1.ConditionCopied); {
	case copied.IsZero():
		return observation{step: "Completed, and waiting for its copies"}
	case copied.Status == metav1.ConditionTrue:
		seen.result += ". " + copied.Message
		return seen
	case copied.Status == metav1.ConditionFalse:
		return observation{err: fail(exitFailed, "%s. %s", seen.result, copied.Message), notes: seen.notes}
	default:
		return observation{step: "Completed. " + copied.Message}
	}
}

func uncopied(backup *lifeboatv1.Backup) string {
	if meta.IsStatusConditionFalse(backup.Status.Conditions, lifeboatv1.ConditionCopied) {
		return "Not copied"
	}
	return ""
}

func describeCopies(sheet *page, backup *lifeboatv1.Backup) {
	sheet.fact("Copy of", cmp.Or(backup.Spec.CopyOf, &lifeboatv1.LocalReference{}).Name)
	sheet.fact("Copies", cmp.Or(conditions.Of(backup.Status.Conditions, lifeboatv1.ConditionCopied).Message, joined(", ", backup.Spec.CopyTo...)))
}
