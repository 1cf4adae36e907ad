package repository

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/kopia/kopia/repo/blob"
	"github.com/kopia/kopia/repo/content"
)

// packSizes knows which packs the store has. kopia believes its index, which still lists the contents of a pack that is lost.
type packSizes struct {
	// indexBytes grows with the indexes that were listed, and so tells a large repository.
	indexBytes atomic.Int64
	// listing lets one caller list while the others wait for its result.
	listing sync.Mutex

	mu sync.Mutex
	// sizes has zero for a pack that is known to be missing.
	sizes map[blob.ID]int64
	// listed holds the prefixes whose packs are all in sizes.
	listed map[blob.ID]bool
}

// largeIndexes take a million contents or so.
const largeIndexes = 32 << 20

// prefixOf returns the prefix of the packs that are listed along with one: p for data and q for
// metadata. A large repository is listed in sixteen parts each, so that no listing times out.
func (p *packSizes) prefixOf(pack blob.ID) blob.ID {
	if p.indexBytes.Load() > largeIndexes {
		return pack[:2]
	}
	return pack[:1]
}

func isPack(id blob.ID) bool {
	return len(id) > 2 && (id[:1] == content.PackBlobIDPrefixRegular || id[:1] == content.PackBlobIDPrefixSpecial)
}

// forget makes the next question go to the store.
func (p *packSizes) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sizes, p.listed = map[blob.ID]int64{}, map[blob.ID]bool{}
}

func (p *packSizes) note(pack blob.ID, size int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sizes[pack] = size
}

func (p *packSizes) noted(pack blob.ID) (size int64, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	size, known = p.sizes[pack]
	return size, known
}

// firstListing reports whether the packs with a prefix are yet to be listed, and takes it that they will be.
func (p *packSizes) firstListing(prefix blob.ID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	first := !p.listed[prefix]
	p.listed[prefix] = true
	return first
}

// hasContent reports whether the store has the pack that an index names, up to the content's end. One listing
// answers for all packs of a kind.
func (s *storage) hasContent(ctx context.Context, info content.Info) (bool, error) {
	if !isPack(info.PackBlobID) {
		return false, nil
	}
	size, known := s.packs.noted(info.PackBlobID)
	if !known {
		var err error
		if size, err = s.packSize(ctx, info.PackBlobID); err != nil {
			return false, err
		}
	}
	return size >= int64(info.PackOffset)+int64(info.PackedLength), nil
}

func (s *storage) packSize(ctx context.Context, pack blob.ID) (int64, error) {
	s.packs.listing.Lock()
	defer s.packs.listing.Unlock()
	if prefix := s.packs.prefixOf(pack); s.packs.firstListing(prefix) {
		if err := s.ListBlobs(ctx, prefix, func(found blob.Metadata) error {
			s.packs.note(found.BlobID, found.Length)
			return nil
		}); err != nil {
			return 0, err
		}
	}
	if size, known := s.packs.noted(pack); known {
		return size, nil
	}
	// Another writer may have stored it since the listing.
	found, err := s.GetMetadata(ctx, pack)
	if err != nil && !errors.Is(err, blob.ErrBlobNotFound) {
		return 0, err
	}
	s.packs.note(pack, found.Length)
	return found.Length, nil
}
