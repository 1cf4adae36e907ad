package backup

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

// replacingFaults names the namespaces in which a Restore is replacing data. Their workloads would be captured with no replicas.
func (b Backup) replacingFaults(ctx context.Context) (faults []string) {
	if b.Stopped != nil {
		return nil
	}
	var namespaces corev1.NamespaceList
	if err := b.Live.List(ctx, &namespaces); err != nil {
		return []string{fmt.Sprintf("it is not known whether a Restore was replacing data meanwhile (%v): take a new backup", err)}
	}
	for i := range namespaces.Items {
		if namespace := &namespaces.Items[i]; workload.SuspendedByRestore(namespace) && slices.Contains(b.Order.Namespaces, namespace.Name) {
			faults = append(faults, "a Restore had stopped workloads in namespace "+namespace.Name+" to replace their data: take a new backup once it has ended")
		}
	}
	return faults
}
