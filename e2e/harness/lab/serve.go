package lab

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/link"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/ports"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/klusterlet"
)

// Role is the job of one of bin/lab's own background processes.
type Role string

const (
	roleSupervisor Role = "supervisor"
	roleLink       Role = "link"
	roleStandIns   Role = "standins"
	roleKlusterlet Role = "klusterlet"
)

const keeperPeriod = time.Second

// Serve is the body of such a process.
func (l *Lab) Serve(ctx context.Context, role Role, name string) error {
	s, err := l.find(name)
	if err != nil {
		return err
	}
	switch role {
	case roleSupervisor:
		return l.supervise(ctx)
	case roleLink:
		return l.forward(ctx, s)
	case roleKlusterlet:
		hub, own := s.klusterletKubeconfigs()
		return klusterlet.Run(ctx, s.Name, hub, own)
	case roleStandIns:
		return standin.Run(ctx, l.standInConfig(s))
	}
	return fmt.Errorf("no process of the lab has the role %q", role)
}

func (l *Lab) standInConfig(s *site) standin.Config {
	hub := l.Config(Hub)
	hub.Host = "https://" + s.ToHubPort.Addr()
	sites, known := map[string]string{East: l.Dir(East), West: l.Dir(West)}, addresses
	if s.Name == North {
		sites, known = map[string]string{North: s.Dir}, map[string]netip.Addr{North: netip.MustParseAddr("192.0.2.3")}
	}
	return standin.Config{
		Site: s.Name, Cluster: s.Cluster.Config(), Hub: hub,
		Dir: s.Dir, Sites: sites, BinDir: l.state.Root.Bin(l.buildDir(s)),
		Addresses:       known,
		KubeletAddr:     s.KubeletPort.Addr(),
		KubeletCertFile: s.Cluster.KubeletCertFile(), KubeletKeyFile: s.Cluster.KubeletKeyFile(),
		ClientCAFile: s.Cluster.CAFile(),
	}
}

func (l *Lab) forward(ctx context.Context, s *site) error {
	group, ctx := errgroup.WithContext(ctx)
	for from, to := range map[ports.Port]ports.Port{s.ToSitePort: s.Cluster.APIPort, s.ToHubPort: l.Cluster(Hub).APIPort} {
		group.Go(func() error {
			listener, err := net.Listen("tcp", from.Addr())
			if err != nil {
				return err
			}
			return link.Forward(ctx, listener, to.Addr())
		})
	}
	return group.Wait()
}

// supervise restarts what exits, and ends a lab whose owner or directory has gone.
// The supervisor also holds the lab's ports, by inherited descriptor 3, which it neither closes nor passes on.
func (l *Lab) supervise(ctx context.Context) error {
	syscall.CloseOnExec(3)
	seen := map[string]process.ID{}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(keeperPeriod):
		}
		if id, _ := l.supervisor().ID(); id.PID != os.Getpid() {
			return killAll(seen) // The records went with the directory.
		}
		if l.state.Owner != nil && !l.state.Owner.Alive() {
			return exclusively(l.state.Dir, l.killSites)
		}
		l.revive()
		for _, p := range l.processes() {
			if id, recorded := p.ID(); recorded && id.PID != os.Getpid() {
				seen[p.Log()] = id
			}
		}
	}
}

func (l *Lab) revive() {
	for _, s := range l.state.Sites {
		for _, p := range l.restarted(s) {
			if revived, err := p.Revive(); revived || err != nil {
				slog.Warn("restarted after an exit", "cluster", s.Name, "process", p.Name, "error", err)
			}
		}
	}
}

func killAll(ids map[string]process.ID) error {
	var err error
	for _, id := range ids {
		err = errors.Join(err, id.Kill())
	}
	return err
}
