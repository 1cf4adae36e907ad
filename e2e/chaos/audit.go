package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// choresTime is how long a keeper that has just restarted may take to get its lease and maintain a bucket. Verifications wait for that.
const choresTime = 4 * time.Minute

// audit backs each application up once more, into the store that has lost objects. It then verifies and restores every
// Completed backup. Nothing is at fault any more, so the checker need excuse no failure.
func (c *campaign) audit(ctx context.Context, homes map[*subject]string) error {
	// A site's agent may be back before its application is.
	err := c.eachApp(func(s *subject) error {
		if s.awaitWrites(ctx, homes[s]) != nil {
			return nil
		}
		return c.backUp(ctx, s, homes[s], c.lossy, true)
	})
	within(ctx, history.Timeout, func() bool { return c.tasksEnded(ctx) })
	backups := c.restorable(ctx)
	for _, backup := range backups {
		err = errors.Join(err, c.verify(ctx, backup))
	}
	within(ctx, history.Timeout+choresTime, func() bool { return c.verified(ctx) })
	for i, backup := range backups {
		err = errors.Join(err, c.restore(ctx, backup, sites[i%len(sites)], true))
	}
	return err
}

// verify does what kubectl lifeboat backup verify does.
func (c *campaign) verify(ctx context.Context, backup history.Action) error {
	object := &lifeboatv1.Backup{ObjectMeta: metav1.ObjectMeta{Namespace: lab.Namespace, Name: backup.Task}}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"audit"}}}`, lifeboatv1.AnnotationVerify))
	return c.request(ctx, history.Action{App: backup.App, Verb: history.Verify, Task: backup.Task, Calm: true}, func(ctx context.Context) error {
		return c.Hub.Patch(ctx, object, patch)
	})
}

func (c *campaign) verified(ctx context.Context) bool {
	var backups lifeboatv1.BackupList
	return c.Hub.List(ctx, &backups) == nil && !slices.ContainsFunc(backups.Items, func(b lifeboatv1.Backup) bool {
		return b.Annotations[lifeboatv1.AnnotationVerify] != "" && b.Status.Verify.CompletionTime == nil
	})
}
