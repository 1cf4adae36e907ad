package scenarios

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"
)

var widgetKind = schema.GroupVersionKind{Group: "lab.lifeboat.io", Version: "v1", Kind: "Widget"}

// define installs a CRD that takes any content.
func (s *scene) define(cluster string, kind schema.GroupVersionKind) {
	s.t.Helper()
	s.must(s.Lab.Cluster(cluster).ApplyYAML(s.ctx, fmt.Appendf(nil, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[4]s}
  versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, kind.Group, kind.Version, kind.Kind, strings.ToLower(kind.Kind)+"s")))
}

// operator is a stand-in that keeps a StatefulSet at one replica for as long as the Widget of its name exists.
type operator struct {
	set appsv1.StatefulSet
	// tornDown means that it ran its finalizer, where a real one would delete what it has outside the cluster.
	tornDown atomic.Bool
}

// operate runs an operator for the scene's StatefulSet on both sites.
func (s *scene) operate() *operator {
	s.t.Helper()
	o := &operator{}
	s.must(yaml.Unmarshal([]byte(s.Manifests()), &o.set))
	o.set.Namespace = s.Namespace
	var running sync.WaitGroup
	s.t.Cleanup(running.Wait)
	for _, site := range []string{east, west} {
		running.Go(func() {
			// It fails while there is no Widget, or no site.
			wait.UntilWithContext(s.t.Context(), func(ctx context.Context) { _ = o.reconcile(ctx, s.Client(site)) }, lookEvery)
		})
	}
	return o
}

func (o *operator) reconcile(ctx context.Context, c client.Client) error {
	const finalizer = "lab.lifeboat.io/tear-down"
	widget := &unstructured.Unstructured{}
	widget.SetGroupVersionKind(widgetKind)
	if err := c.Get(ctx, client.ObjectKeyFromObject(&o.set), widget); err != nil {
		return err
	}
	if widget.GetDeletionTimestamp() != nil {
		o.tornDown.Store(true)
		controllerutil.RemoveFinalizer(widget, finalizer)
		return c.Update(ctx, widget)
	}
	if controllerutil.AddFinalizer(widget, finalizer) {
		return c.Update(ctx, widget)
	}
	set := o.set.DeepCopy()
	set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(widget, widgetKind)}
	_, err := controllerutil.CreateOrUpdate(ctx, c, set, func() error {
		set.Spec.Replicas = o.set.Spec.Replicas
		return nil
	})
	return err
}
