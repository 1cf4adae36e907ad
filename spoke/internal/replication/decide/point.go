package decide

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

func (o Observed) newPoint(summary dr.Point, volumes []*volume.Volume) *Point {
	live := o.order().Live.DeepCopy()
	return &Point{PVs: pvsOf(volumes), HasData: o.hasData(volumes), Record: recoverypoint.Record{
		Point: summary, Volumes: recorded(volumes), Base: live.BasePoint, Live: live, History: o.Group.Spec.Async.History.OrDefault(),
	}}
}

// hasData reports whether a point of these volumes is more than a record.
func (o Observed) hasData(volumes []*volume.Volume) bool {
	return o.ownsObjects() || slices.ContainsFunc(volumes, (*volume.Volume).ByMover)
}

// records reports whether the point describes these volumes as they are now.
func (p *Point) records(volumes []*volume.Volume) bool {
	return equality.Semantic.DeepEqual(p.Volumes, recorded(volumes))
}

func recorded(volumes []*volume.Volume) []recoverypoint.Volume {
	all := make([]recoverypoint.Volume, len(volumes))
	for i, v := range volumes {
		all[i] = v.Recorded()
	}
	return all
}

func pvsOf(volumes []*volume.Volume) []types.UID {
	pvs := make([]types.UID, len(volumes))
	for i, v := range volumes {
		pvs[i] = v.PV.UID
	}
	return pvs
}

// summarizeMirrors dates a point by its oldest mirror. Without one it is zero.
func summarizeMirrors(volumes []*volume.Volume) (summary dr.Point) {
	for _, v := range volumes {
		sync := v.LastSync()
		if sync == nil {
			continue
		}
		if summary.CaptureTime.IsZero() || sync.Time.Before(&summary.CaptureTime) {
			summary.CaptureTime = sync.Time
		}
		if sync.Duration != nil && (summary.Duration == nil || sync.Duration.Duration > summary.Duration.Duration) {
			summary.Duration = sync.Duration
		}
		if sync.Bytes != nil {
			summary.Bytes = new(*cmp.Or(summary.Bytes, new(int64)) + *sync.Bytes)
		}
	}
	return summary
}
