package disk

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/host"
)

// pauser counts for each process group how many copies keep it stopped.
type pauser struct {
	mu     sync.Mutex
	copies map[int]int
}

// atOneInstant runs a copy while the site's pods that have one of the volumes are stopped.
// Real storage takes a snapshot at one instant, and cp does not.
func (d *Disk) atOneInstant(volumes []string, take func() error) error {
	// The node records there the process group of each container that it has started.
	records := filepath.Join(string(d.Site), "pod-processes")
	names, err := host.Names(records)
	if err != nil {
		return err
	}
	for _, name := range names {
		leader, err := host.Load[host.Process](filepath.Join(records, name))
		if err != nil {
			return err
		}
		if leader.PID > 1 && !leader.Replaced() && slices.ContainsFunc(volumes, func(volume string) bool { return mounts(leader, d.VolumeDir(volume)) }) {
			defer d.paused.stop(leader)()
		}
	}
	return take()
}

// mounts relies on the node, which puts a volume's directory into a container's arguments, environment or working directory.
func mounts(process host.Process, dir string) bool {
	proc := filepath.Join("/proc", strconv.Itoa(process.PID))
	arguments, _ := os.ReadFile(filepath.Join(proc, "cmdline"))
	environment, _ := os.ReadFile(filepath.Join(proc, "environ"))
	cwd, _ := os.Readlink(filepath.Join(proc, "cwd"))
	return bytes.Contains(slices.Concat(arguments, environment, []byte(cwd)), []byte(dir))
}

// stop ignores a failure to signal, which means that the group has ended.
func (p *pauser) stop(leader host.Process) (resume func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.copies[leader.PID]++
	_ = syscall.Kill(-leader.PID, syscall.SIGSTOP)
	// A shell that waits in vfork for a child that is now stopped never shows as stopped itself.
	for deadline := time.Now().Add(100 * time.Millisecond); leader.Running() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.copies[leader.PID]--; p.copies[leader.PID] == 0 {
			delete(p.copies, leader.PID)
			_ = syscall.Kill(-leader.PID, syscall.SIGCONT)
		}
	}
}
