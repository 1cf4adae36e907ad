package restore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// checkVolumes reads each volume's root directory. A store that fails ends the restore. Damage
// only marks a volume's data as missing, so that a filter can still save the rest.
func (r Restore) checkVolumes(ctx context.Context, volumes []backuprecord.Volume) (map[types.NamespacedName]*backuprecord.Volume, error) {
	saved, byRepository := map[types.NamespacedName]*backuprecord.Volume{}, map[string][]*backuprecord.Volume{}
	for _, v := range volumes {
		saved[types.NamespacedName{Namespace: v.Namespace, Name: v.Name}] = &v
		switch {
		case !r.reaches(v.Namespace):
			v.Data, v.Missing = nil, r.outside(v.Namespace).Error()
		case v.Data != nil && v.Data.Stock != nil: // Its root was read to describe it.
		case v.Data != nil && pattern.Selects(r.Order.IncludedNamespaces, r.Order.ExcludedNamespaces, v.Namespace):
			prefix := repository.Prefix(v.Namespace, v.Data.Repository)
			byRepository[prefix] = append(byRepository[prefix], &v)
		}
	}
	for _, prefix := range slices.Sorted(maps.Keys(byRepository)) {
		if err := r.checkRepository(ctx, byRepository[prefix]); err != nil {
			return nil, err
		}
	}
	return saved, nil
}

func (r Restore) checkRepository(ctx context.Context, volumes []*backuprecord.Volume) error {
	opened, openErr := r.Location.Readable(ctx, volumes[0].Namespace, volumes[0].Data.Repository)
	if openErr == nil {
		defer func() { _ = opened.Close(context.WithoutCancel(ctx)) }()
	}
	for _, v := range volumes {
		err := openErr
		if err == nil {
			err = readRoot(ctx, opened, v)
		}
		if errors.Is(err, repository.ErrDamaged) {
			v.Data, v.Missing = nil, err.Error()
		} else if err != nil {
			return fmt.Errorf("the data of PVC %s/%s: %w", v.Namespace, v.Name, err)
		}
	}
	return nil
}

func readRoot(ctx context.Context, from *repository.Repository, v *backuprecord.Volume) error {
	root, err := from.RootOf(*v.Data)
	if err == nil {
		_, err = from.Read(ctx, root)
	}
	return err
}
