package lab

import (
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/ports"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin"
)

// Kill ends a whole cluster with SIGKILL, its pods and its store included. Its disks stay.
func (l *Lab) Kill(name string) error {
	s, err := l.find(name)
	if err != nil {
		return err
	}
	return l.killSite(s)
}

func (l *Lab) killSite(s *site) error {
	// Suspend every process first, so that none can react to the death of another.
	err := errors.Join(l.eachProcess(s.Name, process.Process.Freeze), l.eachProcess(s.Name, process.Process.Kill))
	if s.Name == Hub {
		return err
	}
	return errors.Join(err, standin.KillPods(s.Dir))
}

// Start brings back whatever part of a cluster is dead or frozen, at the same addresses. A cut link stays cut.
func (l *Lab) Start(ctx context.Context, name string) error {
	s, err := l.find(name)
	if err != nil {
		return err
	}
	if !l.supervisor().Running() {
		return l.stale()
	}
	if err := l.Thaw(name); err != nil {
		return err
	}
	if err := s.startServers(ctx); err != nil {
		return err
	}
	return l.startWorkloads(ctx, s)
}

func (s *site) startServers(ctx context.Context) error {
	if s.Store != nil {
		if err := s.Store.Start(ctx); err != nil {
			return err
		}
	}
	return s.Cluster.Start(ctx)
}

func (l *Lab) startWorkloads(ctx context.Context, s *site) error {
	for _, p := range l.restarted(s) {
		if err := p.Start(); err != nil {
			return err
		}
	}
	if s.Name != Hub {
		if err := l.standIns(s).StartReady(ctx, func(ctx context.Context) error {
			return errors.Join(standin.Ready(ctx, s.Cluster.Config()), listening(s.KubeletPort)(ctx))
		}); err != nil {
			return err
		}
	}
	return l.lifeboat(s).StartReady(ctx, process.HTTPOK(http.DefaultClient, "http://"+s.HealthPort.Addr()+"/readyz"))
}

// Freeze makes a whole cluster hang, its pods and its store included.
func (l *Lab) Freeze(name string) error { return l.eachProcess(name, process.Process.Freeze) }

// Thaw undoes Freeze.
func (l *Lab) Thaw(name string) error { return l.eachProcess(name, process.Process.Thaw) }

func (l *Lab) eachProcess(name string, do func(process.Process) error) error {
	s, err := l.find(name)
	if err != nil {
		return err
	}
	for _, p := range l.siteProcesses(s) {
		err = errors.Join(err, do(p))
	}
	return err
}

// Cut makes a site's link to the hub hang in both directions. The site runs on and reaches both stores.
func (l *Lab) Cut(name string) error { return l.onLink(name, process.Process.Freeze) }

// Heal undoes Cut.
func (l *Lab) Heal(name string) error { return l.onLink(name, process.Process.Thaw) }

func (l *Lab) onLink(name string, do func(process.Process) error) error {
	s, err := l.findSpoke(name)
	if err != nil {
		return err
	}
	if !l.link(s).Running() {
		return l.stale()
	}
	return do(l.link(s))
}

func listening(all ...ports.Port) process.Probe {
	return func(ctx context.Context) error {
		for _, port := range all {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", port.Addr())
			if err != nil {
				return err
			}
			_ = conn.Close()
		}
		return nil
	}
}
