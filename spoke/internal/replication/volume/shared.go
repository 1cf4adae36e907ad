package volume

import (
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// sharedVolume is on storage that both clusters reach. Nothing is copied, so what matters is
// that only one cluster can mount it at a time.
type sharedVolume struct{ storageVolume }

func (v sharedVolume) supported(Goal) Decision {
	switch {
	case v.StorageID == "":
		return v.block(dr.ReasonUnsupportedPVC, "a synchronous policy needs CSI storage that the clusters share: label its StorageClass "+
			"on each with %s and the same value, or use a policy with an interval", storageIDLabel)
	case v.Wanted != nil && v.Wanted.StorageID != v.StorageID:
		return v.block(dr.ReasonUnsupportedPVC, "it is on storage %q, and its StorageClass here has %s=%s", v.Wanted.StorageID, storageIDLabel, v.StorageID)
	default:
		return Decision{}
	}
}

// serve has nothing to promote, unless the volume still has a mirror from an earlier, asynchronous policy.
func (v sharedVolume) serve(goal Goal) Decision { return mirrorVolume(v).serve(goal) }

func (v sharedVolume) drain(goal Goal) Decision { return first(goal, v.awaitUnused, v.holdClaim) }

func (v sharedVolume) standBy(goal Goal) Decision { return v.standByAfter(goal, v.drain, v.park) }

func (v sharedVolume) obstacle(goal Goal) Decision {
	if v.Protected() && v.hasOldWrites(goal) {
		return v.standBy(goal)
	}
	return v.checkWanted(goal, v)
}

func (v sharedVolume) promote(goal Goal) Decision { return first(goal, v.bindWanted, v.serve) }

func (sharedVolume) notReadyForPoint() conditions.Condition { return conditions.Condition{} }
