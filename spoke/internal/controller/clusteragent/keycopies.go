package clusteragent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"filippo.io/age"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

// keyCopies stores the copies of buckets' keys apart from the hub's order. A hub that is new, or was
// restored from an old backup, would otherwise overwrite the very copy that it needs.
type keyCopies struct {
	client    client.Client
	namespace string
	// stored is what the Secret holds, once loaded is set.
	stored []lifeboatv1.KeyCopy
	loaded bool
}

// follow carries out the hub's order, and returns the keys that are stored afterwards.
func (k *keyCopies) follow(ctx context.Context, spec lifeboatv1.ClusterAgentSpec, identity age.Identity) ([]lifeboatv1.HeldKey, error) {
	var err error
	if !k.loaded || !equality.Semantic.DeepEqual(k.stored, nextCopies(k.stored, spec, identity)) {
		if err = k.update(ctx, spec, identity); err != nil {
			err = fmt.Errorf("store the copies of buckets' keys in Secret %s/%s: %w", k.namespace, credentials.KeyCopiesSecret, err)
		}
	}
	return heldKeys(k.stored, spec.KeyOrders, identity), err
}

func (k *keyCopies) update(ctx context.Context, spec lifeboatv1.ClusterAgentSpec, identity age.Identity) error {
	var copies []lifeboatv1.KeyCopy
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: k.namespace, Name: credentials.KeyCopiesSecret}}
	_, err := controllerutil.CreateOrUpdate(ctx, k.client, secret, func() error {
		if stored := secret.Data[credentials.KeyCopiesEntry]; len(stored) > 0 {
			if err := json.Unmarshal(stored, &copies); err != nil {
				return err
			}
		}
		copies = nextCopies(copies, spec, identity)
		data, err := json.Marshal(copies)
		secret.Data = map[string][]byte{credentials.KeyCopiesEntry: data}
		metav1.SetMetaDataLabel(&secret.ObjectMeta, lifeboatv1.LabelExclude, "true")
		return err
	})
	if err == nil {
		k.stored, k.loaded = copies, true
	}
	return err
}

// nextCopies gives up a copy only for a key that includes it, or on an order that names it.
func nextCopies(held []lifeboatv1.KeyCopy, spec lifeboatv1.ClusterAgentSpec, identity age.Identity) []lifeboatv1.KeyCopy {
	held = slices.DeleteFunc(slices.Clone(held), func(c lifeboatv1.KeyCopy) bool { return orderFor(c, spec.KeyOrders).Drop })
	var sent []lifeboatv1.KeyCopy
	for _, offered := range spec.KeyCopies {
		key, err := credentials.OpenKey(offered.Sealed, identity)
		superseded := slices.ContainsFunc(held, func(c lifeboatv1.KeyCopy) bool {
			if c.Name != offered.Name || c.Fingerprint == offered.Fingerprint {
				return false
			}
			other, err := credentials.OpenKey(c.Sealed, identity)
			return err == nil && slices.Contains(other.Fingerprints(), offered.Fingerprint)
		})
		if err != nil || superseded {
			continue
		}
		held = slices.DeleteFunc(held, func(c lifeboatv1.KeyCopy) bool {
			return c.Name == offered.Name && slices.Contains(key.Fingerprints(), c.Fingerprint)
		})
		sent = append(sent, offered)
	}
	return append(sent, held...)
}

func orderFor(c lifeboatv1.KeyCopy, orders []lifeboatv1.KeyOrder) (order lifeboatv1.KeyOrder) {
	if at := slices.IndexFunc(orders, func(o lifeboatv1.KeyOrder) bool { return o.Name == c.Name && o.Fingerprint == c.Fingerprint }); at >= 0 {
		order = orders[at]
	}
	return order
}

// heldKeys confirms the copies that the agent can open, and returns those that the hub has asked for.
func heldKeys(copies []lifeboatv1.KeyCopy, orders []lifeboatv1.KeyOrder, identity age.Identity) (held []lifeboatv1.HeldKey) {
	for _, c := range copies {
		key, err := credentials.OpenKey(c.Sealed, identity)
		if err != nil {
			continue
		}
		fingerprints, to := key.Fingerprints(), orderFor(c, orders).ReturnTo
		confirmed := lifeboatv1.HeldKey{Name: c.Name, Bucket: c.Bucket, Prefix: c.Prefix, Fingerprint: key.Fingerprint(), Earlier: fingerprints[:len(fingerprints)-1]}
		if returned, err := key.Seal(to); err == nil {
			confirmed.Returned, confirmed.ReturnedTo = returned, to
		}
		held = append(held, confirmed)
	}
	return held
}
