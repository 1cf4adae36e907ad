package main

import (
	"context"
	"encoding/json"
	"fmt"
)

// setUpOCM makes the hub an Open Cluster Management hub and registers both spokes. Its images come from OCM's registry.
func (l *lab) setUpOCM(ctx context.Context) error {
	if ready, err := l.has(ctx, hub, "deployment", "cluster-manager", "--namespace=open-cluster-management"); err != nil {
		return err
	} else if !ready {
		if err := l.run(ctx, "clusteradm", "init", "--wait", "--context", hub.context()); err != nil {
			return err
		}
	}
	text, err := l.output(ctx, "", "clusteradm", "get", "token", "--output=json", "--context", hub.context())
	if err != nil {
		return err
	}
	var invitation struct {
		Token  string `json:"hub-token"`
		Server string `json:"hub-apiserver"`
	}
	if err := json.Unmarshal([]byte(text), &invitation); err != nil {
		return fmt.Errorf("read the answer of clusteradm get token: %w", err)
	}
	return each(spokes, func(spoke cluster) error {
		if joined, err := l.has(ctx, hub, "managedcluster", string(spoke)); err != nil || joined {
			return err
		}
		// The token names the hub by a port of the host, which a pod can't reach.
		err := l.run(ctx, "clusteradm", "join", "--wait", "--context", spoke.context(), "--cluster-name", string(spoke),
			"--hub-token", invitation.Token, "--hub-apiserver", invitation.Server, "--force-internal-endpoint-lookup")
		if err != nil {
			return err
		}
		return l.run(ctx, "clusteradm", "accept", "--wait", "--context", hub.context(), "--clusters", string(spoke))
	})
}
