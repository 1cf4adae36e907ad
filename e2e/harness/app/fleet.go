package app

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	groupv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumegroupsnapshot/v1"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rulev1 "github.com/lifeboat-dr/lifeboat/api/apps/v1"
	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// Timeout bounds every wait. It is there to end a stuck run, not to measure one. With twenty
// scenarios on two cores, a relocation and its first point can take over two minutes.
const Timeout = 4 * time.Minute

const retryEvery = 50 * time.Millisecond

// Fleet is a lab with an administrator's client for each cluster.
type Fleet struct {
	Lab     *lab.Lab
	Hub     client.WithWatch
	clients map[string]client.WithWatch
}

// Connect makes clients for the lab's clusters.
func Connect(l *lab.Lab) (*Fleet, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, replicationv1.AddToScheme, snapshotv1.AddToScheme, clusterv1.Install, clusterv1beta1.Install, workv1.Install,
		dr.AddToScheme, lifeboatv1.AddToScheme, rulev1.AddToScheme, viewv1.AddToScheme, groupv1.AddToScheme,
	)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	f := &Fleet{Lab: l, clients: map[string]client.WithWatch{}}
	for _, name := range append(l.Spokes(), lab.Hub) {
		c, err := client.NewWithWatch(l.Config(name), client.Options{Scheme: scheme})
		if err != nil {
			return nil, err
		}
		f.clients[name] = c
	}
	f.Hub = f.clients[lab.Hub]
	return f, nil
}

// AllowTenants lets the Backups and Restores of every namespace use the lab's two buckets.
func (f *Fleet) AllowTenants(ctx context.Context) (err error) {
	for _, name := range []string{lab.East, lab.West} {
		bucket := &lifeboatv1.BackupBucket{ObjectMeta: metav1.ObjectMeta{Name: name}}
		err = errors.Join(err, f.Hub.Patch(ctx, bucket, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"allowedNamespaces":["*"]}}`))))
	}
	return err
}

// Client is the client for a cluster.
func (f *Fleet) Client(cluster string) client.WithWatch { return f.clients[cluster] }

// AdminNamespace runs the plugin's command of that name with a verb, such as add. It creates the namespace if need be.
func (f *Fleet) AdminNamespace(ctx context.Context, verb, name string) error {
	if err := f.Hub.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	plugin := exec.CommandContext(ctx, f.Lab.Root().Bin("kubectl-lifeboat"), "admin-namespace", verb, name, "--kubeconfig", f.Lab.Kubeconfig(lab.Hub))
	if output, err := plugin.CombinedOutput(); err != nil {
		return fmt.Errorf("admin-namespace %s %s: %w: %s", verb, name, err, output)
	}
	return nil
}

// Until fills list again after each change to its objects, until holds is true or Timeout ends. It outlasts a server's outage.
func Until(ctx context.Context, c client.WithWatch, list client.ObjectList, holds func() bool, options ...client.ListOption) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	for {
		err := follow(ctx, c, list, holds, options)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		case <-time.After(retryEvery):
		}
	}
}

func follow(ctx context.Context, c client.WithWatch, list client.ObjectList, holds func() bool, options []client.ListOption) error {
	if err := c.List(ctx, list, options...); err != nil || holds() {
		return err
	}
	from := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}}
	watch, err := c.Watch(ctx, list, from.ApplyOptions(options))
	if err != nil {
		return err
	}
	defer watch.Stop()
	for range watch.ResultChan() {
		if err := c.List(ctx, list, options...); err != nil || holds() {
			return err
		}
	}
	return errors.New("the watch ended")
}

// Named narrows a list to one object.
func Named(namespace, name string) client.ListOption {
	return new(client.ListOptions).ApplyOptions([]client.ListOption{client.InNamespace(namespace), client.MatchingFields{"metadata.name": name}})
}
