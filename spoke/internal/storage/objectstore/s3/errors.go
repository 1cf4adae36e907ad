package s3

import (
	"context"
	"errors"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

var (
	errWrongBytes    = errors.New("it returned other bytes than were written")
	errBrokenListing = errors.New("the store cut a listing short and gave no way to continue it")
)

// wrap adds the store, action and key to an error, unless it is nil.
func (s *Store) wrap(action, key string, err error) error {
	if err == nil {
		return nil
	}
	return &objectstore.Error{Store: s.name, Action: action, Key: key, Err: err}
}

// fail is wrap, and also asks for a probe if the error may be the store's fault.
func (s *Store) fail(action, key string, err error) error {
	if err != nil && !errors.Is(err, objectstore.ErrNotFound) && !errors.Is(err, objectstore.ErrTooLarge) && !errors.Is(err, context.Canceled) {
		select {
		case s.failed <- struct{}{}:
		default:
		}
	}
	return s.wrap(action, key, err)
}
