package lab

import (
	"errors"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/ports"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
)

// instrument prepares a measured lab. The klusterlet is not Lifeboat's, so its requests are not logged.
func (l *Lab) instrument(block *ports.Block) (err error) {
	account := func(namespace, name string) string { return "system:serviceaccount:" + namespace + ":" + name }
	for _, s := range l.state.Sites {
		s.ProfilePort, s.Cluster.Untuned = block.Next(), true
		err = errors.Join(err, s.Cluster.Audit(
			account(Namespace, s.program()), account(Namespace, "lifeboat-link"), account(East, "lifeboat-addon"), account(West, "lifeboat-addon")))
	}
	return err
}

// ProfileURL is where the hub manager, or a site's agent, serves a profile in a measured lab.
func (l *Lab) ProfileURL(name, profile string) string {
	return "http://" + must(l.find(name)).ProfilePort.Addr() + "/debug/pprof/" + profile
}

// Processes lists all that dies with a cluster, but for its pods.
func (l *Lab) Processes(name string) []process.Process { return l.siteProcesses(must(l.find(name))) }
