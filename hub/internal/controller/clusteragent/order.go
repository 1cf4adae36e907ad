package clusteragent

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

var scope = viewv1.ViewScope{
	Group: lifeboatv1.GroupVersion.Group, Version: lifeboatv1.GroupVersion.Version,
	Kind: "ClusterAgent", Resource: "clusteragents", Name: lifeboatv1.ClusterAgentName,
}

// storeConfig is a bucket's current location and secrets.
type storeConfig struct {
	location lifeboatv1.Location
	secrets  credentials.Secrets
}

func (r *reconciler) order(ctx context.Context, f *fleet.Fleet, seen *observation, needed sets.Set[string]) error {
	if err := errors.Join(ocm.Watch(ctx, r.hub, Channel(seen.cluster), scope), ocm.Watch(ctx, r.hub, inventoryChannel(seen.cluster), inventoryScope)); err != nil {
		return err
	}
	if seen.answer.State == ocm.Unknown {
		// An order made without the agent's report could take away stores that it is using.
		return nil
	}
	storeConfigs, err := r.storeConfigs(ctx, f, needed)
	if err != nil {
		return err
	}
	stores, err := storeOrders(seen, needed, storeConfigs)
	if err != nil {
		return err
	}
	spec := lifeboatv1.ClusterAgentSpec{ClusterName: seen.cluster, Stores: stores}
	r.addKeeperOrders(&spec, f, storeConfigs, seen.reported.Status.Keeping, time.Now())
	addRepairs(spec.Stores, f)
	spec.Pins = steadyPins(seen.sent.Spec, spec)
	objectMeta := metav1.ObjectMeta{Name: lifeboatv1.ClusterAgentName}
	if fleet.UsesKlusterlet(f.Clusters[seen.cluster]) {
		metav1.SetMetaDataAnnotation(&objectMeta, probeAnnotation, nextProbe(seen, time.Now()))
	}
	return ocm.Send(ctx, r.hub, Channel(seen.cluster), ocm.Manifest{Resource: scope.Resource, Object: &lifeboatv1.ClusterAgent{
		TypeMeta:   metav1.TypeMeta{APIVersion: lifeboatv1.GroupVersion.String(), Kind: scope.Kind},
		ObjectMeta: objectMeta,
		Spec:       spec,
	}})
}

// addRepairs passes on the damaged points of each store to an agent that has another, in which they may be whole.
func addRepairs(stores []lifeboatv1.StoreOrder, f *fleet.Fleet) {
	for i := range stores {
		stores[i].Repair = nil
		if bucket := f.Buckets[stores[i].Name]; bucket != nil && len(stores) > 1 {
			stores[i].Repair = bucket.Status.Verification.DamagedPoints
		}
	}
}

// storeConfigs leaves out a bucket whose object or Secrets are missing. The bucket's own condition, or its policy's, reports
// that.
func (r *reconciler) storeConfigs(ctx context.Context, f *fleet.Fleet, needed sets.Set[string]) (map[string]storeConfig, error) {
	storeConfigs := map[string]storeConfig{}
	for name := range needed.Intersection(sets.KeySet(f.Buckets)) {
		keys, err := r.secrets.Open(ctx, f.Buckets[name])
		if err == nil {
			storeConfigs[name] = storeConfig{f.Buckets[name].Spec.Location, keys}
		} else if _, isFault := errors.AsType[*conditions.Error](err); !isFault {
			return nil, err
		}
	}
	return storeConfigs, nil
}

// storeOrders encrypts each needed store to the agent's key. A store stays as it was last sent if it is unchanged, if it
// cannot be encrypted now, or if only the agent says that it is in use. An agent's own claim never gets it a new store.
func storeOrders(seen *observation, needed sets.Set[string], storeConfigs map[string]storeConfig) ([]lifeboatv1.StoreOrder, error) {
	last, publicKey := seen.sent.Spec.Stores, seen.reported.Status.PublicKey
	if !seen.delivery.Exists {
		last = seen.reported.Spec.Stores
	}
	wanted := needed.Union(sets.New(seen.reported.Status.StoresInUse...))
	if seen.answer.State == ocm.Present && seen.reported.Status.Heartbeat == nil {
		// The agent has not yet said what it uses.
		for _, store := range last {
			wanted.Insert(store.Name)
		}
	}
	var stores []lifeboatv1.StoreOrder
	for _, name := range sets.List(wanted) {
		store := lifeboatv1.StoreOrder{Name: name}
		if i := slices.IndexFunc(last, func(old lifeboatv1.StoreOrder) bool { return old.Name == name }); i >= 0 {
			store = last[i]
		}
		if current, configured := storeConfigs[name]; configured && publicKey != "" {
			if err := current.reseal(&store, publicKey); err != nil {
				return nil, err
			}
		}
		if store.Revision != "" {
			stores = append(stores, store)
		}
	}
	return stores, nil
}

// reseal leaves a current order alone, since sealing never gives the same bytes twice.
func (o storeConfig) reseal(store *lifeboatv1.StoreOrder, publicKey string) (err error) {
	revision := o.secrets.Revision(o.location)
	if store.Revision == revision && store.SealedTo == publicKey {
		return nil
	}
	store.Location, store.Revision, store.SealedTo = o.location, revision, publicKey
	store.Sealed, err = o.secrets.Seal(publicKey)
	return err
}
