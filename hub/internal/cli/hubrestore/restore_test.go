package hubrestore

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/hubsave"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

func object(kind schema.GroupVersionKind, name, spec string) hubsave.Object {
	saved := hubsave.Object{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: json.RawMessage(spec)}
	saved.SetGroupVersionKind(kind)
	return saved
}

var (
	west     = object(hubsave.KindCluster, "west", `{}`)
	wiki     = object(hubsave.KindApplication, "wiki", `{"preferredCluster":"east"}`)
	schedule = object(hubsave.KindSchedule, "nightly", `{"schedule":"@daily"}`)
	other    = object(hubsave.KindSchedule, "hourly", `{"schedule":"@hourly"}`)
)

func TestWhichSaveIsRestored(t *testing.T) {
	const first, soon, late = "20270101-000000.000", "20270102-000000.000", "20270201-000000.000"
	of := func(objects ...hubsave.Object) *hubsave.Save { return &hubsave.Save{Objects: objects} }
	for name, test := range map[string]struct {
		later        *hubsave.Save
		time, want   string
		target, name string
	}{
		"not that of an empty hub":                      {later: of(west), time: late, want: first},
		"nor of one that lacks a running application":   {later: of(west, other), time: late, want: first},
		"nor of one that was half restored":             {later: of(west, wiki), time: soon, want: first},
		"nor one that is forged":                        {time: late, want: first},
		"nor the new hub's own":                         {later: of(west, wiki, schedule), time: soon, target: "later", want: first},
		"but that of a hub that was restored":           {later: &hubsave.Save{Restored: true, Objects: []hubsave.Object{west}}, time: soon, want: soon},
		"and of one that was rebuilt by hand":           {later: of(west, wiki, other), time: soon, want: soon},
		"and of one that has gone without for a while":  {later: of(west, wiki), time: late, want: late},
		"and whichever is named, whatever it may lack":  {later: of(west), time: soon, name: soon, want: soon},
		"and a named one that is older than the newest": {later: of(west, wiki, schedule), time: soon, name: first, want: first},
	} {
		f := finder{
			holdings: holdings{hubs: []lifeboatv1.HubID{"later", "first"}, live: map[client.ObjectKey]*dr.Promotion{keyOf(wiki): {}}},
			saves:    []listing{{StoredHubSave: lifeboatv1.StoredHubSave{Hub: "later", Name: test.time}}, {StoredHubSave: lifeboatv1.StoredHubSave{Hub: "first", Name: first}}},
			read: func(_ context.Context, save listing) (*hubsave.Save, error) {
				if save.Hub == "first" {
					return of(west, wiki, schedule), nil
				} else if test.later == nil {
					return nil, hubsave.ErrForged
				}
				return test.later, nil
			},
		}
		NewWithT(t).Expect(f.choose(t.Context(), test.name, lifeboatv1.HubID(test.target))).To(HaveField("Name", test.want), name)
	}
}

func hubWith(secrets map[string]map[string][]byte, objects ...hubsave.Object) target {
	hub := target{namespace: "home", namespaces: sets.New("home"), objects: map[string]hubsave.Object{}}
	hub.secret = func(key client.ObjectKey) (map[string][]byte, error) { return secrets[key.Name], nil }
	for _, object := range objects {
		hub.objects[object.Reference()] = object
	}
	return hub
}

func saveOf(objects ...hubsave.Object) *source {
	return &source{listing{StoredHubSave: lifeboatv1.StoredHubSave{Hub: "lost"}}, &hubsave.Save{Objects: append(slices.Clone(objects), west)}}
}

func TestAPlanLeavesAloneWhatTheHubHas(t *testing.T) {
	g, survivor := NewWithT(t), holdings{Name: "west", live: map[client.ObjectKey]*dr.Promotion{keyOf(wiki): {Cluster: "west", Epoch: dr.Epoch{Number: 2}}}}
	first, err := makePlan(saveOf(wiki), survivor, hubWith(nil))
	g.Expect(first, err).NotTo(BeNil())
	g.Expect(first.objects[0].Annotations).To(HaveKeyWithValue(dr.LastPrimaryAnnotation, "west"), "it has moved since the save")

	edited := first.objects[0]
	edited.Spec = json.RawMessage(`{"preferredCluster":"west"}`)
	for _, existing := range []hubsave.Object{edited, object(hubsave.KindApplication, "wiki", `{"action":"Relocate","pvcSelector":{},"preferredCluster":"east"}`)} {
		again, err := makePlan(saveOf(wiki), survivor, hubWith(nil, existing, west))
		g.Expect(again, err).NotTo(BeNil())
		g.Expect(again.objects).To(BeEmpty())
	}
	edited.Annotations = nil
	g.Expect(makePlan(saveOf(wiki), survivor, hubWith(nil, edited))).Error().To(MatchError(ContainSubstring("(DRPlacementControl wiki)")))
}

