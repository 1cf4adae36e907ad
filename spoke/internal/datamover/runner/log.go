package runner

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	corev1 "k8s.io/api/core/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/tasklog"
)

// logMover adds a line about a mover's pod to the task's log, which outlasts the pod.
func (p plan) logMover(ctx context.Context, pod *corev1.Pod, text string) {
	tasklog.From(ctx).Printf("mover %s for PVC %s/%s: %s", pod.Name, p.Namespace, cmp.Or(p.Volume, p.Claim.Name), text)
}

func (p plan) logOutcome(ctx context.Context, pod *corev1.Pod, outcome broker.Outcome) {
	size := func(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }
	switch restore := p.task.Restore; {
	case outcome.Fault != "":
		p.logMover(ctx, pod, "failed: "+outcome.Message)
	case restore == nil:
		p.logMover(ctx, pod, fmt.Sprintf("saved %s of files, and uploaded %s to bucket %s", size(outcome.Upload.Snapshot.Size), size(outcome.Upload.Uploaded), outcome.Store))
	case restore.CheckEmpty:
		p.logMover(ctx, pod, "checked whether the volume is empty")
	default:
		p.logMover(ctx, pod, fmt.Sprintf("restored %s of files from bucket %s, and wrote %s", size(restore.Snapshot.Size), outcome.Store, size(outcome.Restore.Written)))
	}
	for _, warning := range outcome.Restore.Warnings {
		p.logMover(ctx, pod, "warning: "+warning)
	}
}
