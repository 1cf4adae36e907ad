package pod

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

func TestOneWriterHoldsAVolume(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	unlock, err := lockVolume(cancelled, dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
	g.Expect(lockVolume(cancelled, dir)).Error().To(MatchError(errLocked))

	unlock()
	unlock, err = lockVolume(cancelled, dir)
	g.Expect(err).NotTo(HaveOccurred())
	unlock()
}

func TestFaultsBlameTheRightParty(t *testing.T) {
	for err, want := range map[error]broker.Fault{
		&fs.PathError{Err: syscall.ENOSPC}:     broker.FaultFull,
		&fs.PathError{Err: syscall.EACCES}:     broker.FaultPermission,
		&objectstore.Error{Err: syscall.EPERM}: broker.FaultStore,
		context.DeadlineExceeded:               broker.FaultStore,
		errRootClosed:                          broker.FaultRootClosed,
		&fs.PathError{Err: syscall.EIO}:        broker.FaultOther,

		errors.Join(repository.ErrDamaged, &objectstore.Error{Err: objectstore.ErrNotFound}): broker.FaultDamaged,
	} {
		NewWithT(t).Expect(faultOf(fmt.Errorf("cannot: %w", err))).To(Equal(want), "%v", err)
	}
}
