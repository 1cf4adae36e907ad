package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/host"
)

// KillContainers kills the containers of a site that run a program with a first argument, and counts them.
func KillContainers(siteDir, program, argument string) (killed int, _ error) {
	names, err := host.Names(groupsDir(siteDir))
	for _, name := range names {
		record := filepath.Join(groupsDir(siteDir), name)
		leader, loadErr := host.Load[host.Process](record)
		if err = errors.Join(err, loadErr); runs(leader.PID, program, argument) && leader.Running() {
			killed, err = killed+1, errors.Join(err, killGroup(record))
		}
	}
	return killed, err
}

// runs compares only the program's name, since setpriv starts it by its path.
func runs(pid int, program, argument string) bool {
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // It may just have ended.
	words := strings.Split(string(command), "\x00")
	return len(words) > 1 && filepath.Base(words[0]) == program && words[1] == argument
}
