package hubrestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/hubsave"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

const (
	// listGrace is how long the other buckets may take once one has shown saves. The store of a dead site may never answer.
	listGrace = 10 * time.Second
	// rebuildTime is how long a hub that someone rebuilds by hand may lack objects without that being meant.
	rebuildTime = 7 * 24 * time.Hour
)

// listing is a save that a bucket holds.
type listing struct {
	lifeboatv1.StoredHubSave
	bucket string
}

func (l listing) time() time.Time {
	taken, _ := time.Parse(lifeboatv1.HubSaveTimeLayout, l.Name) // A name that is no time has no valid signature.
	return taken
}

// source is a save that has been read.
type source struct {
	listing
	*hubsave.Save
}

// finder chooses among the saves that a survivor reaches.
type finder struct {
	holdings
	// saves are sorted newest first.
	saves []listing
	read  func(context.Context, listing) (*hubsave.Save, error)
	// notes say what was passed over, and why.
	notes []string
}

// finder lists the saves in all of the cluster's buckets.
func (s *Survivor) finder(ctx context.Context) (*finder, error) {
	if err := s.api.DeleteAllOf(ctx, &lifeboatv1.AgentTask{}, client.HasLabels{taskLabel}); err != nil {
		return nil, s.failed(err)
	}
	var (
		f        = &finder{holdings: s.holdings, read: s.read}
		mu       sync.Mutex
		listings sync.WaitGroup
	)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for bucket, held := range s.stores {
		if held.location.IsVelero() {
			continue
		}
		listings.Go(func() {
			result, err := s.ask(ctx, bucket, lifeboatv1.HubSaveOrder{List: s.hubs})
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				f.note("bucket %s can't be read: %v", bucket, err)
			} else if len(result.Saves) > 0 {
				time.AfterFunc(listGrace, cancel)
			}
			for _, save := range result.Saves {
				f.saves = append(f.saves, listing{save, bucket})
			}
		})
	}
	listings.Wait()
	slices.SortFunc(f.saves, func(a, b listing) int { return cmp.Or(cmp.Compare(b.Name, a.Name), cmp.Compare(a.bucket, b.bucket)) })
	return f, nil
}

func (s *Survivor) read(ctx context.Context, save listing) (*hubsave.Save, error) {
	var sealed []byte
	for index := range save.Parts {
		result, err := s.ask(ctx, save.bucket, lifeboatv1.HubSaveOrder{Read: &lifeboatv1.HubSavePart{Save: save.StoredHubSave, Index: index}})
		if err != nil {
			return nil, err
		}
		sealed = append(sealed, result.Data...)
	}
	return hubsave.Open(save.StoredHubSave, sealed, s.identity)
}

func (f *finder) note(format string, args ...any) {
	f.notes = append(f.notes, fmt.Sprintf(format, args...))
}

// newest reads the newest of the wanted saves that opens. It is nil if none does.
func (f *finder) newest(ctx context.Context, wanted func(listing) bool) (*source, error) {
	for _, save := range f.saves {
		if !wanted(save) {
			continue
		}
		switch content, err := f.read(ctx, save); {
		case err == nil:
			return &source{save, content}, nil
		case errors.Is(err, version.ErrNewer):
			return nil, refuse("save %s is of a later release (%v): use the plugin and the hub of that release", save.Name, err)
		case ctx.Err() != nil:
			return nil, ctx.Err()
		default:
			f.note("save %s in bucket %s is passed over: %v", save.Name, save.bucket, err)
		}
	}
	return nil, nil
}

// choose returns the save of that name, or without one the newest of the last hub that was whole. It never takes the target's own unasked.
func (f *finder) choose(ctx context.Context, name string, target lifeboatv1.HubID) (chosen *source, err error) {
	if name != "" {
		chosen, err = f.newest(ctx, func(save listing) bool { return save.Name == name })
	} else {
		chosen, err = f.lastWhole(ctx, target)
	}
	switch {
	case err != nil:
		return nil, err
	case chosen == nil:
		return nil, f.noSave(name, target)
	}
	return chosen, f.fillWithheld(ctx, chosen)
}

