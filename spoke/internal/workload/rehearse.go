package workload

import (
	"context"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// KeyPurpose derives a Copy's Keys from those of the stores.
const KeyPurpose = "stopped pods"

// IsNote reports whether an annotation is one of a stop's.
func IsNote(key string) bool { return strings.HasPrefix(key, domain) }

// Restart undoes the stop of a copy's workloads. Unlike Resume it leaves the gate and the bare
// pods alone, so it is safe for a copy in other namespaces that has the original's ID.
func (s Stopper) Restart(ctx context.Context, c Copy) (failures error) {
	for _, namespace := range c.Namespaces {
		failures = errors.Join(failures, s.restart(ctx, c, namespace))
	}
	return failures
}

// Unseal returns the bare pod that was stopped in a namespace, from the data of the Secret with StashLabel.
func (c Copy) Unseal(namespace string, data map[string][]byte) (*corev1.Pod, error) {
	bare := &corev1.Pod{}
	sealed := func(key []byte) bool { return hmac.Equal(data[sealKey], seal(key, namespace, data[stashKey])) }
	if !slices.ContainsFunc(c.Keys, sealed) || json.Unmarshal(data[stashKey], bare) != nil {
		return nil, errors.New("it was not sealed with the key of any store that this cluster has: wait for the stores, or delete it")
	}
	bare.Namespace = namespace
	return bare, nil
}