func TestAPlanGivesABucketOnlyItsOwnKey(t *testing.T) {
	g, old := NewWithT(t), credentials.NewKey()
	key, keySecret := old.Rotated(), client.ObjectKey{Namespace: "home", Name: secrets.GeneratedKey("vault").Name}
	bucket := object(hubsave.KindBucket, "vault", `{"bucket":"data","secretRef":{"name":"s3"},"credentialsFile":{"profile":"dr"}}`)
	bucket.KeyFingerprint = key.Fingerprint()
	holding := func(key credentials.Key) holdings {
		return holdings{Name: "west", keys: []heldKey{{lifeboatv1.HeldKey{Name: "vault", Bucket: "data"}, key}}}
	}
	survivor := holding(key)
	survivor.stores = map[string]store{"vault": {lifeboatv1.Location{Bucket: "data"}, credentials.Secrets{AccessKeyID: "id", SecretAccessKey: "secret"}}}
	whole, err := makePlan(saveOf(bucket), survivor, hubWith(nil))
	g.Expect(whole, err).NotTo(BeNil())
	g.Expect(whole.missing).To(BeEmpty())
	g.Expect(whole.secrets).To(Equal(map[client.ObjectKey]map[string][]byte{
		keySecret: {"key": key}, {Namespace: "home", Name: "s3"}: {"cloud": []byte("[dr]\naws_access_key_id = id\naws_secret_access_key = secret\n")},
	}))

	lacking, err := makePlan(saveOf(bucket), holding(old), hubWith(nil))
	g.Expect(lacking, err).NotTo(BeNil())
	g.Expect(lacking.secrets).To(BeEmpty())
	g.Expect(lacking.missing).To(HaveExactElements(ContainSubstring("credentials"), ContainSubstring("kubectl create secret generic "+keySecret.Name)))
	g.Expect(string(lacking.objects[0].Spec)).To(ContainSubstring(keySecret.Name), "the hub would generate another key")

	foreign := map[string]map[string][]byte{keySecret.Name: {"key": credentials.NewKey()}}
	g.Expect(makePlan(saveOf(bucket), survivor, hubWith(foreign))).Error().To(MatchError(ContainSubstring("holds another key")))

	bucket.KeyFingerprint = ""
	early, err := makePlan(saveOf(bucket), survivor, hubWith(nil))
	g.Expect(early, err).NotTo(BeNil())
	g.Expect(early.secrets).To(Equal(whole.secrets), "the save is older than the bucket's status")
}

func TestAPlanNamesTheSecretsThatNoSiteHolds(t *testing.T) {
	g := NewWithT(t)
	p, err := makePlan(saveOf(object(hubsave.KindApplication, "wiki", `{"a":{"b":{"secretRef":{"name":"hook "}}},"secretRef":{"name":"no/name"}}`)), holdings{Name: "west"}, hubWith(nil))
	g.Expect(p, err).NotTo(BeNil())
	g.Expect(p.missing).To(ConsistOf(ContainSubstring("needs Secret home/hook")))
}

func TestAPlanGivesVelerosBucketItsPassword(t *testing.T) {
	g := NewWithT(t)
	bucket := object(hubsave.KindBucket, "old", `{"bucket":"data","format":"Velero","credentials":"WorkloadIdentity","keySecretRef":{"name":"repo"}}`)
	survivor := holdings{Name: "west", stores: map[string]store{"old": {lifeboatv1.Location{Bucket: "data"}, credentials.Secrets{VeleroPassword: "word"}}}}
	whole, err := makePlan(saveOf(bucket), survivor, hubWith(nil))
	g.Expect(whole, err).NotTo(BeNil())
	g.Expect(whole.missing).To(BeEmpty())
	g.Expect(whole.secrets).To(Equal(map[client.ObjectKey]map[string][]byte{{Namespace: "home", Name: "repo"}: {lifeboatv1.SecretVeleroPassword: []byte("word")}}))

	lacking, err := makePlan(saveOf(bucket), holdings{Name: "west"}, hubWith(nil))
	g.Expect(lacking, err).NotTo(BeNil())
	g.Expect(lacking.missing).To(ConsistOf(ContainSubstring("velero-repo-credentials to home/repo")))
}

func TestARestoreFailsWhileTheHubLacksAnApplicationOfTheSurvivor(t *testing.T) {
	g, key := NewWithT(t), client.ObjectKey{Namespace: "shop", Name: "orders"}
	outcome := Outcome{survivor: "west", fleet: &fleet.Fleet{}, sites: application.Sites{"west": {Heard: true}}, protected: sets.New(key)}
	left := func() string {
		var out strings.Builder
		outcome.Print(&out, time.Now())
		return out.String()
	}
	g.Expect(outcome.Err()).To(MatchError(ContainSubstring("(shop/orders)")))
	g.Expect(left()).To(And(ContainSubstring("the save lacks them"), ContainSubstring("shop/orders")))

	outcome.fleet.Applications = []dr.DRPlacementControl{{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		Spec:       dr.DRPlacementControlSpec{Traffic: &dr.Traffic{Hostnames: []string{"shop.example.test"}}},
	}}
	g.Expect(outcome.Err()).To(Succeed())
	g.Expect(left()).To(ContainSubstring("--policy=upsert-only"))
}
