package hubsave

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"filippo.io/age"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

func TestASaveOpensOnlyAsItsHubWroteIt(t *testing.T) {
	g := NewWithT(t)
	public, key, _ := ed25519.GenerateKey(nil)
	_, forger, _ := ed25519.GenerateKey(nil)
	reader, _ := age.GenerateX25519Identity()
	stranger, _ := age.GenerateX25519Identity()
	stored := lifeboatv1.StoredHubSave{Hub: lifeboatv1.HubID(hex.EncodeToString(public)), Name: "20270131-080000.000"}
	var save Save
	for range 20000 {
		save.Objects = append(save.Objects, Object{ObjectMeta: metav1.ObjectMeta{Name: rand.Text()}, Spec: json.RawMessage(`{}`)})
	}
	seal := func(key ed25519.PrivateKey) []byte {
		parts, err := save.Seal(stored.Name, key, []age.Recipient{reader.Recipient()})
		g.Expect(len(parts), err).To(BeNumerically(">", 1))
		g.Expect(len(parts[0])).To(Equal(lifeboatv1.HubSavePartBytes))
		return slices.Concat(parts...)
	}
	sealed := seal(key)
	g.Expect(Open(stored, sealed, reader)).To(Equal(&save))
	g.Expect(Open(stored, sealed, stranger)).Error().To(MatchError(ErrNotReader))
	g.Expect(Open(stored, seal(forger), reader)).Error().To(MatchError(ErrForged))
	g.Expect(Open(stored, sealed[:lifeboatv1.HubSavePartBytes], reader)).Error().To(MatchError(ErrForged))
	g.Expect(Open(lifeboatv1.StoredHubSave{Hub: stored.Hub, Name: "20270201-080000.000"}, sealed, reader)).Error().To(MatchError(ErrForged), "a replay")

	sealed[len(magic)]++
	g.Expect(Open(stored, sealed, reader)).Error().To(MatchError(ErrForged))
	copy(sealed[headerSize:], ed25519.Sign(key, signed(sealed[:headerSize], stored.Name, sealed[headerSize+ed25519.SignatureSize:])))
	g.Expect(Open(stored, sealed, reader)).Error().To(MatchError(version.ErrNewer))
}

func TestASaveHasNoRequest(t *testing.T) {
	g := NewWithT(t)
	drpc := dr.DRPlacementControl{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "shop", UID: "1", Annotations: map[string]string{
			dr.ConfirmAnnotation: "ab", dr.StartAfreshAnnotation: "cd", dr.NoWorkloadsAnnotation: "true", "team": "a",
		}},
		Spec: dr.DRPlacementControlSpec{Action: dr.ActionFailover, FailoverCluster: "west", PreferredCluster: "east", RecoveryPoint: "1-ab-1", DryRun: true},
		Status: dr.DRPlacementControlStatus{Protection: &dr.Protection{
			Live: &dr.Promotion{Cluster: "west", Epoch: dr.Epoch{Number: 2}}, Clusters: []dr.PolicyCluster{{Name: "east", S3ProfileName: "own"}},
		}},
	}
	drpc.Spec.Overrides = []dr.ClusterOverrides{{Cluster: "west", Overrides: lifeboatv1.Overrides{Patches: make([]lifeboatv1.Patch, 1)}}}
	hub := &Hub{Fleet: &fleet.Fleet{Applications: []dr.DRPlacementControl{drpc}}}
	hub.Drills.Items = []lifeboatv1.DRDrill{
		{ObjectMeta: metav1.ObjectMeta{Name: "running"}},
		{ObjectMeta: metav1.ObjectMeta{Name: "weekly"}, Spec: lifeboatv1.DRDrillSpec{Schedule: "@weekly"}},
		{ObjectMeta: metav1.ObjectMeta{Name: "dry-run", OwnerReferences: []metav1.OwnerReference{{Controller: new(true)}}}},
	}
	save, err := Collect(hub)
	g.Expect(save.Objects, err).To(HaveExactElements(
		HaveField("Annotations", map[string]string{dr.NoWorkloadsAnnotation: "true", "team": "a", dr.LastPrimaryAnnotation: "west"}),
		HaveField("Drill.Phase", lifeboatv1.PhaseCancelled), HaveField("Drill", BeNil())))
	var spec dr.DRPlacementControlSpec
	g.Expect(json.Unmarshal(save.For("own").Objects[0].Spec, &spec)).To(Succeed())
	g.Expect(spec).To(Equal(dr.DRPlacementControlSpec{PreferredCluster: "east", Overrides: drpc.Spec.Overrides}))
	g.Expect(save.For("other").Objects[0].Spec).To(BeNil(), "patches reach a bucket outside the policy")
}

func TestAThousandApplicationsTakeOnePart(t *testing.T) {
	g, hub := NewWithT(t), &Hub{Fleet: &fleet.Fleet{}}
	for i := range 1000 {
		named := metav1.ObjectMeta{Namespace: rand.Text(), Name: fmt.Sprint("shop-", i), Labels: map[string]string{"team": rand.Text()}}
		hub.Applications = append(hub.Applications, dr.DRPlacementControl{ObjectMeta: named})
		hub.Drills.Items = append(hub.Drills.Items, lifeboatv1.DRDrill{ObjectMeta: named})
		hub.Schedules.Items = append(hub.Schedules.Items, lifeboatv1.BackupSchedule{ObjectMeta: named})
	}
	_, key, _ := ed25519.GenerateKey(nil)
	reader, _ := age.GenerateX25519Identity()
	save, err := Collect(hub)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(save.Seal("name", key, []age.Recipient{reader.Recipient()})).To(HaveLen(1))
}

func TestASavedSpecNamesOnlyTheClustersOfThePolicyInForce(t *testing.T) {
	g := NewWithT(t)
	policies := []dr.DRPolicy{
		{ObjectMeta: metav1.ObjectMeta{Name: "present"}, Spec: dr.DRPolicySpec{DRClusters: []string{"west", "north"}}},
		{ObjectMeta: metav1.ObjectMeta{Name: "next"}, Spec: dr.DRPolicySpec{DRClusters: []string{"west", "south"}}},
	}
	drpc := &dr.DRPlacementControl{Status: dr.DRPlacementControlStatus{Protection: &dr.Protection{Policy: "present", FormerClusters: []string{"east"}}}}
	drpc.Spec.DRPolicyRef.Name, drpc.Spec.PreferredCluster = "next", "east"
	drpc.Spec.Overrides = []dr.ClusterOverrides{{Cluster: "east"}, {Cluster: "west"}, {Cluster: "south"}, {Cluster: "nroth"}}
	before := drpc.DeepCopy()
	g.Expect(specInForce(drpc, policies)).To(And(HaveField("DRPolicyRef.Name", "present"), HaveField("PreferredCluster", ""),
		HaveField("Overrides", []dr.ClusterOverrides{{Cluster: "west"}, {Cluster: "nroth"}})))
	g.Expect(drpc).To(Equal(before), "the cache's object has changed")
}
