package recoverypoint

import (
	"context"
	"path"
	"slices"
	"strings"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// SalvagedEpochID is no real epoch's, so a salvaged point is never eligible by itself.
const SalvagedEpochID = "0"

// SalvagedCatalog is Catalog for an application of mirrors. Only its salvaged points hold data, so no other record is read.
func (p Prefix) SalvagedCatalog(ctx context.Context, in objectstore.Store, known map[dr.PointID]dr.Point) (map[dr.PointID]dr.Point, error) {
	return p.Catalog(ctx, onlySalvaged{in}, known)
}

type onlySalvaged struct{ objectstore.Store }

func (s onlySalvaged) List(ctx context.Context, prefix string) ([]objectstore.Object, error) {
	objects, err := s.Store.List(ctx, prefix)
	return slices.DeleteFunc(objects, func(object objectstore.Object) bool {
		return !strings.HasSuffix(path.Dir(object.Key), "-"+SalvagedEpochID)
	}), err
}
