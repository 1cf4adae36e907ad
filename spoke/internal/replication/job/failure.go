package job

import (
	"errors"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

type storeError struct{ error }

func (e storeError) Unwrap() []error { return []error{e.error, runner.ErrStore} }

// StoreError marks the failure of a call that the agent made to a store itself. It keeps nil.
func StoreError(err error) error {
	if err == nil {
		return nil
	}
	return storeError{err}
}

// Describe names the cause of a job's failure. It is zero for nil.
func Describe(err error) conditions.Condition {
	if err == nil {
		return conditions.Condition{}
	}
	if known, ok := errors.AsType[*conditions.Error](err); ok {
		return conditions.Stalled(known.Condition.Reason, "%v", err)
	}
	for _, kind := range []struct {
		err    error
		reason dr.Reason
	}{
		{version.ErrNewer, dr.ReasonNewerFormat},
		{pvc.ErrNoStorage, dr.ReasonUnsupportedPVC},
		{repository.ErrDamaged, dr.ReasonDataDamaged},
		{runner.ErrVolumeFull, dr.ReasonVolumeFull},
		{runner.ErrKilled, dr.ReasonMoverKilled},
		{runner.ErrCannotStart, dr.ReasonMoverCannotStart},
		{runner.ErrPermission, dr.ReasonMoverLacksPermission},
		{runner.ErrSnapshot, dr.ReasonSnapshotFailed},
		{runner.ErrStore, dr.ReasonStoreFailed},
	} {
		if errors.Is(err, kind.err) {
			return conditions.Stalled(kind.reason, "%v", err)
		}
	}
	return conditions.Stalled(dr.ReasonMoverFailed, "%v", err)
}
