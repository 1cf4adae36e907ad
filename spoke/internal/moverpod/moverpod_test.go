package moverpod

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/gate"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/store"
)

func TestOneWriterHoldsAVolume(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	unlock, err := takeVolume(impatient, dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
	g.Expect(takeVolume(impatient, dir)).Error().To(MatchError(errLocked))

	unlock()
	unlock, err = takeVolume(impatient, dir)
	g.Expect(err).NotTo(HaveOccurred())
	unlock()
}

func TestFaultsBlameTheRightParty(t *testing.T) {
	for err, want := range map[error]gate.Fault{
		&fs.PathError{Err: syscall.ENOSPC}: gate.FaultFull,
		&fs.PathError{Err: syscall.EACCES}: gate.FaultPermission,
		&store.Error{Err: syscall.EPERM}:   gate.FaultStore,
		context.DeadlineExceeded:           gate.FaultStore,
		errRootClosed:                      gate.FaultRootClosed,
		&fs.PathError{Err: syscall.EIO}:    gate.FaultOther,

		errors.Join(repository.ErrDamaged, &store.Error{Err: store.ErrNotFound}): gate.FaultDamaged,
	} {
		NewWithT(t).Expect(faultOf(fmt.Errorf("cannot: %w", err))).To(Equal(want), "%v", err)
	}
}
