package recoverypoint

import (
	"errors"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// tooNew is the error for a point that a later release wrote, or for a whole bucket if id is empty.
type tooNew struct {
	error
	id dr.PointID
}

func (t tooNew) Unwrap() error { return t.error }

// newerFormatError returns the error of a point that is newer than best but has a format that this release cannot
// read. Falling back to best would lose writes that an upgrade of the agent would recover.
func newerFormatError(failures []error, best *Record) error {
	for _, failure := range failures {
		if newer, ok := errors.AsType[tooNew](failure); ok && (best == nil || newer.id == "" || best.ID.Before(newer.id)) {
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
