package recoverypoint

import (
	"context"
	"errors"
	"path"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// Catalog lists the store's points, of every epoch, that hold data and so can be rolled back
// to. Records never change, so those in known are not read again.
func (p Prefix) Catalog(ctx context.Context, in objectstore.Store, known map[dr.PointID]dr.Point) (map[dr.PointID]dr.Point, error) {
	objects, err := in.List(ctx, p.dir())
	if err != nil {
		return nil, err
	}
	points := map[dr.PointID]dr.Point{}
	for _, object := range objects {
		id := dr.PointID(path.Base(path.Dir(object.Key)) + "-" + path.Base(object.Key))
		if point, seen := known[id]; seen {
			points[id] = point
			continue
		}
		record, err := p.Read(ctx, in, id)
		switch {
		case errors.Is(err, objectstore.ErrNotFound) || errors.Is(err, ErrDamaged):
		case err != nil:
			return nil, err
		case record.HasPast():
			points[id] = record.Point
		}
	}
	return points, nil
}
