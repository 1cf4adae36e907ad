package drpolicy

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

type world struct {
	fleet.Fleet
	policy ramendrv1.DRPolicy
}

func newWorld() *world {
	w := &world{Fleet: fleet.Fleet{
		Clusters: map[string]*clusterv1.ManagedCluster{}, DRClusters: map[string]*ramendrv1.DRCluster{}, Buckets: map[string]*lifeboatv1.BackupBucket{},
	}}
	w.policy.Spec.DRClusters, w.policy.Spec.SchedulingInterval = []string{"east", "west"}, "5m"
	for _, name := range w.policy.Spec.DRClusters {
		w.Clusters[name] = &clusterv1.ManagedCluster{}
		w.DRClusters[name] = &ramendrv1.DRCluster{Spec: ramendrv1.DRClusterSpec{S3ProfileName: name}}
		w.bucket(name, lifeboatv1.BucketReady)
	}
	return w
}

func (w *world) bucket(name string, reason lifeboatv1.BucketReason) *world {
	w.Buckets[name] = &lifeboatv1.BackupBucket{}
	conditions.Condition{Reason: string(reason)}.Set(&w.Buckets[name].Status.Conditions, lifeboatv1.ConditionReady, 0)
	return w
}

func (w *world) validated() *world {
	var validated conditions.Condition
	w.policy.Status.Clusters, validated = evaluate(&w.Fleet, &w.policy, []string{"shop/shop"})
	validated.Set(&w.policy.Status.Conditions, ramendrv1.ConditionValidated, 0)
	return w
}

func TestOnlyFaultsOfConfigurationSpoilAPolicy(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*world)
		want   string
	}{
		"all is well": {func(*world) {}, fleet.ReasonSucceeded},
		"2021 spelling": {func(w *world) {
			w.policy.Spec.DRClusterSet, w.policy.Spec.DRClusters, w.DRClusters = w.Members(&w.policy), nil, nil
		}, fleet.ReasonSucceeded},
		"no interval": {func(w *world) { w.policy.Spec.SchedulingInterval = "" }, fleet.ReasonSucceeded},
		"bad selector": {func(w *world) {
			w.policy.Spec.ReplicationClassSelector.MatchLabels = map[string]string{"not a label": ""}
		}, reasonInvalidSelector},
		"no ManagedCluster":      {func(w *world) { delete(w.Clusters, "west") }, fleet.ReasonClusterNotFound},
		"a lost cluster removed": {func(w *world) { delete(w.Clusters, "west"); w.DRClusters["west"].Spec.Lost = true }, fleet.ReasonSucceeded},
		"no DRCluster":           {func(w *world) { delete(w.DRClusters, "west") }, reasonDRClusterNotFound},
		"no bucket":              {func(w *world) { delete(w.Buckets, "west") }, fleet.ReasonBucketNotFound},
		"wrong credentials":      {func(w *world) { w.validated().bucket("west", lifeboatv1.BucketWrongCredentials) }, fleet.ReasonBucketNotUsable},
		"never probed":           {func(w *world) { w.bucket("west", lifeboatv1.BucketNotProbed) }, fleet.ReasonBucketNotProbed},
		"probed before an edit":  {func(w *world) { w.Buckets["west"].Generation++ }, fleet.ReasonBucketNotProbed},
		"a fault before a wait":  {func(w *world) { delete(w.bucket("east", lifeboatv1.BucketNotProbed).Buckets, "west") }, fleet.ReasonBucketNotFound},
		"the store is dead":      {func(w *world) { w.bucket("west", lifeboatv1.BucketUnreachable) }, fleet.ReasonSucceeded},
		"every agent has died":   {func(w *world) { w.validated().bucket("west", lifeboatv1.BucketNotProbed) }, fleet.ReasonSucceeded},
		"a new, unprobed bucket": {func(w *world) {
			w.validated().bucket("new", lifeboatv1.BucketNotProbed).DRClusters["west"].Spec.S3ProfileName = "new"
		}, fleet.ReasonBucketNotProbed},
		"deleted with its buckets while in use": {func(w *world) {
			w.validated()
			w.policy.DeletionTimestamp, w.Buckets = new(metav1.Now()), nil
		}, reasonHeld},
	} {
		w := newWorld()
		test.change(w)
		got := conditions.Of(w.validated().policy.Status.Conditions, ramendrv1.ConditionValidated)
		if got.Reason != test.want || got.IsTrue() != (test.want == fleet.ReasonSucceeded || test.want == reasonHeld) {
			t.Errorf("%s: got %v, want %s", name, got, test.want)
		}
	}
}
