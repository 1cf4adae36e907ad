package clusteragent

import (
	"testing"

	"filippo.io/age"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

type situation struct {
	observation
	needed       sets.Set[string]
	storeConfigs map[string]storeConfig
}

func TestAStoreIsResealedOrWithdrawnOnlyForCause(t *testing.T) {
	g := NewWithT(t)
	newKey := func() string {
		identity, err := age.GenerateX25519Identity()
		g.Expect(err).NotTo(HaveOccurred())
		return identity.Recipient().String()
	}
	key, east := newKey(), storeConfig{secrets: credentials.Secrets{AccessKeyID: "id", Key: []byte("key")}}
	sent := lifeboatv1.StoreOrder{Name: "east"}
	g.Expect(east.reseal(&sent, key)).To(Succeed())
	kept, resealed := ConsistOf(sent), ConsistOf(HaveField("Sealed", And(Not(BeEmpty()), Not(Equal(sent.Sealed)))))

	for name, test := range map[string]struct {
		change func(*situation)
		want   OmegaMatcher
	}{
		"nothing changed": {func(*situation) {}, kept},
		"credentials rotated": {func(s *situation) {
			s.storeConfigs["east"] = storeConfig{secrets: credentials.Secrets{AccessKeyID: "new"}}
		}, resealed},
		"the agent's key":        {func(s *situation) { s.reported.Status.PublicKey = newKey() }, resealed},
		"no key published":       {func(s *situation) { s.reported.Status.PublicKey = "" }, kept},
		"the bucket vanished":    {func(s *situation) { s.storeConfigs = nil }, kept},
		"nothing needs it":       {func(s *situation) { s.needed, s.storeConfigs = nil, nil }, BeEmpty()},
		"a use is not yet known": {func(s *situation) { s.needed, s.storeConfigs, s.reported.Status.Heartbeat = nil, nil, nil }, kept},
		"a new hub, which knows no policy yet": {func(s *situation) {
			s.needed, s.storeConfigs, s.delivery, s.sent, s.reported.Spec = nil, nil, ocm.Delivery{}, lifeboatv1.ClusterAgent{}, s.sent.Spec
			s.reported.Status.StoresInUse = []string{"east", "never-sent"}
		}, kept},
	} {
		s := &situation{needed: sets.New("east"), storeConfigs: map[string]storeConfig{"east": east}}
		s.delivery.Exists, s.answer.State, s.sent.Spec.Stores = true, ocm.Present, []lifeboatv1.StoreOrder{sent}
		s.reported.Status = lifeboatv1.ClusterAgentStatus{PublicKey: key, Heartbeat: new(metav1.NowMicro())}
		test.change(s)
		g.Expect(storeOrders(&s.observation, s.needed, s.storeConfigs)).To(test.want, name)
	}
}
