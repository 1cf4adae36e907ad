// Package buckets tests links, buckets and their keepers through the built binaries, in one lab.
package buckets

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// world is a lab, as one test sees it.
type world struct {
	*WithT
	t     *testing.T
	lab   *lab.Lab
	fleet *app.Fleet
	hub   client.Client
}

// The parts share one lab, and run in order.
func TestBuckets(t *testing.T) {
	log.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	l := lab.ForTest(t, lab.Options{HubFlags: []string{"--keeper-grace-period=3s", "--keeper-lease-duration=4s", "--retention-interval=1s"}})
	fleet, err := app.Connect(l)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	run := func(name string, test func(*world)) {
		t.Run(name, func(t *testing.T) { test(&world{NewWithT(t), t, l, fleet, fleet.Hub}) })
	}
	run("only heartbeats write at rest", onlyHeartbeatsWriteAtRest)
	run("bad input is refused", badInputIsRefused)
	run("each fault of a bucket is named and mended", eachFaultOfABucketIsNamed)
	run("a bucket is created if asked, with a key that outlives it", aBucketIsCreatedIfAsked)
	run("two prefixes of one bucket are separate, and stay as they are", prefixesShareABucket)
	run("credentials rotate with no restart", credentialsRotate)
	run("the nearest cluster is the keeper, unless one is pinned", theNearestClusterKeeps)
	run("a bucket in use is held", aBucketInUseIsHeld)
	run("retention stops with a keeper that is cut off, and moves", retentionMovesWithItsKeeper)
	run("damage is marked and repaired", damageIsMarkedAndRepaired)
	run("a harmful lifecycle rule is named", aHarmfulLifecycleRuleIsNamed)
	run("a policy in use is held", aPolicyInUseIsHeld)
	run("a link follows its Secret", aLinkFollowsItsSecret)
	run("a hanging spoke delays no other", aHangingSpokeDelaysNoOther)
	run("no secret travels in clear", noSecretTravelsInClear)
}

func (w *world) apply(format string, args ...any) error {
	return w.lab.Cluster(lab.Hub).ApplyYAML(w.t.Context(), fmt.Appendf(nil, format, args...))
}

func (w *world) kubectl(cluster string, args ...string) string {
	w.t.Helper()
	output, err := w.lab.Kubectl(w.t.Context(), cluster, args...).CombinedOutput()
	w.Expect(err).NotTo(HaveOccurred(), string(output))
	return string(output)
}

func (w *world) condition(name string, object client.Object, conditions *[]metav1.Condition, conditionType string) AsyncAssertion {
	return w.Eventually(func() (*metav1.Condition, error) {
		err := w.hub.Get(w.t.Context(), client.ObjectKey{Name: name}, object)
		return meta.FindStatusCondition(*conditions, conditionType), err
	})
}

func (w *world) bucket(name string) AsyncAssertion {
	return w.bucketCondition(name, lifeboatv1.ConditionReady)
}

func (w *world) bucketCondition(name, conditionType string) AsyncAssertion {
	bucket := &lifeboatv1.BackupBucket{}
	return w.condition(name, bucket, &bucket.Status.Conditions, conditionType)
}

func (w *world) policy(name string) AsyncAssertion {
	policy := &ramendrv1.DRPolicy{}
	return w.condition(name, policy, &policy.Status.Conditions, ramendrv1.ConditionValidated)
}

func (w *world) agent(name string) AsyncAssertion {
	cluster := &clusterv1.ManagedCluster{}
	return w.condition(name, cluster, &cluster.Status.Conditions, lifeboatv1.ConditionAgentReady)
}

func because[R ~string](reason R) OmegaMatcher { return HaveField("Reason", string(reason)) }

var holds = HaveField("Status", metav1.ConditionTrue)

func (w *world) setCredentials(name, accessKey, secretKey string) {
	w.Expect(w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: lifeboat-system},
		stringData: {AWS_ACCESS_KEY_ID: %q, AWS_SECRET_ACCESS_KEY: %q}}`, name, accessKey, secretKey)).To(Succeed())
}

// addBucket makes a BackupBucket on west's store.
func (w *world) addBucket(name, bucket, secret, more string) {
	w.Expect(w.apply(`{apiVersion: lifeboat.io/v1alpha1, kind: BackupBucket, metadata: {name: %s},
		spec: {bucket: %s, endpoint: %q, secretRef: {name: %s}, %s}}`, name, bucket, w.lab.Store(lab.West).Endpoint(), secret, more)).To(Succeed())
}

func (w *world) keyOf(name string) *corev1.Secret {
	bucket, key := &lifeboatv1.BackupBucket{}, &corev1.Secret{}
	w.Expect(w.hub.Get(w.t.Context(), client.ObjectKey{Name: name}, bucket)).To(Succeed())
	w.Expect(w.hub.Get(w.t.Context(), client.ObjectKey{Namespace: lab.Namespace, Name: bucket.Status.KeySecretRef.Name}, key)).To(Succeed())
	return key
}
