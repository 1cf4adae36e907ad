package clusteragent

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"filippo.io/age"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore/provider"
)

// stores keeps the registry, and a prober for each store, in line with the ClusterAgent's spec.
type stores struct {
	registry *objectstore.Registry
	probers  map[string]*prober
	repairs  *repairs
	// start runs a prober in a goroutine that outlives the reconcile.
	start func(*prober, objectstore.Store)
}

func newStores(ctx context.Context, registry *objectstore.Registry, changed func()) *stores {
	return &stores{registry: registry, probers: map[string]*prober{}, repairs: startRepairs(ctx, registry), start: func(p *prober, s objectstore.Store) {
		probeCtx, stop := context.WithCancel(ctx)
		p.store, p.stop = s, stop
		go p.run(probeCtx, changed, registry.Announce)
	}}
}

func (s *stores) follow(spec lifeboatv1.ClusterAgentSpec, identity *age.X25519Identity) {
	dropped := sets.KeySet(s.probers)
	for _, order := range spec.Stores {
		dropped.Delete(order.Name)
		current := s.probers[order.Name]
		// This is encrypted for an earlier key. The hub encrypts it again once it has seen our current one.
		if order.SealedTo != identity.Recipient().String() {
			continue
		}
		if current != nil && current.revision == order.Revision && current.opened() {
			current.follow(order)
			continue
		}
		current.close()
		s.probers[order.Name] = s.open(spec.ClusterName, order, identity, current)
	}
	for name := range dropped {
		s.probers[name].close()
		delete(s.probers, name)
		s.registry.Remove(name)
	}
	s.repairs.follow(spec.Stores)
}

// open leaves the previous store in the registry if the new order is unusable.
func (s *stores) open(cluster string, order lifeboatv1.StoreOrder, identity age.Identity, previous *prober) *prober {
	p := &prober{cluster: cluster, name: order.Name, revision: order.Revision}
	p.follow(order)
	secrets, err := credentials.Open(order.Sealed, identity)
	if err != nil {
		p.record(lifeboatv1.BucketInvalidSettings, fmt.Errorf("store %s: its sealed secrets cannot be opened: "+
			"delete the Secret %s and restart the agent, so that the hub seals them again: %w", order.Name, credentials.IdentitySecret, err))
		return p
	}
	if secrets.Revision(order.Location) != order.Revision {
		p.record(lifeboatv1.BucketInvalidSettings, fmt.Errorf("store %s: some of its settings did not reach the agent: upgrade the agent and its CRDs", order.Name))
		return p
	}
	if previous != nil && previous.opened() && previous.store.Rotate(order.Location, secrets) {
		// Keep the same Store, and so the same keeper: temporary credentials may rotate faster than a maintenance run takes.
		p.worked.Store(previous.worked.Load())
		s.start(p, previous.store)
		return p
	}
	opened, err := provider.Open(order.Name, order.Location, secrets)
	if err != nil {
		p.record(objectstore.Reason(err), err)
		return p
	}
	s.registry.Set(opened)
	s.start(p, opened)
	return p
}

// probed returns the store for exactly this revision of the order, once a probe of it has succeeded.
func (s *stores) probed(order lifeboatv1.StoreOrder) objectstore.Store {
	if p := s.probers[order.Name]; p != nil && p.revision == order.Revision && p.worked.Load() {
		return p.store
	}
	return nil
}

// probes returns the outcomes so far, in the order of the stores' names. keys has the fingerprints to report.
func (s *stores) probes(keys map[string]string) []lifeboatv1.StoreProbe {
	var probes []lifeboatv1.StoreProbe
	for _, name := range slices.Sorted(maps.Keys(s.probers)) {
		if outcome := s.probers[name].outcome.Load(); outcome != nil {
			probe := *outcome
			probe.Key = keys[name]
			probes = append(probes, probe)
		}
	}
	return probes
}

// loadIdentity returns the agent's private key, which it creates on first use. The key is stored so that
// a restarted agent can decrypt its credentials while the hub is unreachable.
func loadIdentity(ctx context.Context, c client.Client, namespace string) (*age.X25519Identity, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: credentials.IdentitySecret}}
	key := client.ObjectKeyFromObject(secret)
	err := c.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) {
		var created *age.X25519Identity
		if created, err = age.GenerateX25519Identity(); err == nil {
			secret.Data = map[string][]byte{credentials.IdentityEntry: []byte(created.String())}
			err = c.Create(ctx, secret)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("keep the agent's identity in Secret %s: %w", key, err)
	}
	identity, err := age.ParseX25519Identity(string(secret.Data[credentials.IdentityEntry]))
	if err != nil {
		// The parser's error may quote part of the key.
		return nil, fmt.Errorf("the identity in Secret %s is damaged: delete the Secret, and the agent makes a new one", key)
	}
	return identity, nil
}
