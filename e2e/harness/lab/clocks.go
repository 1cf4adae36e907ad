package lab

import (
	"path/filepath"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/skew"
)

// skewedDir is the directory in bin/ of the agent that links package skew.
const skewedDir = "skewed"

// agentDir is where a site's agent and its movers come from.
func (l *Lab) agentDir(s *site) string {
	if l.state.Clocks[s.Name] == 0 {
		return ""
	}
	return skewedDir
}

// onClock gives a process its site's clock.
func (l *Lab) onClock(s *site, p process.Process) process.Process {
	if offset := l.state.Clocks[s.Name]; offset != 0 {
		p.Env = append(p.Env, skew.Variable+"="+offset.String())
	}
	return p
}

func (l *Lab) programOf(s *site) string { return filepath.Join(l.agentDir(s), s.program()) }
