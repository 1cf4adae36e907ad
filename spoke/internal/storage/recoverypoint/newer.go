package recoverypoint

import (
	"errors"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// tooNew is the refusal of a point that a later release wrote, or of a whole bucket if id is empty.
type tooNew struct {
	error
	id dr.PointID
}

func (t tooNew) Unwrap() error { return t.error }

// refusal returns the error of a point that is newer than the best and can't be read
// for its format. Doing without it would lose writes that an upgrade brings back.
func refusal(lacks []error, best *Record) error {
	for _, lack := range lacks {
		if newer, ok := errors.AsType[tooNew](lack); ok && (best == nil || newer.id == "" || best.ID.Before(newer.id)) {
			return newer
		}
	}
	return nil
}

func markNewer(err error, id dr.PointID) error {
	if errors.Is(err, version.ErrNewer) {
		return tooNew{err, id}
	}
	return err
}
