package node

import (
	"context"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// dataRef names a Secret or a ConfigMap in the pod's namespace.
type dataRef struct {
	secret   bool
	name     string
	optional *bool
}

func (w *worker) data(ctx context.Context, ref dataRef) (map[string][]byte, error) {
	key := client.ObjectKey{Namespace: w.pod.Namespace, Name: ref.name}
	data := map[string][]byte{}
	var err error
	if ref.secret {
		var secret corev1.Secret
		err = w.node.cluster.Get(ctx, key, &secret)
		maps.Copy(data, secret.Data)
	} else {
		var configMap corev1.ConfigMap
		err = w.node.cluster.Get(ctx, key, &configMap)
		maps.Copy(data, configMap.BinaryData)
		for name, value := range configMap.Data {
			data[name] = []byte(value)
		}
	}
	if apierrors.IsNotFound(err) && ptr.Deref(ref.optional, false) {
		return data, nil
	}
	return data, err
}

// pick returns a key's value. A missing key is an error unless the reference is optional.
func (ref dataRef) pick(data map[string][]byte, key string) ([]byte, bool, error) {
	value, ok := data[key]
	if !ok && !ptr.Deref(ref.optional, false) {
		return nil, false, fmt.Errorf("%s has no key %q", ref.name, key)
	}
	return value, ok, nil
}

func (w *worker) fillEnv(ctx context.Context, spec corev1.Container, box *sandbox) error {
	for _, from := range spec.EnvFrom {
		var ref dataRef
		if from.SecretRef != nil {
			ref = dataRef{true, from.SecretRef.Name, from.SecretRef.Optional}
		} else {
			ref = dataRef{false, from.ConfigMapRef.Name, from.ConfigMapRef.Optional}
		}
		data, err := w.data(ctx, ref)
		if err != nil {
			return err
		}
		for name, value := range data {
			box.env[from.Prefix+name] = box.value(ref, value)
		}
	}
	for _, variable := range spec.Env {
		if err := w.setEnv(ctx, variable, box); err != nil {
			return fmt.Errorf("variable %s: %w", variable.Name, err)
		}
	}
	return nil
}

// value leaves secrets alone, since a random key may look like a path.
func (b *sandbox) value(ref dataRef, value []byte) string {
	if ref.secret {
		return string(value)
	}
	return b.mounts.rewrite(string(value))
}

func (w *worker) setEnv(ctx context.Context, variable corev1.EnvVar, box *sandbox) (err error) {
	var ref dataRef
	var key string
	switch from := variable.ValueFrom; {
	case from == nil:
		box.env[variable.Name] = box.expand(box.mounts.rewrite(variable.Value))
		return nil
	case from.FieldRef != nil:
		box.env[variable.Name], err = field(w.pod, from.FieldRef.FieldPath)
		return err
	case from.SecretKeyRef != nil:
		ref, key = dataRef{true, from.SecretKeyRef.Name, from.SecretKeyRef.Optional}, from.SecretKeyRef.Key
	case from.ConfigMapKeyRef != nil:
		ref, key = dataRef{false, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional}, from.ConfigMapKeyRef.Key
	default:
		return fmt.Errorf("the lab does not support the source %v", from)
	}
	data, err := w.data(ctx, ref)
	if err != nil {
		return err
	}
	value, ok, err := ref.pick(data, key)
	if ok {
		box.env[variable.Name] = box.value(ref, value)
	}
	return err
}

func field(pod *corev1.Pod, path string) (string, error) {
	path, key, _ := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	value, ok := map[string]string{
		"metadata.name":           pod.Name,
		"metadata.namespace":      pod.Namespace,
		"metadata.uid":            string(pod.UID),
		"metadata.labels":         pod.Labels[key],
		"metadata.annotations":    pod.Annotations[key],
		"spec.nodeName":           pod.Spec.NodeName,
		"spec.serviceAccountName": pod.Spec.ServiceAccountName,
		"status.hostIP":           loopback,
		"status.podIP":            loopback,
	}[path]
	if !ok {
		return "", fmt.Errorf("the lab does not support the field %s", path)
	}
	return value, nil
}
