package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lifeboat-dr/lifeboat/e2e/standin/host"
)

// KillContainers kills the containers of a site whose command line begins with the words, and counts them.
func KillContainers(siteDir string, words ...string) (killed int, _ error) {
	names, err := host.Names(groupsDir(siteDir))
	for _, name := range names {
		record := filepath.Join(groupsDir(siteDir), name)
		leader, loadErr := host.Load[host.Process](record)
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", leader.PID)) // It may just have ended.
		if err = errors.Join(err, loadErr); strings.HasPrefix(string(command), strings.Join(words, "\x00")) && leader.Running() {
			killed, err = killed+1, errors.Join(err, killGroup(record))
		}
	}
	return killed, err
}