func (f *finder) lastWhole(ctx context.Context, target lifeboatv1.HubID) (chosen *source, _ error) {
	for _, hub := range f.hubs {
		if hub == target || chosen != nil && chosen.Restored {
			continue
		}
		earlier, err := f.newest(ctx, func(save listing) bool { return save.Hub == hub })
		switch {
		case err != nil:
			return nil, err
		case chosen == nil:
			chosen = earlier
		case earlier != nil && f.fallsShort(chosen, earlier):
			f.note("save %s is passed over, since its hub had not been rebuilt in full: to take it all the same, add --save %[1]s", chosen.Name)
			chosen = earlier
		}
	}
	return chosen, nil
}

// fallsShort reports whether a hub was lost before it had been rebuilt from an earlier one. It then lacks an application that
// the survivor still protects, or it is young and has only some of the earlier hub's objects.
func (f *finder) fallsShort(later, earlier *source) bool {
	has, had := later.lasting(), earlier.lasting()
	return slices.ContainsFunc(earlier.Objects, func(object hubsave.Object) bool {
		return object.GroupVersionKind() == hubsave.KindApplication && f.live[keyOf(object)] != nil && !has.Has(object.Reference())
	}) || had.IsSuperset(has) && len(has) < len(had) && later.time().Sub(earlier.time()) < rebuildTime
}

// lasting leaves out the drills that have run, which nobody creates again by hand.
func (s *source) lasting() sets.Set[string] {
	references := sets.New[string]()
	for _, object := range s.Objects {
		if object.Drill == nil || strings.Contains(string(object.Spec), `"schedule":`) {
			references.Insert(object.Reference())
		}
	}
	return references
}

// fillWithheld gets the specs that the chosen save's bucket may not hold from the same hub's saves in the survivor's other buckets.
func (f *finder) fillWithheld(ctx context.Context, chosen *source) error {
	for _, bucket := range slices.Sorted(maps.Keys(f.stores)) {
		lacking := map[string]*hubsave.Object{}
		for i, object := range chosen.Objects {
			if object.Spec == nil && slices.Contains(object.Buckets, bucket) {
				lacking[object.Reference()] = &chosen.Objects[i]
			}
		}
		if len(lacking) == 0 {
			continue
		}
		other, err := f.newest(ctx, func(save listing) bool { return save.Hub == chosen.Hub && save.bucket == bucket })
		if err != nil {
			return err
		}
		for _, object := range cmp.Or(other, &source{Save: &hubsave.Save{}}).Objects {
			if withheld := lacking[object.Reference()]; withheld != nil {
				withheld.Spec = object.Spec
			}
		}
	}
	return nil
}

func (f *finder) noSave(name string, target lifeboatv1.HubID) error {
	why := strings.Join(append([]string{""}, f.notes[:min(len(f.notes), 5)]...), ". Note that ")
	switch {
	case name != "":
		return refuse("cluster %s can read no save %s, and reaches %s%s", f.Name, name, cmp.Or(strings.Join(f.names(), ", "), "none"), why)
	case len(f.hubs) == 1 && f.hubs[0] == target:
		return refuse("this is the only hub that cluster %s has had, so there is nothing to restore: choose the new hub with --context or --kubeconfig", f.Name)
	case len(f.stores) == 0:
		return refuse("cluster %s has no bucket's credentials: restore from a cluster that uses a bucket, or create a BackupBucket as it was and run this again", f.Name)
	}
	return refuse("cluster %s reaches no save of a lost hub: restore from another cluster, or apply your own copy of the specs%s", f.Name, why)
}

// names lists the saves, newest first.
func (f *finder) names() (names []string) {
	for _, save := range f.saves {
		names = append(names, save.Name)
	}
	return slices.Compact(names)
}

func keyOf(object hubsave.Object) client.ObjectKey {
	return client.ObjectKey{Namespace: object.Namespace, Name: object.Name}
}
