package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

// direct is the name under which the hub joins itself by a direct link.
const direct = "direct"

// loseKlusterlet takes the standby's klusterlet away for a while, and leaves its agent alive.
func (s *story) loseKlusterlet(ctx context.Context) error {
	err := s.stopKlusterlet(ctx, west)
	if err == nil {
		err = s.awaitDRPC(ctx, app.IsFalse(dr.ConditionPeerReady, dr.ReasonWaitingForLink))
	}
	if err == nil {
		if findings, failed := s.output(ctx, "", "kubectl-lifeboat", "doctor"); failed == nil || !strings.Contains(findings, "klusterlet applies no") {
			err = fmt.Errorf("doctor does not blame the klusterlet:\n%s", findings)
		}
	}
	if err := errors.Join(err, s.startKlusterlet(ctx, west)); err != nil {
		return err
	}
	return s.awaitSync(ctx, dr.PhaseDeployed)
}

// linkDirectly requires that a direct link carries orders after OCM has given its cluster up, and that the two leave each other alone.
func (l *lab) linkDirectly(ctx context.Context) error {
	const managed = "managedcluster/" + direct
	membership := []string{direct, "--hub-context", hub.context(), "--context", hub.context(), "--timeout", timeout.String()}
	if err := l.run(ctx, "kubectl-lifeboat", append([]string{"join", "--server", hub.server()}, membership...)...); err != nil {
		return err
	}
	// OCM waits for five of these.
	if _, err := l.kubectl(ctx, hub, "patch", managed, "--type=merge", `--patch={"spec":{"leaseDurationSeconds":1}}`); err != nil {
		return err
	}
	if err := l.await(ctx, hub, "condition=ManagedClusterConditionAvailable=Unknown", managed); err != nil {
		return err
	}
	if err := l.complete(ctx, "backup", "direct-backup", direct); err != nil {
		return err
	}
	if err := l.checkAtRest(ctx, managed); err != nil {
		return err
	}
	if installed, err := l.has(ctx, hub, "managedclusteraddons", "--namespace", direct); err != nil || installed {
		return errors.Join(err, errors.New("the add-on must stay off a cluster that has joined"))
	}
	if err := l.run(ctx, "kubectl-lifeboat", "doctor"); err != nil {
		return err
	}
	if err := l.run(ctx, "kubectl-lifeboat", append([]string{"leave"}, membership...)...); err != nil {
		return err
	}
	return l.await(ctx, hub, "delete", managed)
}

// checkAtRest requires that nobody writes to an object of the hub for three heartbeats.
func (l *lab) checkAtRest(ctx context.Context, object string) error {
	before, err := l.kubectl(ctx, hub, "get", object, "--output=yaml")
	if err != nil {
		return err
	}
	time.Sleep(3 * lifeboatv1.HeartbeatInterval)
	after, err := l.kubectl(ctx, hub, "get", object, "--output=yaml")
	if err == nil && after != before {
		err = fmt.Errorf("%s was\n%s\nand is\n%s", object, before, after)
	}
	return err
}
