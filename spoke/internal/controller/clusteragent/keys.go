package clusteragent

import (
	"math/rand/v2"
	"slices"

	"filippo.io/age"
	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// keyNeeds are the namespaces whose keys the agent's work in one store needs.
type keyNeeds struct {
	// groups are those of its applications. Their keys are stored, since replication goes on without the hub.
	groups sets.Set[string]
	// tasks are those that its running tasks name. It is nil if none runs. A task may ask for more once it has read a record.
	tasks sets.Set[string]
}

func keyNeedsOf(groups []ramendrv1.VolumeReplicationGroup, tasks []lifeboatv1.AgentTask) map[string]keyNeeds {
	needs := map[string]keyNeeds{}
	add := func(to sets.Set[string], namespaces ...string) sets.Set[string] {
		if to == nil {
			to = sets.New[string]()
		}
		return to.Insert(namespaces...)
	}
	for i := range groups {
		for _, store := range groups[i].Spec.S3Profiles {
			needs[store] = keyNeeds{groups: add(needs[store].groups, groups[i].Namespaces()...).Insert(groups[i].Namespace)}
		}
	}
	for i := range tasks {
		if spec := tasks[i].Spec; !tasks[i].Status.Phase.Final() {
			need := needs[spec.Bucket]
			if need.tasks = add(need.tasks); spec.Backup != nil {
				need.tasks.Insert(spec.Backup.Stored.Namespace).Insert(spec.Backup.Namespaces...)
			}
			if needs[spec.Bucket] = need; spec.Copy != nil {
				source := needs[spec.Copy.From.Bucket]
				source.tasks = add(source.tasks)
				needs[spec.Copy.From.Bucket] = source
			}
		}
	}
	return needs
}

// nextGrant returns the keys that the agent goes on holding for a store: those that it has or was just sent, for as long as its work needs them.
// The keeper derives those of its applications itself, so that they go on when it has to give up the bucket's key.
func nextGrant(held, sent credentials.Grant, key credentials.Key, needs keyNeeds, awaited []string) credentials.Grant {
	next := credentials.Grant{}
	for _, grant := range []credentials.Grant{held, sent} {
		for namespace, keys := range grant {
			if needs.tasks != nil || needs.groups.Has(namespace) || slices.Contains(awaited, namespace) {
				next[namespace] = keys
			}
		}
	}
	if key != nil {
		for _, namespace := range lacking(next, key.Fingerprint(), needs.groups.Union(needs.tasks)) {
			next[namespace] = key.ForNamespace(namespace)
		}
	}
	return next
}

// lacking names, in order, the namespaces for which a grant has no keys of the bucket's current one.
func lacking(grant credentials.Grant, fingerprint string, namespaces sets.Set[string]) (names []string) {
	for namespace := range namespaces {
		if grant[namespace].Fingerprint != fingerprint {
			names = append(names, namespace)
		}
	}
	slices.Sort(names)
	return names
}

// request picks at random from a long list, so that namespaces which the hub refuses hold up no others.
func request(awaited, lacking []string) []string {
	if len(awaited)+len(lacking) > lifeboatv1.MaxKeysWanted {
		rand.Shuffle(len(awaited), func(i, j int) { awaited[i], awaited[j] = awaited[j], awaited[i] })
		rand.Shuffle(len(lacking), func(i, j int) { lacking[i], lacking[j] = lacking[j], lacking[i] })
	}
	all := slices.Concat(awaited, lacking)
	return sets.List(sets.New(all[:min(len(all), lifeboatv1.MaxKeysWanted)]...))
}

// namespaceKeys keeps each store's keyring in line with the agent's work.
type namespaceKeys struct {
	held map[string]credentials.Grant
	// ask triggers a status update, which carries the requests to the hub.
	ask func()
}

// keyState is the outcome of one update.
type keyState struct {
	wanted []lifeboatv1.KeyRequest
	// lasting are the keys to store, and complete has the fingerprint of each store for which those lack nothing.
	lasting  map[string]credentials.Grant
	complete map[string]string
}

func (k *namespaceKeys) update(spec lifeboatv1.ClusterAgentSpec, needs map[string]keyNeeds, registry *objectstore.Registry, identity age.Identity) keyState {
	state, next := keyState{lasting: map[string]credentials.Grant{}, complete: map[string]string{}}, map[string]credentials.Grant{}
	for name, need := range needs {
		next[name] = nextGrant(k.held[name], nil, nil, need, nil) // The store may be back with the next order.
	}
	for _, order := range spec.Stores {
		store, err := registry.Get(order.Name)
		if err != nil {
			continue
		}
		var sent credentials.Grant
		if order.Keys != nil {
			sent, _ = credentials.OpenGrant(order.Keys.Sealed, identity) // If it is for an earlier identity, the keys stay wanted.
		}
		keyring, need := store.Keyring(), needs[order.Name]
		awaited, fingerprint := keyring.Awaited(), keyring.Fingerprint()
		grant := nextGrant(k.held[order.Name], sent, keyring.Key(), need, awaited)
		keyring.Grant(grant, k.ask)
		if next[order.Name] = grant; len(lacking(grant, fingerprint, need.groups)) == 0 {
			state.complete[order.Name] = fingerprint
		}
		if names := request(lacking(grant, fingerprint, sets.New(awaited...)), lacking(grant, fingerprint, need.groups.Union(need.tasks))); len(names) > 0 {
			state.wanted = append(state.wanted, lifeboatv1.KeyRequest{Name: order.Name, Namespaces: names})
		}
	}
	for name, grant := range next {
		state.lasting[name] = nextGrant(grant, nil, nil, keyNeeds{groups: needs[name].groups}, nil)
	}
	k.held = next
	return state
}
