package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Install applies manifests to the application's namespace on a cluster, as a person or Helm would.
func (a *App) Install(ctx context.Context, cluster, manifests string) error {
	c := a.Client(cluster)
	if err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.Namespace}}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var object *unstructured.Unstructured
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if object == nil {
			continue
		}
		object.SetNamespace(a.Namespace)
		if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("installer"), client.ForceOwnership); err != nil {
			return fmt.Errorf("install %s %s on %s: %w", object.GetKind(), object.GetName(), cluster, err)
		}
	}
}
