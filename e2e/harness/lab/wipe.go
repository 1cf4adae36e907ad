package lab

import (
	"context"
	"fmt"
	"os"
)

// Wipe replaces the hub by one at the same address that has Lifeboat installed and no other object.
// The GitOps stand-in forgets what it deployed, as a tool that stood on the hub would.
func (l *Lab) Wipe(ctx context.Context, name string) error {
	if name != Hub {
		return fmt.Errorf("%q can't be wiped: only hub can", name)
	}
	if !l.supervisor().Running() {
		return l.stale()
	}
	hub := l.state.Sites[Hub]
	if err := l.killSite(hub); err != nil {
		return err
	}
	if err := os.RemoveAll(hub.Cluster.DataDir()); err != nil {
		return err
	}
	if err := l.install(ctx, hub, Options{}); err != nil {
		return err
	}
	if err := l.admitSites(ctx); err != nil {
		return err
	}
	return l.startWorkloads(ctx, hub)
}
