package tenancy

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// List names, in order, the admin namespaces and those that were.
func (a Admins) List(ctx context.Context) (admins, former []string) {
	var config corev1.ConfigMap
	if a.grants != nil {
		_ = a.grants.cache.Get(ctx, a.grants.key, &config, client.UnsafeDisableDeepCopy) // One that does not exist reads as empty.
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(a.own), maps.Keys(config.Data))))) {
		if a.IsAdmin(name) {
			admins = append(admins, name)
		} else {
			former = append(former, name)
		}
	}
	return admins, former
}
