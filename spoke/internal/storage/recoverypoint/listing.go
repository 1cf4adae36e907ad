package recoverypoint

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// Namespaces names the namespaces that have anything in a store.
func Namespaces(ctx context.Context, in objectstore.Store) ([]string, error) {
	names, err := in.Directories(ctx, objectstore.Root)
	// The bucket's own directories begin with an underscore, which no namespace does.
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "_") }), err
}

// Listing is the content of a namespace's directory of records.
type Listing struct {
	Points map[Prefix][]dr.PointID
	// UnknownKeys are those that this release would not have written.
	UnknownKeys []string
}

// ListNamespace lists a namespace's records in one listing.
func ListNamespace(ctx context.Context, in objectstore.Store, namespace string) (Listing, error) {
	dir := objectstore.Root + namespace + "/points/"
	objects, err := in.List(ctx, dir)
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Points: map[Prefix][]dr.PointID{}}
	for _, object := range objects {
		if strings.HasSuffix(object.Key, "/") {
			continue // Some stores and tools mark directories.
		}
		if parts := strings.Split(strings.TrimPrefix(object.Key, dir), "/"); len(parts) == 4 {
			prefix, id := Prefix{Namespace: namespace, Name: parts[0], Lineage: parts[1]}, dr.PointID(parts[2]+"-"+parts[3])
			if prefix.key(id) == object.Key {
				listing.Points[prefix] = append(listing.Points[prefix], id)
				continue
			}
		}
		listing.UnknownKeys = append(listing.UnknownKeys, object.Key)
	}
	return listing, nil
}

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
