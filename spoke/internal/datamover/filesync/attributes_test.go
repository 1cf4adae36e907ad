package filesync_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/needs"
)

// It changes the user of the process, so no test runs beside it.
func TestDirectoriesThatRootMadeForThePodAreNoLoss(t *testing.T) {
	needs.Root(t, "make the files of another user")
	const nobody = 65534
	g, r, source, standby := NewWithT(t), newFixture(t).open(), t.TempDir(), t.TempDir()
	must(t, os.Chmod(filepath.Dir(source), 0o755))
	must(t, os.Chown(standby, nobody, 0))
	mkdir := func(name string, mode uint32) {
		must(t, os.Mkdir(filepath.Join(source, name), 0))
		must(t, unix.Chmod(filepath.Join(source, name), mode))
	}
	warnings := func() []string {
		target := upload(t, r, source, nil).Snapshot
		must(t, syscall.Seteuid(nobody))
		defer func() { must(t, syscall.Seteuid(0)) }()
		return restore(t, r, standby, target).Warnings
	}
	mkdir("lost+found", 0o700)
	mkdir("subpath-with-fsgroup", 0o2775)
	mkdir("subpath-open-to-all", 0o777)
	g.Expect(warnings()).To(BeEmpty())

	mkdir("roots-own", 0o755)
	g.Expect(warnings()).To(ConsistOf(ContainSubstring(`the owner of 1 file, such as "roots-own"`)))
}
