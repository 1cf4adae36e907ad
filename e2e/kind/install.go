package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const (
	system     = "lifeboat-system"
	release    = "lifeboat"
	repository = "lifeboat"
)

// install installs or upgrades Lifeboat as docs/getting-started/install.md says. Another suffix gives the same image another tag.
func (l *lab) install(ctx context.Context, suffix string) error {
	built, err := l.loadArchive(ctx, l.archive)
	if err != nil {
		return err
	}
	tag, err := l.distribute(ctx, built, repository, suffix, clusters)
	if err != nil {
		return err
	}
	image := repository + ":" + tag
	err = l.run(ctx, "helm", "upgrade", "--install", release, l.chart, "--kube-context", hub.context(), "--namespace", system, "--create-namespace",
		"--set-string", "image.repository="+repository+",image.tag="+tag, "--wait", "--timeout", timeout.String())
	if err != nil {
		return err
	}
	if err := l.awaitRollout(ctx, hub, "lifeboat-hub", image); err != nil {
		return err
	}
	return each(spokes, func(spoke cluster) error {
		if !l.ocm {
			err := l.run(ctx, "kubectl-lifeboat", "join", string(spoke), "--hub-context", hub.context(), "--context", spoke.context(),
				"--timeout", timeout.String(), "--image", image, "--server", spoke.server())
			if err != nil {
				return err
			}
		}
		if err := l.awaitRollout(ctx, spoke, "lifeboat-agent", image); err != nil {
			return err
		}
		return l.await(ctx, hub, "condition=LifeboatAgentReady", "managedcluster", string(spoke))
	})
}

// awaitRollout waits until a component's pods are all ready and of one image.
func (l *lab) awaitRollout(ctx context.Context, on cluster, component, image string) error {
	return eventually(ctx, func(ctx context.Context) error {
		text, err := l.kubectl(ctx, on, "get", "pods", "--namespace", system, "--selector=app.kubernetes.io/name="+component,
			`--output=jsonpath={range .items[*]}{.spec.containers[0].image},ready={.status.containerStatuses[0].ready} {end}`)
		if pods := slices.Compact(strings.Fields(text)); err == nil && !slices.Equal(pods, []string{image + ",ready=true"}) {
			err = fmt.Errorf("waiting for %s to run %s, and its pods are %v", component, image, pods)
		}
		return err
	})
}

// removeLifeboat takes the hub manager away first, and then the agents, by force since they still protect an application.
func (l *lab) removeLifeboat(ctx context.Context) error {
	err := l.run(ctx, "helm", "uninstall", release, "--kube-context", hub.context(), "--namespace", system, "--wait", "--timeout", timeout.String())
	if err != nil {
		return err
	}
	if l.ocm {
		if err := l.remove(ctx, hub, "clustermanagementaddon", "lifeboat", "--cascade=foreground"); err != nil {
			return err
		}
		return l.remove(ctx, hub, "addontemplates,addondeploymentconfigs,managedclustersetbindings,clusterroles,clusterrolebindings",
			"--namespace", system, "--selector=app.kubernetes.io/name=lifeboat-addon")
	}
	return each(spokes, func(spoke cluster) error {
		return l.run(ctx, "kubectl-lifeboat", "leave", string(spoke), "--force", "--hub-context", hub.context(), "--context", spoke.context())
	})
}
