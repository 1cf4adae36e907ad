package recoverypoint

import (
	"context"
	"errors"
	"fmt"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const damageMarker = "A standby found data of this application damaged. Its primary uploads it again, and then deletes this object.\n"

func (p Prefix) damageKey() string {
	return fmt.Sprintf("%s%s/damaged/%s/%s", objectstore.Root, p.Namespace, p.Name, p.Lineage)
}

// ReportDamage asks the primary to repair the store's copy. It needs no hub.
func (p Prefix) ReportDamage(ctx context.Context, in objectstore.Store) error {
	if reported, err := p.DamageReported(ctx, in); reported || err != nil {
		return err
	}
	return in.Put(ctx, p.damageKey(), []byte(damageMarker))
}

// DamageReported reports whether a repair has been asked for.
func (p Prefix) DamageReported(ctx context.Context, in objectstore.Store) (bool, error) {
	_, err := in.Stat(ctx, p.damageKey())
	if errors.Is(err, objectstore.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Repaired withdraws the request for a repair.
func (p Prefix) Repaired(ctx context.Context, in objectstore.Store) error {
	return in.Delete(ctx, p.damageKey())
}
