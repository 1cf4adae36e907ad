package clusteragent

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

func TestASuccessorWaitsForTheLastLeaseToExpire(t *testing.T) {
	var l leaseManager
	for _, step := range []struct {
		second                int64
		cluster, store, nonce string
		granted               bool
		why                   string
	}{
		{0, "east", "x", "1", false, "an earlier hub manager may have granted one"},
		{59, "east", "x", "2", false, "which may still be fresh"},
		{60, "east", "x", "", false, "nothing was asked for"},
		{61, "east", "x", "3", true, "the wait is over"},
		{70, "east", "x", "4", true, "a renewal"},
		{100, "east", "x", "4", true, "an echo"},
		{101, "east", "x", "", false, "a withdrawal, which may be a stale view"},
		{110, "east", "twin", "5", false, "another BackupBucket of the same place"},
		{129, "west", "x", "6", false, "the renewal is fresh"},
		{130, "west", "x", "6", true, "the echo extended nothing"},
		{131, "east", "x", "4", false, "a reconcile that read the old assignment"},
	} {
		got := l.grant(place{}, request{step.cluster, step.store, step.nonce, time.Minute}, time.Unix(step.second, 0))
		NewWithT(t).Expect(got).To(Equal(step.granted), "at %d s: %s", step.second, step.why)
	}
}

func TestOnlyALeaseBringsPins(t *testing.T) {
	g, r := NewWithT(t), &reconciler{}
	x, twin := &lifeboatv1.BackupBucket{}, &lifeboatv1.BackupBucket{}
	x.Spec.Endpoint, twin.Spec.Endpoint = "https://s3.example.test", "https://S3.example.test/"
	x.Status = lifeboatv1.BackupBucketStatus{Keeper: &lifeboatv1.Assignment{Cluster: "east"}, LongestLease: metav1.Duration{Duration: time.Minute}}
	f := &fleet.Fleet{Buckets: map[string]*lifeboatv1.BackupBucket{"x": x, "twin": twin, "other": {}}, Applications: []ramendrv1.DRPlacementControl{
		protected("b", "twin", "1-a-2"), protected("a", "x", "1-a-1"), protected("unmoved", "x", ""), protected("elsewhere", "other", "1-a-3"),
	}}
	configured := storeConfig{location: x.Spec.Location}
	sent := lifeboatv1.StoreOrder{Name: "x", Location: configured.location, Revision: configured.secrets.Revision(configured.location), Keeper: &lifeboatv1.KeeperOrder{Lease: "old"}}
	order := func(cluster, nonce string, minute int64) lifeboatv1.ClusterAgentSpec {
		spec := lifeboatv1.ClusterAgentSpec{ClusterName: cluster, Stores: []lifeboatv1.StoreOrder{sent}}
		r.addKeeperOrders(&spec, f, map[string]storeConfig{"x": configured}, []lifeboatv1.KeeperReport{{Name: "x", LeaseRequest: nonce}}, time.Unix(60*minute, 0))
		return spec
	}

	atRest := order("east", "", 0)
	g.Expect(atRest.Stores[0].Keeper.Lease).To(BeEmpty())
	g.Expect(atRest.Pins).To(BeEmpty())
	leased := order("east", "nonce", 1)
	g.Expect(leased.Stores[0].Keeper.Lease).To(Equal("nonce"))
	g.Expect(leased.Pins).To(HaveExactElements(HaveField("Lineage", "a"), HaveField("Lineage", "b")))
	g.Expect(order("east", "", 2)).To(Equal(atRest))
	g.Expect(order("west", "nonce", 9).Stores[0].Keeper).To(BeNil(), "an agent's word gets it no lease")

	for range lifeboatv1.MaxPins {
		f.Applications = append(f.Applications, f.Applications[0])
	}
	g.Expect(order("east", "nonce", 10)).To(Equal(atRest), "no lease goes out without its pins")
	sent.Revision = "of another place"
	g.Expect(order("east", "nonce", 11).Stores[0].Keeper).To(BeNil())
}

func TestEachPrefixOfABucketHasItsOwnLease(t *testing.T) {
	g := NewWithT(t)
	below := func(prefix string) place { return placeOf(lifeboatv1.Location{Bucket: "shared", Prefix: prefix}) }
	g.Expect(below("fleets/one")).To(Equal(below("/fleets/one/")))
	g.Expect(below("/")).To(Equal(below("")))
	g.Expect([]place{below(""), below("fleets"), below("fleets/two")}).NotTo(ContainElement(below("fleets/one")))
}

func TestOneBucketUnderTwoHostNamesHasOneLease(t *testing.T) {
	g, r := NewWithT(t), &reconciler{}
	f := &fleet.Fleet{Buckets: map[string]*lifeboatv1.BackupBucket{}, Applications: []ramendrv1.DRPlacementControl{protected("b", "west", "1-a-2")}}
	for _, name := range []string{"east", "west"} {
		bucket := &lifeboatv1.BackupBucket{}
		bucket.Spec.Endpoint = "https://" + name + ".example.test"
		bucket.Status = lifeboatv1.BackupBucketStatus{StoreID: "one", Keeper: &lifeboatv1.Assignment{Cluster: name}, LongestLease: metav1.Duration{Duration: time.Minute}}
		f.Buckets[name] = bucket
	}
	order := func(name string, minute int64) lifeboatv1.ClusterAgentSpec {
		config := storeConfig{location: f.Buckets[name].Spec.Location}
		spec := lifeboatv1.ClusterAgentSpec{ClusterName: name, Stores: []lifeboatv1.StoreOrder{{Name: name, Location: config.location, Revision: config.secrets.Revision(config.location)}}}
		r.addKeeperOrders(&spec, f, map[string]storeConfig{name: config}, []lifeboatv1.KeeperReport{{Name: name, StoreID: "one", LeaseRequest: "nonce"}}, time.Unix(60*minute, 0))
		return spec
	}
	order("east", 0)
	order("west", 0)
	g.Expect(order("east", 1).Pins).To(ConsistOf(HaveField("Lineage", "b")))
	g.Expect(order("west", 1).Stores[0].Keeper.Lease).To(BeEmpty())
	g.Expect(order("west", 2).Stores[0].Keeper.Lease).To(Equal("nonce"))
}
