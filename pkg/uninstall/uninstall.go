// Package uninstall stops the hub manager or an agent for good, and removes the finalizers that nothing would remove
// afterwards. Orders, ledgers and the annotations on PVs stay, so a new installation adopts them.
package uninstall

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/pkg/durationflag"
)

const pollInterval = 250 * time.Millisecond

// Main is a program's subcommand uninstall. It returns the exit code.
func Main(args []string, run func(context.Context, client.Client) error, kinds ...func(*runtime.Scheme) error) int {
	log.SetLogger(logr.Discard())
	flags := flag.NewFlagSet("uninstall", flag.ExitOnError)
	config.RegisterFlags(flags)
	// Two attempts fit into Helm's five minutes.
	var timeout time.Duration
	flags.Var(durationflag.New(&timeout, 2*time.Minute), "timeout", "How long to try.")
	_ = flags.Parse(args) // It exits on an error.
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()

	var api client.Client
	cluster, err := config.GetConfig()
	if err == nil {
		api, err = Connect(cluster, kinds...)
	}
	if err == nil {
		err = run(ctx, api)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "Cannot uninstall:", err)
		return 1
	}
	return 0
}

// Connect returns a client with no rate limit, of the kinds that this package needs and any others.
func Connect(cluster *rest.Config, kinds ...func(*runtime.Scheme) error) (client.Client, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, autoscalingv1.AddToScheme, lifeboatv1.AddToScheme, ramendrv1.AddToScheme)
	builder.Register(kinds...)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	cluster = rest.CopyConfig(cluster)
	cluster.QPS = -1
	return client.New(cluster, client.Options{Scheme: scheme})
}

// Stop scales a Deployment to nothing and waits for its pods, which would put their finalizers back.
func Stop(ctx context.Context, api client.Client, name string) error {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: deploy.Namespace, Name: name}}
	none := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":0}}`))
	if err := api.SubResource("scale").Patch(ctx, deployment, none, client.WithSubResourceBody(&autoscalingv1.Scale{})); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("stop Deployment %s: %w", name, err)
	}
	return Await(ctx, func() error {
		var pods corev1.PodList
		if err := api.List(ctx, &pods, client.InNamespace(deploy.Namespace), client.MatchingLabels{"app.kubernetes.io/name": name}); err != nil {
			return err
		}
		alive := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
			return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
		})
		if len(alive) > 0 {
			return fmt.Errorf("pod %s/%s has not ended: if its node is dead, delete the node", deploy.Namespace, alive[0].Name)
		}
		return nil
	})
}

// Await repeats check until it succeeds. When ctx ends, it returns the last error of check.
func Await(ctx context.Context, check func() error) error {
	var lastErr error
	for {
		err := check()
		if err == nil {
			return nil
		}
		if lastErr == nil || ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded) {
			lastErr = err
		}
		select {
		case <-ctx.Done():
			return lastErr
		case <-time.After(pollInterval):
		}
	}
}

// RemoveFinalizers removes our finalizers from all objects of the given kinds. It skips kinds that the cluster does not have.
func RemoveFinalizers(ctx context.Context, api client.Client, kinds []schema.GroupKind, ours func(finalizer string) bool, options ...client.ListOption) error {
	for _, kind := range kinds {
		mapping, err := api.RESTMapper().RESTMapping(kind)
		if meta.IsNoMatchError(err) {
			continue
		} else if err != nil {
			return err
		}
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(mapping.GroupVersionKind)
		if err := api.List(ctx, &list, options...); err != nil {
			return err
		}
		for _, object := range list.Items {
			if !slices.ContainsFunc(object.Finalizers, ours) {
				continue
			}
			if err := removeFinalizers(ctx, api, mapping.GroupVersionKind, client.ObjectKeyFromObject(&object), ours); err != nil {
				return fmt.Errorf("remove the finalizer of %s %s: %w", kind.Kind, client.ObjectKeyFromObject(&object), err)
			}
		}
	}
	return nil
}

func removeFinalizers(ctx context.Context, api client.Client, kind schema.GroupVersionKind, key client.ObjectKey, ours func(string) bool) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object := &metav1.PartialObjectMetadata{}
		object.SetGroupVersionKind(kind)
		if err := api.Get(ctx, key, object); err != nil {
			return err
		}
		// The optimistic lock preserves a finalizer that someone else adds meanwhile.
		patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
		object.Finalizers = slices.DeleteFunc(object.Finalizers, ours)
		return api.Patch(ctx, object, patch)
	}))
}
