package coverage

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func hour(n int64) *metav1.Time { return new(metav1.NewTime(time.Unix(n*3600, 0))) }

func condition(conditionType string, status metav1.ConditionStatus) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: status, LastTransitionTime: *hour(3)}
}

// bare has the PVC shop/data on east, and nothing that protects it.
func bare() *Fleet {
	return &Fleet{
		Clusters:    map[string]*clusterv1.ManagedCluster{"east": {}},
		Inventories: map[string]*lifeboatv1.Inventory{"east": {Namespaces: []string{"shop"}, Claims: &lifeboatv1.Claims{Others: []string{"shop/data"}}}},
		Buckets:     map[string]*lifeboatv1.BackupBucket{"s3": {Status: lifeboatv1.BackupBucketStatus{Verification: lifeboatv1.Verification{Time: hour(5)}}}},
	}
}

func (f *Fleet) backUp(at int64) *lifeboatv1.Backup {
	b := lifeboatv1.Backup{Spec: lifeboatv1.BackupSpec{Bucket: "s3"}, Status: lifeboatv1.BackupStatus{Cluster: "east", Namespaces: []string{"shop"}}}
	b.Status.Run = lifeboatv1.Run{Phase: lifeboatv1.PhaseCompleted, StartTime: hour(at), CompletionTime: hour(at), Volumes: []string{"shop/data"}}
	b.CreationTimestamp, b.Status.Progress.VolumesDone = *hour(at), 1
	f.Backups = append(f.Backups, b)
	return &f.Backups[len(f.Backups)-1]
}

func (f *Fleet) protect() *dr.DRPlacementControlStatus {
	drpc := dr.DRPlacementControl{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "shop"}}
	drpc.Status.Protection = &dr.Protection{Lineage: "a", Live: &dr.Promotion{Cluster: "east"}, Clusters: []dr.PolicyCluster{{Name: "east", S3ProfileName: "s3"}, {Name: "west"}}}
	drpc.Status.ResourceConditions.ResourceMeta.ProtectedPVCs, drpc.Status.LastGroupSyncTime = []string{"data"}, hour(6)
	drpc.Status.Conditions = []metav1.Condition{condition(dr.ConditionProtected, metav1.ConditionTrue), condition(dr.ConditionPeerReady, metav1.ConditionTrue)}
	f.Applications, f.Inventories["east"].Claims = append(f.Applications, drpc), &lifeboatv1.Claims{Replicated: []string{"shop/data"}}
	return &f.Applications[0].Status
}

func (f *Fleet) namespaceAndClaim() (namespace, claim Row) {
	for _, row := range f.Rows() {
		if row.IsNamespace() {
			namespace = row
		} else {
			claim = row
		}
	}
	return namespace, claim
}

func TestOnlyWhatCanBeRecoveredCountsAsCovered(t *testing.T) {
	damaged := []metav1.Condition{condition(lifeboatv1.ConditionVerified, metav1.ConditionFalse)}
	for name, c := range map[string]struct {
		prepare          func(*Fleet)
		namespace, claim Protection
	}{
		"nothing":                     {func(*Fleet) {}, None, None},
		"a backup":                    {func(f *Fleet) { f.backUp(1) }, BackedUp, BackedUp},
		"a failed backup":             {func(f *Fleet) { f.backUp(1).Status.Phase = lifeboatv1.PhaseFailed }, None, None},
		"a partial backup":            {func(f *Fleet) { f.backUp(1).Status.Phase = lifeboatv1.PhasePartiallyFailed }, AtRisk, AtRisk},
		"a damaged backup":            {func(f *Fleet) { f.backUp(1).Status.Conditions = damaged }, AtRisk, AtRisk},
		"a backup being deleted":      {func(f *Fleet) { f.backUp(1).DeletionTimestamp = hour(2) }, None, None},
		"a namesake's backup":         {func(f *Fleet) { f.backUp(1).Status.Cluster = "west" }, None, None},
		"a backup of other PVCs":      {func(f *Fleet) { f.backUp(1).Status.Volumes = []string{"shop/logs"} }, BackedUp, None},
		"a backup that lists no PVCs": {func(f *Fleet) { f.backUp(1).Status.Volumes = nil }, BackedUp, Unknown},
		"a backup by label":           {func(f *Fleet) { f.backUp(1).Spec.LabelSelector = &metav1.LabelSelector{} }, Partial, BackedUp},
		"a backup without Secrets":    {func(f *Fleet) { f.backUp(1).Spec.ExcludedKinds = []string{"secrets"} }, Partial, BackedUp},
		"the copy of such a backup": {func(f *Fleet) {
			original := f.backUp(1)
			original.Spec.ExcludedKinds, original.Status.Stored = []string{"secrets"}, &lifeboatv1.StoredBackup{ID: "1"}
			f.backUp(2).Status.Copy = &lifeboatv1.CopyStatus{From: lifeboatv1.CopySource{Stored: *original.Status.Stored}}
		}, Partial, BackedUp},
		"a namesake that stays behind": {func(f *Fleet) { f.protect(); f.backUp(1).Status.Cluster, f.Inventories = "west", bare().Inventories }, Replicated, None},
		"an application":               {func(f *Fleet) { f.protect() }, Replicated, Replicated},
		"one with no standby":          {func(f *Fleet) { f.protect().Conditions[1].Status = metav1.ConditionFalse }, AtRisk, AtRisk},
		"one that lacks the PVC":       {func(f *Fleet) { f.protect().ResourceConditions = dr.ResourceConditions{} }, Replicated, None},
		"one that has moved":           {func(f *Fleet) { f.protect().Protection.Live.Cluster = "west" }, Standby, Standby},
		"one that is being released":   {func(f *Fleet) { f.protect().Protection.Teardown = dr.TeardownReleasing }, None, None},
		"an excluded namespace":        {func(f *Fleet) { f.Inventories["east"].ExcludedNamespaces = []string{"shop"} }, Excluded, Excluded},
		"an older agent":               {func(f *Fleet) { f.Inventories["east"].Claims = nil }, None, Unknown},
		"a cluster that never spoke":   {func(f *Fleet) { f.Inventories = nil }, "", Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			f := bare()
			c.prepare(f)
			namespace, claim := f.namespaceAndClaim()
			NewWithT(t).Expect([]Protection{namespace.Protection, claim.Protection}).To(Equal([]Protection{c.namespace, c.claim}))
		})
	}
}

func TestTheTimesAreThoseOfWhatIsWhole(t *testing.T) {
	g, f := NewWithT(t), bare()
	f.backUp(1)
	f.backUp(2).Status.Conditions = []metav1.Condition{condition(lifeboatv1.ConditionVerified, metav1.ConditionTrue)}
	f.backUp(4).Status.Phase = lifeboatv1.PhasePartiallyFailed
	_, claim := f.namespaceAndClaim()
	g.Expect(claim).To(And(HaveField("LastBackup", hour(2)), HaveField("LastVerification", hour(5)), HaveField("Stale", true)))

	f.backUp(6)
	f.protect()
	f.Buckets["s3"].Status.Verification.DamagedPoints = []lifeboatv1.DamagedPoints{{Lineage: "a"}}
	f.Drills = []lifeboatv1.DRDrill{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}, Spec: lifeboatv1.DRDrillSpec{DRPCRef: lifeboatv1.LocalReference{Name: "shop"}}}}
	f.Drills[0].Status.LastSuccessfulTime = hour(7)
	_, claim = f.namespaceAndClaim()
	g.Expect(claim).To(And(HaveField("LastBackup", hour(6)), HaveField("LastVerification", BeNil()), HaveField("LastDrill", hour(7))))
}
