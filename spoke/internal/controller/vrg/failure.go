package vrg

import (
	"errors"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// storeFailure is the failure of a call that the agent made to a store itself.
type storeFailure struct{ error }

func (f storeFailure) Unwrap() []error { return []error{f.error, runner.ErrStore} }

// quotaLag is how long a quota may go on counting a PVC that has gone.
const quotaLag = 5 * time.Second

// lackOfWrite names the failure of a call to the API server.
func (m *memory) lackOfWrite(err error) *lack {
	if !runner.NoRoom(err) {
		return &lack{reason: dr.ReasonAgentError, message: err.Error(), blocked: true}
	}
	now := time.Now()
	if now.Sub(m.refusedAt) > 2*lastRetry {
		m.refusedSince = now
	}
	m.refusedAt = now
	return &lack{reason: dr.ReasonAgentError, message: err.Error(), blocked: now.Sub(m.refusedSince) > quotaLag}
}

// lackOf names the cause of a failure in the background. Each is tried again.
func lackOf(err error) *lack {
	if err == nil {
		return nil
	}
	for _, kind := range []struct {
		err    error
		reason dr.Reason
	}{
		{version.ErrNewer, dr.ReasonNewerFormat},
		{errHook, dr.ReasonHookFailed},
		{errObjects, dr.ReasonObjectsFailed},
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
			return &lack{reason: kind.reason, message: err.Error(), blocked: true}
		}
	}
	return &lack{reason: dr.ReasonMoverFailed, message: err.Error(), blocked: true}
}
