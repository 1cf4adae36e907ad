package lab

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/race"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/skew"
)

// The directories in bin/ that hold other builds of the product.
const (
	// skewedDir has the agent that links package skew.
	skewedDir = "skewed"
	// raceDir has the hub manager and the agent with the race detector.
	raceDir = "race"
)

// buildDir is the directory in bin/ from which a cluster runs Lifeboat, movers included.
func (l *Lab) buildDir(s *site) string {
	switch {
	case l.state.Clocks[s.Name] != 0:
		return skewedDir
	case l.state.Race:
		return raceDir
	default:
		return ""
	}
}

func (l *Lab) programOf(s *site) string { return filepath.Join(l.buildDir(s), s.program()) }

// withBuildEnv adds what the cluster's build reads from the environment. The stand-in node passes that on to pods.
func (l *Lab) withBuildEnv(s *site, p process.Process) process.Process {
	if offset := l.state.Clocks[s.Name]; offset != 0 {
		p.Env = append(p.Env, skew.Variable+"="+offset.String())
	}
	if l.state.Race {
		p.Env = append(p.Env, race.Env(s.Dir))
	}
	return p
}

func requireRaceBuild(root checkout.Root) error {
	for _, program := range []string{"lifeboat-hub", "lifeboat-agent"} {
		if err := race.RequireDetector(root.Bin(raceDir, program)); err != nil {
			return fmt.Errorf("%w: run make bin/race", err)
		}
	}
	return nil
}

// dataRaces returns all that the race detector has reported in the lab.
func (l *Lab) dataRaces() (err error) {
	if l.state.Race {
		for _, s := range l.state.Sites {
			err = errors.Join(err, race.Reported(s.Dir))
		}
	}
	return err
}
