package s3

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

const (
	layouts = "lifeboat/"
	layout  = 1
)

// EnsureLayout fails with version.ErrNewer if a later release has changed the bucket's layout, so that what is under
// Root may be out of date. It makes no request if the last Check found the layout current.
func (s *Store) EnsureLayout(ctx context.Context) error {
	if s.layoutChecked.Load() {
		return nil
	}
	return s.fail("list", layouts, s.checkLayout(ctx))
}

func (s *Store) checkLayout(ctx context.Context) error {
	names, err := s.directories(ctx, layouts)
	if err != nil {
		return err
	}
	for _, name := range names {
		digits, versioned := strings.CutPrefix(name, "v")
		if found, malformed := strconv.Atoi(digits); versioned && malformed == nil && err == nil {
			err = version.CheckFormat(fmt.Sprintf("the directory %s%s/", layouts, name), found, layout)
		}
	}
	if s.layoutChecked.Store(err == nil); err != nil {
		s.keyChecked.Store(false) // So every change is refused too.
	}
	return err
}
