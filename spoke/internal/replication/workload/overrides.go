package workload

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/override"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// KeysOf derives a Copy's Keys from those of the group's stores that this cluster has. The first one seals, so that is
// the key of the site's own store, which it keeps when the application changes its policy.
func KeysOf(group *dr.VolumeReplicationGroup, stores *objectstore.Registry) (keys [][]byte) {
	for _, name := range group.LocalFirst() {
		if store, err := stores.Get(name); err == nil {
			if key := store.SiteKey(group.Namespace, credentials.StoppedPods); key != nil {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// Overrides returns the editor that fits the objects of one recovery point to this cluster.
func Overrides(group *dr.VolumeReplicationGroup, keys [][]byte) (*override.Editor, error) {
	c := CopyOf(group, volume.Set{})
	c.Keys = keys
	editor, err := override.New(override.Options{
		Overrides: group.Spec.Overrides, Tenant: Selection(group).Tenant,
		Move: &override.Move{Keys: keys, Selector: c.Selector, AsRunning: c.asRunning},
	})
	if err != nil {
		return nil, fmt.Errorf("this cluster's overrides: %w", err)
	}
	return editor, nil
}

// UndoOverrides returns a capture's Mutate. It goes by the objects' own records, since the overrides may have changed after they arrived.
func UndoOverrides(keys [][]byte) func(*unstructured.Unstructured) error {
	return func(object *unstructured.Unstructured) error {
		return Copy{Keys: keys}.asRunning(object.GetNamespace(), object, override.Keys(keys).Undo)
	}
}

// asRunning calls edit with an object as it was before a stop, and then stops it again. So an edit of a stopped workload's
// replicas goes into its notes, and the edit of a stashed pod into its Secret. namespace is the one in which it was stopped.
func (c Copy) asRunning(namespace string, object *unstructured.Unstructured, edit func(*unstructured.Unstructured) error) error {
	groupKind := object.GroupVersionKind().GroupKind()
	if groupKind == rewrite.Secret && object.GetLabels()[StashLabel] != "" {
		return c.editStash(namespace, object, edit)
	}
	for _, k := range slices.Concat(kinds, kubeVirtKinds) {
		if k.GroupKind() == groupKind && k.field != nil && object.GetAnnotations()[wasAnnotation] != "" {
			return newWorkload(object, k).editStopped(edit)
		}
	}
	return edit(object)
}

func (w workload) editStopped(edit func(*unstructured.Unstructured) error) error {
	notes := metav1.ObjectMeta{Annotations: w.GetAnnotations()}
	var was, stopped any
	if w.value() != w.kind.stopped || utiljson.Unmarshal([]byte(notes.Annotations[wasAnnotation]), &was) != nil {
		return edit(w.Unstructured) // Its notes will not be used.
	}
	_ = utiljson.Unmarshal([]byte(w.kind.stopped), &stopped) // It is a constant.
	if err := cmp.Or(w.setField(was), keepClaims(w.Unstructured, &notes, false)); err != nil {
		return err
	}
	others := maps.Clone(notes.Annotations)
	maps.DeleteFunc(others, func(key, _ string) bool { return IsNote(key) })
	maps.DeleteFunc(notes.Annotations, func(key, _ string) bool { return !IsNote(key) })
	if w.SetAnnotations(others); len(others) == 0 {
		w.SetAnnotations(nil)
	}

	if err := edit(w.Unstructured); err != nil {
		return err
	}

	notes.Annotations[wasAnnotation] = w.value()
	err := cmp.Or(w.setField(stopped), keepClaims(w.Unstructured, &notes, true))
	maps.Insert(notes.Annotations, maps.All(w.GetAnnotations()))
	w.SetAnnotations(notes.Annotations)
	return err
}

// setField sets the field that stops the workload. Nil removes it, and its map if that is then empty, as the API server does.
func (w workload) setField(value any) error {
	if value != nil {
		return unstructured.SetNestedField(w.Object, value, w.kind.field...)
	}
	unstructured.RemoveNestedField(w.Object, w.kind.field...)
	parent := w.kind.field[:len(w.kind.field)-1]
	if entries, _, _ := unstructured.NestedMap(w.Object, parent...); len(entries) == 0 {
		unstructured.RemoveNestedField(w.Object, parent...)
	}
	return nil
}

// editStash leaves a Secret that is not sealed as it is: no agent starts its pod, and sealing it again would vouch for it.
func (c Copy) editStash(namespace string, stash *unstructured.Unstructured, edit func(*unstructured.Unstructured) error) error {
	data := map[string][]byte{}
	for _, key := range []string{stashKey, instanceKey, sealKey} {
		if text, found, _ := unstructured.NestedString(stash.Object, "data", key); found {
			data[key], _ = base64.StdEncoding.DecodeString(text)
		}
	}
	store := func(key string, edited any) error {
		encoded, err := json.Marshal(edited)
		if err != nil || string(encoded) == string(data[key]) {
			return err
		}
		return unstructured.SetNestedStringMap(stash.Object, map[string]string{
			key: base64.StdEncoding.EncodeToString(encoded), sealKey: base64.StdEncoding.EncodeToString(seal(c.Keys[0], sealedAs(namespace, key), encoded)),
		}, "data")
	}
	if instance, unsealed := c.UnsealInstance(namespace, data); unsealed == nil {
		instance.SetNamespace(stash.GetNamespace())
		if err := edit(instance); err != nil {
			return err
		}
		instance.SetNamespace("")
		return store(instanceKey, instance)
	}
	bare, unsealed := c.Unseal(namespace, data)
	if unsealed != nil {
		return nil
	}
	var failure error
	bare.Namespace = stash.GetNamespace()
	if err := editPod(bare, func(pod *unstructured.Unstructured) { failure = edit(pod) }); failure != nil || err != nil {
		return cmp.Or(failure, err)
	}
	bare.TypeMeta, bare.Namespace = metav1.TypeMeta{}, ""
	return store(stashKey, bare)
}
