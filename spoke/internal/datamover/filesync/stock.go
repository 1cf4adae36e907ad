package filesync

import (
	"context"
	"fmt"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// sampledDirectories is how many directories, from the top down, are read to find the files' most common owner.
const sampledDirectories = 32

// OpenStock returns what Restore needs of a snapshot that kopia's own uploader has made, as Velero's does. With block, it is that of
// a device: a directory with one file. Its error may be repository.ErrDamaged.
func OpenStock(ctx context.Context, r *repository.Repository, manifest string, block bool) (snapshot.Snapshot, error) {
	s, err := r.StockSnapshot(ctx, manifest)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	top, err := loadTop(ctx, r, s)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	if !block {
		s.Owner, err = sampleOwner(ctx, r, top)
		return s, err
	}
	// The file is named by the device's path, which loadEntries would refuse.
	var l listing
	if err := r.Decode(ctx, top.Object, &l); err != nil {
		return snapshot.Snapshot{}, err
	}
	if len(l.Entries) != 1 || l.Entries[0] == nil || l.Entries[0].Kind != kindFile {
		return snapshot.Snapshot{}, fmt.Errorf("%w: snapshot %s is not that of a block device", repository.ErrDamaged, s.Manifest)
	}
	s.Block, s.Root, s.Size = true, l.Entries[0].Object.String(), l.Entries[0].Size
	return s, nil
}

func sampleOwner(ctx context.Context, r *repository.Repository, top *entry) (snapshot.Owner, error) {
	seen, directories := owners{}, entries{top}
	seen.count(top)
	for i := 0; i < min(len(directories), sampledDirectories); i++ {
		children, err := loadEntries(ctx, r, directories[i])
		if err != nil {
			return snapshot.Owner{}, err
		}
		for _, child := range children {
			if seen.count(child); child.Kind == kindDirectory {
				directories = append(directories, child)
			}
		}
	}
	return seen.mostCommon(), nil
}

func stockTop(id repository.ObjectID, s snapshot.Snapshot) *entry {
	top := &entry{
		Name: topPath, Kind: kindDirectory, Object: id, Size: s.Size,
		Mode: permissionsOf(s.Stock.Mode), Modified: s.Stock.Modified, UID: s.Stock.Owner.UID, GID: s.Stock.Owner.GID,
	}
	if s.Block {
		top.Kind = kindFile
	}
	return top
}

// bufferOf returns length bytes of a worker's buffer, or new ones for a chunk of stock kopia's that does not fit.
func bufferOf(buffer []byte, length int64) []byte {
	if length > int64(len(buffer)) {
		return make([]byte, length)
	}
	return buffer[:length]
}
