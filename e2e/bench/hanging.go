package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
)

const (
	north = "north"
	// hangingWorks is more than any of the hub manager's controllers has workers.
	hangingWorks = 50
	// hangingRatio is how many times slower the failover may be.
	hangingRatio = 1.5
)

// timeBesideHangingCluster compares the small fleet's failover while a third cluster hangs with the quiet one.
func (b *bench) timeBesideHangingCluster() error {
	if err := b.timeSmallFleet(); err != nil {
		return err
	}
	return b.inLab(func(ctx context.Context, f *app.Fleet) (err error) {
		var hanging hangingCluster
		defer func() { err = errors.Join(err, hanging.close()) }()
		h, err := b.protectBatch(ctx, f, smallFleet)
		if err != nil {
			return err
		}
		if err := hanging.prepare(ctx, f); err != nil {
			return err
		}
		if err := errors.Join(h.loseEast(ctx), hanging.begin(ctx)); err != nil {
			return err
		}
		edited := time.Now()
		took, err := b.timeFailover(ctx, h, "failing over beside a hanging cluster")
		if err := errors.Join(err, hanging.verify(ctx), b.explain(f, edited, smallFleet)); err != nil {
			return err
		}
		b.record(figure{fmt.Sprintf("100 beside a hanging cluster (%.1f s), against the quiet figure", took), took / b.quiet, hangingRatio, times})
		return nil
	})
}

// hangingCluster is a third control plane on a direct link. It is frozen, and then given orders.
type hangingCluster struct {
	hub     client.WithWatch
	cluster *cluster.Cluster
	stop    func() error
}

func (c *hangingCluster) prepare(ctx context.Context, f *app.Fleet) (err error) {
	root := f.Lab.Root()
	c.hub = f.Hub
	c.cluster, c.stop, err = cluster.Run(ctx, filepath.Join(f.Lab.Dir(lab.Hub), north), cluster.Options{Manifests: []string{root.Deploy("crds"), root.Deploy("rbac", "spoke")}})
	if err != nil {
		return err
	}
	config, err := c.cluster.ServiceAccountConfig(ctx, lab.Namespace, "lifeboat-link")
	if err != nil {
		return err
	}
	kubeconfig, err := cluster.EncodeKubeconfig(north, config)
	if err != nil {
		return err
	}
	if err := create(ctx, c.hub,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: north}},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: lab.Namespace, Name: north}, Data: map[string][]byte{lifeboatv1.SecretKubeconfig: kubeconfig}},
		&clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: north, Annotations: map[string]string{lifeboatv1.AnnotationKubeconfigSecret: north}}},
	); err != nil {
		return err
	}
	var works workv1.ManifestWorkList
	return app.Until(ctx, c.hub, &works, func() bool { return slices.ContainsFunc(works.Items, applied) }, client.InNamespace(north))
}

func applied(work workv1.ManifestWork) bool {
	return meta.IsStatusConditionTrue(work.Status.Conditions, workv1.WorkApplied)
}

func (c *hangingCluster) begin(ctx context.Context) error {
	err := c.cluster.APIServer().Freeze()
	for i := 0; i < hangingWorks && err == nil; i++ {
		work := &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: north, Name: fmt.Sprint("hanging-", i), Labels: map[string]string{"hanging": "true"}}}
		work.Spec.Workload.Manifests = []workv1.Manifest{{RawExtension: runtime.RawExtension{
			Raw: fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":%q}}`, work.Name),
		}}}
		err = c.hub.Create(ctx, work)
	}
	return err
}

func (c *hangingCluster) verify(ctx context.Context) error {
	var works workv1.ManifestWorkList
	if err := c.hub.List(ctx, &works, client.InNamespace(north), client.HasLabels{"hanging"}); err != nil {
		return err
	}
	if len(works.Items) != hangingWorks || slices.ContainsFunc(works.Items, applied) {
		return errors.New("the third cluster's orders did not hang")
	}
	return nil
}

func (c *hangingCluster) close() error {
	if c.stop == nil {
		return nil
	}
	return c.stop()
}

func create(ctx context.Context, c client.Client, objects ...client.Object) error {
	for _, object := range objects {
		if err := c.Create(ctx, object); err != nil {
			return fmt.Errorf("create %T %s: %w", object, object.GetName(), err)
		}
	}
	return nil
}
