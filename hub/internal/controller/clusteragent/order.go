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

// storeConfig is a bucket's current location, and the secrets that one cluster is to have.
type storeConfig struct {
	location lifeboatv1.Location
	secrets  credentials.Secrets
	// key is the bucket's, from which the hub derives those that the cluster needs.
	key credentials.Key
}

func (r *reconciler) order(ctx context.Context, f *fleet.Fleet, seen *observation, needed sets.Set[string]) error {
	if err := errors.Join(ocm.Watch(ctx, r.hub, Channel(seen.cluster), scope), ocm.Watch(ctx, r.hub, inventoryChannel(seen.cluster), inventoryScope)); err != nil {
		return err
	}
	if seen.answer.State == ocm.Unknown {
		// An order made without the agent's report could take away stores that it is using.
		return nil
	}
	storeConfigs, err := r.storeConfigs(ctx, f, seen.cluster, needed)
	if err != nil {
		return err
	}
	stores, err := storeOrders(seen, needed, storeConfigs)
	if err != nil {
		return err
	}
	spec := lifeboatv1.ClusterAgentSpec{ClusterName: seen.cluster, Stores: stores}
	// An identity that can't be read must not hold up an order. The buckets' condition HubSaveReconciled reports it.
	identity, _ := r.secrets.EnsureIdentity(ctx, r.hub)
	spec.Hubs, spec.ChallengeAnswer = hubsOf(identity.ID, seen), seen.reported.Annotations[lifeboatv1.AnnotationHubChallenge]
	if drCluster := f.DRClusters[seen.cluster]; drCluster != nil {
		spec.BandwidthLimit = drCluster.Spec.BandwidthLimit
	}
	if err := errors.Join(r.addKeyCopies(ctx, &spec, f, seen), addKeys(stores, seen, f, storeConfigs)); err != nil {
		return err
	}
	r.addKeeperOrders(&spec, f, storeConfigs, seen.reported.Status.Keeping, time.Now())
	addRepairs(spec.Stores, f, seen.cluster)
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

// addRepairs passes on the damaged points of each store to the clusters of their applications, which have another store in which they may be whole.
func addRepairs(stores []lifeboatv1.StoreOrder, f *fleet.Fleet, cluster string) {
	for i := range stores {
		stores[i].Repair = nil
		bucket := f.Buckets[stores[i].Name]
		if bucket == nil || len(stores) < 2 || len(bucket.Status.Verification.DamagedPoints) == 0 {
			continue
		}
		var namespaces []string
		for _, damaged := range bucket.Status.Verification.DamagedPoints {
			namespaces = append(namespaces, damaged.Namespace)
		}
		due := f.KeysDue(cluster, bucket.Name, namespaces)
		for _, damaged := range bucket.Status.Verification.DamagedPoints {
			if slices.Contains(due, damaged.Namespace) {
				stores[i].Repair = append(stores[i].Repair, damaged)
			}
		}
	}
}

// storeConfigs leaves out a bucket whose object or Secrets are missing. The bucket's own condition, or its policy's, reports
// that. A cluster that is declared lost may be in other hands, so it gets no new credentials or keys.
func (r *reconciler) storeConfigs(ctx context.Context, f *fleet.Fleet, cluster string, needed sets.Set[string]) (map[string]storeConfig, error) {
	storeConfigs := map[string]storeConfig{}
	if drCluster := f.DRClusters[cluster]; drCluster != nil && drCluster.Spec.Lost {
		return storeConfigs, nil
	}
	for name := range needed.Intersection(sets.KeySet(f.Buckets)) {
		keys, err := r.secrets.Open(ctx, f.Buckets[name])
		if err == nil {
			config := storeConfig{f.Buckets[name].Spec.Location, keys, keys.Key}
			if fleet.KeeperOf(f.Buckets[name]) != cluster {
				config.secrets = keys.WithoutKey()
			}
			storeConfigs[name] = config
		} else if _, isFault := errors.AsType[*conditions.Error](err); !isFault {
			return nil, err
		}
	}
	return storeConfigs, nil
}

// storeOrders encrypts each needed store to the agent's key. A store stays as it was last sent if it is unchanged, if it
// cannot be encrypted now in a form that the agent opens, or if only the agent says that it is in use. An agent's own claim never gets it a new store.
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
		if current, configured := storeConfigs[name]; configured && publicKey != "" && Opens(seen.reported.Status, current.secrets) {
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

// Opens reports whether an agent can use secrets. One that is not upgraded yet goes on with those that it has.
func Opens(agent lifeboatv1.ClusterAgentStatus, secrets credentials.Secrets) bool {
	return secrets.FormatVersion < credentials.Format || int(agent.SealFormat) >= secrets.FormatVersion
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
