package cluster_test

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
)

const manifests = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: guest, namespace: shop}}
---
# The namespace comes last on purpose.
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata: {name: east}
spec: {hubAcceptsClient: true}
`

func TestObjectsAndTokensSurviveAKill(t *testing.T) {
	ctx := t.Context()
	root, err := checkout.Find()
	if err != nil {
		t.Fatal(err)
	}
	c := cluster.ForTest(t, cluster.Options{Controllers: true, Manifests: []string{root.OCMCRDs()}})
	if err := c.ApplyYAML(ctx, []byte(manifests)); err != nil {
		t.Fatal(err)
	}
	guest, err := c.ServiceAccountConfig(ctx, "shop", "guest")
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Kill(); err != nil {
		t.Fatal(err)
	}
	if err := c.Start(ctx); err != nil {
		t.Fatal(err)
	}
	// Forbidden rather than Unauthorized: the account is still known, and RBAC is on.
	_, err = kubernetes.NewForConfigOrDie(guest).CoreV1().Secrets("shop").List(ctx, metav1.ListOptions{})
	if !apierrors.IsForbidden(err) {
		t.Fatalf("listing Secrets with no role: got %v, want Forbidden", err)
	}
}
