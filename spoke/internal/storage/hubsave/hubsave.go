// Package hubsave keeps the hubs' saves of their own objects in a bucket. A hub encrypts and signs a save itself, so here it is only bytes.
package hubsave

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const (
	// directory has one for each hub, so that no hub's saves ever take the place of another's.
	directory = objectstore.Root + "_hub/"
	// keepNewest saves of a hub stay, and the last of each of keepDays days.
	keepNewest, keepDays = 20, 14
	// maxListed bounds each hub's share of an answer, whatever someone has put into the bucket.
	maxListed   = 64
	callTimeout = time.Minute
)

func keyOf(save lifeboatv1.StoredHubSave, index int32) string {
	return fmt.Sprintf("%s%s/%s/%d-of-%d", directory, save.Hub, save.Name, index+1, save.Parts)
}

var partKey = regexp.MustCompile(`^` + directory + `([0-9a-f]{64})/([0-9]{8}-[0-9]{6}[.][0-9]{3})/[0-9]+-of-([1-9][0-9]?)$`)

// listed is a save, whole or not, with the keys of its parts.
type listed struct {
	lifeboatv1.StoredHubSave
	keys []string
}

func (l listed) whole() bool {
	for index := range l.Parts {
		if !slices.Contains(l.keys, keyOf(l.StoredHubSave, index)) {
			return false
		}
	}
	return true
}

// savesIn groups a listing into saves, newest first. It leaves out the keys that no agent would have written.
func savesIn(objects []objectstore.Object) (saves []listed) {
	keys := map[lifeboatv1.StoredHubSave][]string{}
	for _, object := range objects {
		if match := partKey.FindStringSubmatch(object.Key); match != nil {
			parts, _ := strconv.Atoi(match[3]) // It is one or two digits.
			save := lifeboatv1.StoredHubSave{Hub: lifeboatv1.HubID(match[1]), Name: match[2], Parts: int32(min(parts, lifeboatv1.MaxHubSaveParts))}
			keys[save] = append(keys[save], object.Key)
		}
	}
	for save, parts := range keys {
		saves = append(saves, listed{save, parts})
	}
	slices.SortFunc(saves, func(a, b listed) int { return strings.Compare(b.Name, a.Name) })
	return saves
}

// expired returns the keys to delete now that a save is whole. Nothing as new as that one is touched.
func expired(saves []listed, written string) (keys []string) {
	kept, days := 0, sets.New[string]()
	for _, save := range saves {
		day, _, _ := strings.Cut(save.Name, "-")
		switch {
		case save.Name > written:
		case save.Name == written, save.whole() && (kept < keepNewest || !days.Has(day) && days.Len() < keepDays):
			kept++
			days.Insert(day)
		default:
			keys = append(keys, save.keys...)
		}
	}
	return keys
}

// Do carries out an order. It may be repeated.
func Do(ctx context.Context, store objectstore.Store, order lifeboatv1.HubSaveOrder) (*lifeboatv1.HubSaveResult, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	switch {
	case order.Write != nil:
		return nil, write(ctx, store, *order.Write)
	case order.Read != nil:
		data, err := store.Get(ctx, keyOf(order.Read.Save, order.Read.Index), lifeboatv1.HubSavePartBytes)
		return &lifeboatv1.HubSaveResult{Data: data}, err
	case len(order.List) == 0:
		return nil, errors.New("this agent does not know what is asked of the hub's saves: upgrade the agent")
	}
	saves, err := list(ctx, store, order.List)
	if err == nil && len(saves) == 0 && store.ImmutableFor() > 0 {
		// Someone may have hidden them. Looking for that reads the whole bucket's versions, so it is not done every time.
		if err = store.PutBack(ctx, func(key string) bool { return !strings.HasPrefix(key, directory) }); err == nil {
			saves, err = list(ctx, store, order.List)
		}
	}
	return &lifeboatv1.HubSaveResult{Saves: saves}, err
}

// write deletes without a keeper's lease, since nothing refers to a save and only older ones go.
func write(ctx context.Context, store objectstore.Store, part lifeboatv1.HubSavePart) error {
	err := store.Replace(ctx, keyOf(part.Save, part.Index), part.Data, objectstore.RecordLock(store))
	if err != nil || part.Index < part.Save.Parts-1 {
		return err
	}
	objects, err := store.List(ctx, directory+string(part.Save.Hub)+"/")
	if err != nil {
		return err
	}
	if keys := expired(savesIn(objects), part.Save.Name); len(keys) > 0 {
		return store.Delete(ctx, keys...)
	}
	return nil
}

func list(ctx context.Context, store objectstore.Store, hubs []lifeboatv1.HubID) (found []lifeboatv1.StoredHubSave, _ error) {
	for _, hub := range hubs {
		objects, err := store.List(ctx, directory+string(hub)+"/")
		if err != nil {
			return nil, err
		}
		saves := slices.DeleteFunc(savesIn(objects), func(save listed) bool { return !save.whole() })
		for _, save := range saves[:min(len(saves), maxListed)] {
			found = append(found, save.StoredHubSave)
		}
	}
	return found, nil
}

// Newest returns the keys of each hub's newest save. A hub that is lost writes no other, so the keeper extends their locks.
func Newest(ctx context.Context, store objectstore.Store) (keys []string, _ error) {
	objects, err := store.List(ctx, directory)
	hubs := sets.New[lifeboatv1.HubID]()
	for _, save := range savesIn(objects) {
		if save.whole() && !hubs.Has(save.Hub) {
			hubs.Insert(save.Hub)
			keys = append(keys, save.keys...)
		}
	}
	return keys, err
}
