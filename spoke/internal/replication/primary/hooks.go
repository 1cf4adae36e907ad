package primary

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
)

// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=volumereplicationgroups/status,verbs=patch

// Hooks keeps one group's captures from overlapping, and stores in its status which post hooks are owed. It outlasts orders.
type Hooks struct {
	capturing sync.Mutex
	client    client.Client
	group     client.ObjectKey
}

// NewHooks first runs the post hooks that an earlier process left owing.
func NewHooks(ctx context.Context, site *job.Site, group *dr.VolumeReplicationGroup) *Hooks {
	h := &Hooks{client: site.Client, group: client.ObjectKeyFromObject(group)}
	if owed := group.Status.DeepCopy().OwedHooks; len(owed) > 0 {
		h.capturing.Lock()
		go func() {
			defer h.capturing.Unlock()
			if err := errors.Join(site.Hooks.Session(h.storeOwed, owed).Post(ctx)...); err != nil {
				log.FromContext(ctx).Error(err, "Running the post hooks of a capture that was cut short", "group", h.group)
			}
		}()
	}
	return h
}

func (h *Hooks) storeOwed(ctx context.Context, owed []lifeboatv1.OwedHook) error {
	encoded, err := json.Marshal(owed)
	if err != nil {
		return err
	}
	group := &dr.VolumeReplicationGroup{}
	group.Namespace, group.Name = h.group.Namespace, h.group.Name
	return h.client.Status().Patch(ctx, group, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"owedHooks":%s}}`, encoded)))
}

func hookError(failures ...error) error {
	if err := errors.Join(failures...); err != nil {
		return conditions.StalledError(dr.ReasonHookFailed, fmt.Errorf("a hook failed: %w", err))
	}
	return nil
}
