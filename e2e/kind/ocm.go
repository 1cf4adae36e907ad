package main

import (
	"context"
	"encoding/base64"
	"path/filepath"
	"slices"
	"strings"
)

const (
	ocmVersion        = "1.3.1"
	ocmNamespace      = "open-cluster-management"
	ocmAgentNamespace = "open-cluster-management-agent"
)

// setUpOCM makes the hub an Open Cluster Management hub and registers both spokes, unless that has been done.
func (l *lab) setUpOCM(ctx context.Context) error {
	if err := l.installOCMChart(ctx, hub, "cluster-manager", "", "--set=replicaCount=1,createBootstrapSA=true"); err != nil {
		return err
	}
	if err := l.await(ctx, hub, "condition=HubRegistrationDegraded=False", "clustermanager/cluster-manager"); err != nil {
		return err
	}
	bootstrap, err := l.bootstrapKubeconfig(ctx)
	if err != nil {
		return err
	}
	err = each(spokes, func(spoke cluster) error {
		return l.installOCMChart(ctx, spoke, "klusterlet", bootstrap, "--set=klusterlet.clusterName="+string(spoke), "--set-file=bootstrapHubKubeConfig=-")
	})
	if err != nil {
		return err
	}
	return each(spokes, func(spoke cluster) error { return l.accept(ctx, spoke) })
}

// installOCMChart takes a chart from a Helm repository, or from a directory that has it by name.
func (l *lab) installOCMChart(ctx context.Context, on cluster, name, input string, values ...string) error {
	if installed, err := l.has(ctx, on, "deployment", name, "--namespace", ocmNamespace); err != nil || installed {
		return err
	}
	args := []string{name, filepath.Join(l.ocmCharts, name)}
	if strings.Contains(l.ocmCharts, "://") {
		args = []string{name, name, "--repo", l.ocmCharts, "--version", ocmVersion}
	}
	args = slices.Concat(args, values, []string{"--kube-context", on.context(), "--namespace", ocmNamespace, "--set=images.tag=v" + ocmVersion})
	objects, err := l.output(ctx, input, "helm", append([]string{"template"}, args...)...)
	if err != nil {
		return err
	}
	if err := l.preload(ctx, on, objects); err != nil {
		return err
	}
	_, err = l.output(ctx, input, "helm", append([]string{"upgrade", "--install", "--create-namespace"}, args...)...)
	return err
}

// bootstrapKubeconfig names the hub as a pod reaches it.
func (l *lab) bootstrapKubeconfig(ctx context.Context) (string, error) {
	token, err := l.kubectl(ctx, hub, "create", "token", "agent-registration-bootstrap", "--namespace", ocmNamespace, "--duration=24h")
	if err != nil {
		return "", err
	}
	ca, err := l.kubectl(ctx, hub, "get", "configmap/kube-root-ca.crt", "--namespace", ocmNamespace, `--output=jsonpath={.data.ca\.crt}`)
	return manifest("bootstrap", map[string]string{
		"Server": hub.server(), "CA": base64.StdEncoding.EncodeToString([]byte(ca)), "Token": strings.TrimSpace(token),
	}), err
}

// accept does what an administrator does once a klusterlet has asked to join.
func (l *lab) accept(ctx context.Context, spoke cluster) error {
	managed := "managedcluster/" + string(spoke)
	return eventually(ctx, func(ctx context.Context) error {
		if _, err := l.kubectl(ctx, hub, "patch", managed, "--type=merge", `--patch={"spec":{"hubAcceptsClient":true}}`); err != nil {
			return err
		}
		// The add-on's requests are left to OCM.
		requests, err := l.kubectl(ctx, hub, "get", "csr", "--output=name",
			"--selector=!open-cluster-management.io/addon-name,open-cluster-management.io/cluster-name="+string(spoke))
		if err == nil && requests != "" {
			_, err = l.kubectl(ctx, hub, "certificate", append([]string{"approve"}, strings.Fields(requests)...)...)
		}
		if err == nil {
			_, err = l.kubectl(ctx, hub, "wait", managed, "--for=condition=ManagedClusterConditionAvailable", "--timeout=10s")
		}
		return err
	})
}

// stopKlusterlet also stops its operator, which would start it again.
func (l *lab) stopKlusterlet(ctx context.Context, on cluster) error {
	return each([][2]string{{ocmNamespace, "klusterlet"}, {ocmAgentNamespace, "klusterlet-agent"}}, func(deployment [2]string) error {
		namespace, name := deployment[0], deployment[1]
		if _, err := l.kubectl(ctx, on, "scale", "deployment", name, "--namespace", namespace, "--replicas=0"); err != nil {
			return err
		}
		if err := l.remove(ctx, on, "pods", "--namespace", namespace, "--selector=app="+name); err != nil {
			return err
		}
		// Its successor would wait minutes for the lease.
		return l.remove(ctx, on, "leases", "--all", "--namespace", namespace)
	})
}

func (l *lab) startKlusterlet(ctx context.Context, on cluster) error {
	_, err := l.kubectl(ctx, on, "scale", "deployment/klusterlet", "--namespace", ocmNamespace, "--replicas=1")
	return err
}
