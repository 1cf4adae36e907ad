package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
)

// Apply applies YAML files, and the *.yaml files directly in directories, as ApplyYAML does.
func (c *Cluster) Apply(ctx context.Context, paths ...string) error {
	var all []byte
	for _, path := range paths {
		files, err := yamlFiles(path)
		if err != nil {
			return fmt.Errorf("%w: run make build, or run make test for the tests", err)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			all = append(append(all, text...), "\n---\n"...)
		}
	}
	return c.ApplyYAML(ctx, all)
}

func yamlFiles(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".yaml" {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, err
}

// ApplyYAML applies documents on the server side. Namespaces and CRDs go first, and it returns once the CRDs are served.
func (c *Cluster) ApplyYAML(ctx context.Context, documents []byte) error {
	foundations, others, err := decode(documents)
	if err != nil {
		return err
	}
	if err := c.apply(ctx, foundations); err != nil {
		return err
	}
	if err := process.Await(ctx, "the CRDs", func(context.Context) error { return c.serves(foundations) }); err != nil {
		return err
	}
	return c.apply(ctx, others)
}

const crdKind = "CustomResourceDefinition"

func decode(documents []byte) (foundations, others []*unstructured.Unstructured, err error) {
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(documents))
	for {
		var object *unstructured.Unstructured
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return foundations, others, nil
		case err != nil:
			return nil, nil, err
		case object == nil:
		case object.GetKind() == crdKind || object.GetKind() == "Namespace":
			foundations = append(foundations, object)
		default:
			others = append(others, object)
		}
	}
}

func (c *Cluster) apply(ctx context.Context, objects []*unstructured.Unstructured) error {
	api, err := client.New(c.Config(), client.Options{})
	if err != nil {
		return err
	}
	for _, object := range objects {
		err := api.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("lab"), client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// serves asks discovery, which lags behind the Established condition. The client is new, as one caches a group's versions.
func (c *Cluster) serves(objects []*unstructured.Unstructured) error {
	api, err := client.New(c.Config(), client.Options{})
	if err != nil {
		return err
	}
	for _, object := range objects {
		if object.GetKind() != crdKind {
			continue
		}
		group, _, groupErr := unstructured.NestedString(object.Object, "spec", "group")
		kind, _, kindErr := unstructured.NestedString(object.Object, "spec", "names", "kind")
		_, mapErr := api.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
		err = errors.Join(err, groupErr, kindErr, mapErr)
	}
	return err
}
