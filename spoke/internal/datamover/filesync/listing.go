package filesync

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

const listingStream = "kopia:directory"

// listing is kopia's directory object. kopia reads only Stream and Entries.
type listing struct {
	Stream  string  `json:"stream"`
	Entries entries `json:"entries"`
	// Special holds the kinds that kopia would refuse to restore.
	Special entries `json:"special,omitempty"`
	// Self describes the top directory, which has no parent to do so.
	Self *entry `json:"self,omitempty"`
}

// entries are sorted by name.
type entries []*entry

func (es entries) find(name string) *entry {
	if i, found := slices.BinarySearchFunc(es, name, func(e *entry, name string) int { return strings.Compare(e.Name, name) }); found {
		return es[i]
	}
	return nil
}

// summary returns the Size and Links of the directory that holds the entries.
func (es entries) summary() (size int64, links []byte) {
	digest, linked := sha256.New(), false
	for _, e := range es {
		size += e.bytes()
		if e.linked() {
			linked = true
			_, _ = fmt.Fprintf(digest, "%q%q%x", e.Name, e.Link, e.Links)
		}
	}
	if linked {
		links = digest.Sum(nil)[:16]
	}
	return size, links
}

func (es entries) listing() listing {
	l := listing{Stream: listingStream, Entries: entries{}}
	aliases := map[string]bool{}
	for _, e := range es {
		if !utf8.ValidString(e.Name) {
			// Keep the replacement names unique: of two entries with one name kopia sees only one, and garbage-collects the other's data.
			renamed := *e
			renamed.RawName, renamed.Name = []byte(e.Name), strings.ToValidUTF8(e.Name, "_")
			for base, n := renamed.Name, 1; aliases[renamed.Name] || es.find(renamed.Name) != nil; n++ {
				renamed.Name = fmt.Sprintf("%s~%d", base, n)
			}
			e, aliases[renamed.Name] = &renamed, true
		}
		if e.Kind.special() {
			l.Special = append(l.Special, e)
		} else {
			l.Entries = append(l.Entries, e)
		}
	}
	return l
}

func (l listing) entries() (entries, error) {
	if l.Stream != listingStream {
		return nil, fmt.Errorf("%w: an object is not the directory that it should be", repository.ErrDamaged)
	}
	all := slices.Concat(l.Entries, l.Special)
	for _, e := range all {
		if e == nil || formats[e.Kind] == 0 || e.Size < 0 {
			return nil, fmt.Errorf("%w: a directory has a malformed entry", repository.ErrDamaged)
		}
		if e.RawName != nil {
			e.Name, e.RawName = string(e.RawName), nil
		}
		if err := checkName(e.Name); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b *entry) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(all); i++ {
		if all[i].Name == all[i-1].Name {
			return nil, fmt.Errorf("%w: a directory lists %q twice", repository.ErrDamaged, all[i].Name)
		}
	}
	return all, nil
}

// loadEntries returns what is in a directory, and nothing for nil or another kind.
func loadEntries(ctx context.Context, r *repository.Repository, dir *entry) (entries, error) {
	if dir == nil || dir.Kind != kindDirectory {
		return nil, nil
	}
	var l listing
	if err := r.Decode(ctx, dir.Object, &l); err != nil {
		return nil, err
	}
	return l.entries()
}

func loadTop(ctx context.Context, r *repository.Repository, s snapshot.Snapshot) (*entry, error) {
	id, err := r.RootOf(s)
	if err != nil {
		return nil, err
	}
	data, err := r.Read(ctx, id)
	if err != nil {
		return nil, err
	}
	return parseTop(id, data)
}

// parseTop parses the top listing, whose format version applies to the whole tree.
func parseTop(id repository.ObjectID, data []byte) (*entry, error) {
	if err := version.CheckJSONFormat("snapshot "+id.String(), data); err != nil {
		return nil, err
	}
	var l struct {
		Self *entry `json:"self"`
	}
	if json.Unmarshal(data, &l) != nil || l.Self == nil || l.Self.Kind != kindDirectory {
		return nil, fmt.Errorf("%w: snapshot %s is not a tree of files", repository.ErrDamaged, id)
	}
	l.Self.Object = id
	return l.Self, nil
}
