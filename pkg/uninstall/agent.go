package uninstall

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/deploy"
)

const (
	moverLabel  = "lifeboat.io/mover"
	moverPrefix = "lifeboat-mover-"
)

// Agent waits until the agent is idle, and then does what StopAgent does.
func Agent(ctx context.Context, api client.Client) error {
	if err := Await(ctx, func() error { return idle(ctx, api) }); err != nil {
		return err
	}
	return StopAgent(ctx, api)
}

// idle returns an error while stopping could leave an application quiesced by a hook, or halfway between two clusters.
func idle(ctx context.Context, api client.Reader) error {
	var tasks lifeboatv1.AgentTaskList
	var groups ramendrv1.VolumeReplicationGroupList
	for _, list := range []client.ObjectList{&tasks, &groups} {
		if err := api.List(ctx, list); err != nil && !meta.IsNoMatchError(err) {
			return err
		}
	}
	for _, task := range tasks.Items {
		// A task has the agent's finalizer from before it starts until its last hook has run.
		if len(task.Finalizers) > 0 && !task.Status.Phase.Final() {
			return fmt.Errorf("AgentTask %s is running: let its backup or restore end, or delete it", task.Name)
		}
	}
	for _, group := range groups.Items {
		if step := group.Spec.Order.Step; step == ramendrv1.StepDrain || step == ramendrv1.StepPromote || step == ramendrv1.StepKeep {
			return fmt.Errorf("application %s/%s is being moved: finish or withdraw the action on the hub. If the hub is gone, delete its VolumeReplicationGroup, which keeps the volumes",
				group.Namespace, group.Name)
		}
	}
	return nil
}

// StopAgent ends the agent and its movers, and takes its finalizers off. Protected PVs keep the policy Retain.
func StopAgent(ctx context.Context, api client.Client) error {
	if err := Stop(ctx, api, deploy.Agent); err != nil {
		return err
	}
	// Even a mover that has ended would keep its PVC from being deleted.
	var pods corev1.PodList
	if err := api.List(ctx, &pods, client.HasLabels{moverLabel}); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if strings.HasPrefix(pod.Name, moverPrefix) {
			if err := api.Delete(ctx, &pod); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	kinds := append(deploy.SpokeCRDs().Kinds(), schema.GroupKind{Kind: "PersistentVolumeClaim"}, schema.GroupKind{Kind: "PersistentVolume"})
	return RemoveFinalizers(ctx, api, kinds, func(finalizer string) bool { return strings.HasPrefix(finalizer, "lifeboat.io/") })
}
