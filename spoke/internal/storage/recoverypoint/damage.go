package recoverypoint

import (
	"context"
	"errors"
	"fmt"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const damageNote = "A standby found data of this application damaged. Its primary uploads it again, and then deletes this object.\n"

func (s Prefix) damageKey() string {
	return fmt.Sprintf("%s%s/damaged/%s/%s", objectstore.Root, s.Namespace, s.Name, s.Lineage)
}

// ReportDamage asks the primary to repair the store's copy. It needs no hub.
func (s Prefix) ReportDamage(ctx context.Context, in objectstore.Store) error {
	if reported, err := s.DamageReported(ctx, in); reported || err != nil {
		return err
	}
	return in.Put(ctx, s.damageKey(), []byte(damageNote))
}

// DamageReported reports whether a repair has been asked for.
func (s Prefix) DamageReported(ctx context.Context, in objectstore.Store) (bool, error) {
	_, err := in.Stat(ctx, s.damageKey())
	if errors.Is(err, objectstore.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Repaired withdraws the request.
func (s Prefix) Repaired(ctx context.Context, in objectstore.Store) error {
	return in.Delete(ctx, s.damageKey())
}
