package velero

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const (
	// pageBytes keeps a page well within what an API object holds.
	pageBytes = 512 << 10
	// readsAtOnce is small, since a backup's lists are held in memory while it is read.
	readsAtOnce = 4
	pageEntries = 200
)

// Catalog returns the page of Velero's backups that follows after, which may be nil. It tells warn of each that it leaves out.
func Catalog(ctx context.Context, store objectstore.Store, after *lifeboatv1.StoredBackup, warn func(string)) (*lifeboatv1.CatalogPage, error) {
	all, err := directories(ctx, store)
	if err != nil {
		return nil, err
	}
	left := map[string]string{}
	for _, directory := range all {
		if hash := nameHash(directory); after == nil || hash > after.ID {
			left[hash] = directory
		}
	}
	page, size, covered := &lifeboatv1.CatalogPage{}, 0, 0
	for hashes := range slices.Chunk(slices.Sorted(maps.Keys(left)), readsAtOnce) {
		entries := make([]*lifeboatv1.CatalogEntry, len(hashes))
		reads, ctx := errgroup.WithContext(ctx)
		for i, hash := range hashes {
			reads.Go(func() (err error) {
				entries[i], err = readEntry(ctx, store, left[hash], warn)
				return err
			})
		}
		if err := reads.Wait(); err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry != nil {
				text, _ := json.Marshal(entry) // An API type always encodes.
				page.Entries, size = append(page.Entries, *entry), size+len(text)
			}
		}
		if covered += len(hashes); covered < len(left) && (covered >= pageEntries || size >= pageBytes) {
			page.Next = &lifeboatv1.StoredBackup{Namespace: lifeboatv1.VeleroNamespace, ID: hashes[len(hashes)-1]}
			break
		}
	}
	return page, nil
}

// readEntry returns nil for a directory that is not to be imported.
func readEntry(ctx context.Context, store objectstore.Store, directory string, warn func(string)) (*lifeboatv1.CatalogEntry, error) {
	found, err := readSummary(ctx, store, directory)
	switch {
	case errors.Is(err, objectstore.ErrNotFound):
		return nil, nil
	case errors.Is(err, errDamaged), errors.Is(err, errNewer):
		warn(err.Error())
		return nil, nil
	case err != nil:
		return nil, err
	}
	entry := found.entry()
	if entry.Run.Phase == "" {
		// An imported Backup's phase never changes.
		warn(fmt.Sprintf("Velero's backup %.253q is %.64q, so it is left out: once it has ended, set the bucket's annotation %s to a new value",
			directory, found.Status.Phase, lifeboatv1.AnnotationSyncCatalog))
		return nil, nil
	}
	entry.Namespaces = entry.Namespaces[:min(len(entry.Namespaces), lifeboatv1.MaxImportedNamespaces)]
	return &entry, nil
}

// find returns the backup that a catalog has listed.
func find(ctx context.Context, store objectstore.Store, stored lifeboatv1.StoredBackup) (*summary, error) {
	gone := fmt.Errorf("store %s does not have this backup, which Velero deletes when it expires: restore another, "+
		"and set the bucket's annotation %s to a new value to import the later ones", store.Name(), lifeboatv1.AnnotationSyncCatalog)
	all, err := directories(ctx, store)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(all, func(directory string) bool { return strings.HasPrefix(stored.ID, nameHash(directory)) })
	if at < 0 {
		return nil, gone
	}
	found, err := readSummary(ctx, store, all[at])
	if errors.Is(err, objectstore.ErrNotFound) || (err == nil && found.stored() != stored) {
		return nil, gone
	}
	return found, err
}
