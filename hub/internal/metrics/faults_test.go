package metrics

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func TestOnlyFaultsHaveASeries(t *testing.T) {
	g, scheme := NewWithT(t), runtime.NewScheme()
	g.Expect(errors.Join(dr.AddToScheme(scheme), lifeboatv1.AddToScheme(scheme))).To(Succeed())
	cluster, backup := &dr.DRCluster{ObjectMeta: metav1.ObjectMeta{Name: "east"}}, &lifeboatv1.Backup{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "b"}}
	conditions.False("InvalidCIDR", "").Set(&cluster.Status.Conditions, dr.ConditionValidated, 1)
	conditions.Unknown("FenceError", "").Set(&cluster.Status.Conditions, dr.ConditionFenced, 1)
	conditions.False("Fenced", "").Set(&cluster.Status.Conditions, dr.ConditionClean, 1)
	conditions.False("Completed", "").Set(&backup.Status.Conditions, lifeboatv1.ConditionFailed, 1)
	conditions.False("ReconcileFailed", "").Set(&backup.Status.Conditions, "ExpiryReconciled", 1)
	bucket := &lifeboatv1.BackupBucket{ObjectMeta: metav1.ObjectMeta{Name: "west"}}
	conditions.False("VerificationFailed", "").Set(&bucket.Status.Conditions, lifeboatv1.ConditionVerified, 1)
	g.Expect(scrape(t, faultCollector(fake.NewClientBuilder().WithScheme(scheme).WithObjects(cluster, backup, bucket).Build()))).To(Equal(
		`lifeboat_object_fault [ExpiryReconciled Backup b shop ReconcileFailed] 1
lifeboat_object_fault [Fenced DRCluster east  FenceError] 1
lifeboat_object_fault [Validated DRCluster east  InvalidCIDR] 1
lifeboat_object_fault [Verified BackupBucket west  VerificationFailed] 1
`))
}
