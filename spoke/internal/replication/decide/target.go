package decide

import (
	"cmp"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

// Target is a standby as the promotion of its newest point would find it.
type Target struct {
	// Volumes include the point's mirrored and shared ones, of which a standby may have no object.
	Volumes []*volume.Volume
	// Lack is what the cluster lacks for the point's PVCs and objects.
	Lack conditions.Condition
}

// targetLacks says why a promotion would not bring the application up here. It stops no promotion.
func (d *decision) targetLacks() conditions.Condition {
	if d.Newest.Record == nil {
		return cmp.Or(d.Newest.Unusable, conditions.False(dr.ReasonWaitingForSync, "no store has shown a recovery point yet"))
	}
	unpromotable := firstOf(d.Target.Volumes, func(v *volume.Volume) conditions.Condition { return v.Promotable(d.plan.Goal) })
	return cmp.Or(unpromotable, d.Target.Lack, d.Newest.Unusable)
}

// ownersChanged says what the movers could not bring back of a waiting volume, unless the application accepts that.
func (d *decision) ownersChanged(v *volume.Volume) conditions.Condition {
	if v.Wanted == nil || v.Annotations.Replica == nil {
		return conditions.Condition{}
	}
	return identity.OwnersChanged(v.Namespace, v.Name, []string{v.Annotations.Replica.Warning}, d.Group.Spec.Accept)
}
