package backupbucket

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// report is one live agent's probe of the bucket's current configuration.
type report struct {
	cluster string
	probe   lifeboatv1.StoreProbe
}

// readyCondition follows the worst report: a configuration fault first, then an outage, then success.
func readyCondition(reports []report, key types.NamespacedName) conditions.Condition {
	if len(reports) == 0 {
		return conditions.Unknown(string(lifeboatv1.BucketNotProbed),
			"No live agent has probed the bucket: if this lasts, check the condition %s of the ManagedClusters", lifeboatv1.ConditionAgentReady)
	}
	worst := slices.MaxFunc(reports, func(a, b report) int { return severity(a.probe.Reason) - severity(b.probe.Reason) })
	if worst.probe.Reason != lifeboatv1.BucketReady {
		return conditions.False(string(worst.probe.Reason), "Cluster %s: %s", worst.cluster, worst.probe.Message)
	}
	return conditions.True(string(lifeboatv1.BucketReady), "The agents can write, read and delete. "+keepKey, key)
}

func severity(reason lifeboatv1.BucketReason) int {
	switch {
	case reason == lifeboatv1.BucketReady:
		return 0
	case reason == lifeboatv1.BucketNotFound:
		// Only the keeper knows why it could not create the bucket.
		return 2
	case reason.IsFault():
		return 3
	}
	return 1
}
