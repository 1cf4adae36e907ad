package node

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/host"
)

// Evict kills the site's containers that have a file or their working directory
// under dir. Without root there is no other way to take an open file away.
func Evict(siteDir, dir string) error {
	records, err := host.Names(groupsDir(siteDir))
	pids, listErr := host.Names("/proc")
	err = errors.Join(err, listErr)
	for _, name := range records {
		record := filepath.Join(groupsDir(siteDir), name)
		leader, loadErr := host.Load[host.Process](record)
		err = errors.Join(err, loadErr)
		if slices.ContainsFunc(pids, func(pid string) bool { return inGroup(pid, leader.PID) && holds(pid, dir) }) {
			err = errors.Join(err, killGroup(record))
		}
	}
	return err
}

func inGroup(pid string, leader int) bool {
	number, err := strconv.Atoi(pid)
	if err != nil || leader <= 1 {
		return false
	}
	group, err := syscall.Getpgid(number)
	return err == nil && group == leader
}

func holds(pid, dir string) bool {
	links, _ := filepath.Glob(filepath.Join("/proc", pid, "fd", "*")) // the pattern is well formed
	return slices.ContainsFunc(append(links, filepath.Join("/proc", pid, "cwd")), func(link string) bool {
		target, err := os.Readlink(link)
		return err == nil && strings.HasPrefix(target, dir+"/")
	})
}
