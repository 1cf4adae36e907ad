package lab

import (
	"path/filepath"
	"slices"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
)

// Part is one of a cluster's processes.
type Part int

// The parts that a test may stop, kill or freeze alone. The hub has only the first two.
const (
	// Lifeboat is the hub manager on the hub, and the agent on a site.
	Lifeboat Part = iota
	APIServer
	Store
	StandIns
	// Klusterlet runs only on the pull link.
	Klusterlet
	// Network is the link between a site and the hub.
	Network
)

// Process is one part of a cluster, with its log. The lab restarts Lifeboat and the stand-ins when they
// exit, but not after Stop or Kill. Its Start does not wait for readiness; the lab's does.
func (l *Lab) Process(name string, part Part) process.Process {
	switch part {
	case Lifeboat:
		return l.lifeboat(must(l.find(name)))
	case APIServer:
		return l.Cluster(name).APIServer()
	case Store:
		return l.Store(name).Process()
	case Klusterlet:
		return l.klusterlet(must(l.findSpoke(name)))
	case Network:
		return l.link(must(l.findSpoke(name)))
	default:
		return l.standIns(must(l.findSpoke(name)))
	}
}

func (s *site) lifeboatKubeconfig() string { return filepath.Join(s.Dir, "lifeboat.kubeconfig") }

// program names both the site's shipped binary and its service account.
func (s *site) program() string {
	if s.Name == Hub {
		return "lifeboat-hub"
	}
	return "lifeboat-agent"
}

func (l *Lab) lifeboat(s *site) process.Process {
	args := []string{
		"--kubeconfig=" + s.lifeboatKubeconfig(), "--namespace=" + Namespace,
		"--metrics-bind-address=" + s.MetricsPort.Addr(), "--health-probe-bind-address=" + s.HealthPort.Addr(),
	}
	// The lab starts it again as a kubelet would, in the same pod.
	env := []string{"POD_UID=" + s.Name}
	if s.Name == Hub {
		args = append(args, "--webhook-bind-address="+s.WebhookPort.Addr(), "--webhook-url=https://"+s.WebhookPort.Addr())
		args = append(args, l.state.HubFlags...)
	} else {
		env = append(env, l.state.AgentEnv...)
		// The lab never runs two agents on a site.
		args = append(args, "--leader-elect=false", "--mover-image=lifeboat-agent", "--gate-bind-address=127.0.0.1:0")
	}
	if s.ProfilePort != 0 {
		args = append(args, "--pprof-bind-address="+s.ProfilePort.Addr())
	}
	if s.Name != Hub && l.Pulls() {
		args = append(args, "--hub-kubeconfig="+s.addOnKubeconfig(), "--cluster-name="+s.Name)
	}
	return l.withBuildEnv(s, process.Process{
		Root: l.state.Root, Dir: s.Dir, Name: s.program(), Program: l.programOf(s), Args: args, Env: env, Detached: true,
	})
}

// helper is a process of bin/lab itself, which runs Serve.
func (l *Lab) helper(dir string, role Role, name string) process.Process {
	return process.Process{
		Root: l.state.Root, Dir: dir, Name: string(role), Program: "lab", Detached: true,
		Args: []string{"serve", "--dir", l.state.Dir, string(role), name},
	}
}

func (l *Lab) supervisor() process.Process  { return l.helper(l.state.Dir, roleSupervisor, Hub) }
func (l *Lab) link(s *site) process.Process { return l.helper(s.Dir, roleLink, s.Name) }
func (l *Lab) standIns(s *site) process.Process {
	return l.withBuildEnv(s, l.helper(s.Dir, roleStandIns, s.Name))
}

// restarted lists the processes that come back when they exit, as they would under a kubelet.
func (l *Lab) restarted(s *site) []process.Process {
	if s.Name == Hub {
		return []process.Process{l.lifeboat(s)}
	}
	if l.Pulls() {
		return []process.Process{l.lifeboat(s), l.standIns(s), l.klusterlet(s)}
	}
	return []process.Process{l.lifeboat(s), l.standIns(s)}
}

// siteProcesses lists what dies with a site. Its link is the network, and does not.
func (l *Lab) siteProcesses(s *site) []process.Process {
	all := slices.Concat(l.restarted(s), s.Cluster.Processes())
	if s.Store != nil {
		all = append(all, s.Store.Process())
	}
	return all
}

// processes lists every process of the lab.
func (l *Lab) processes() []process.Process {
	all := []process.Process{l.supervisor()}
	for _, s := range l.state.Sites {
		all = append(all, l.siteProcesses(s)...)
		if s.Name != Hub {
			all = append(all, l.link(s))
		}
	}
	return all
}
