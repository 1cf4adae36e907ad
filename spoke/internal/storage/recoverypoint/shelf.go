package recoverypoint

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const keyPurpose = "records"

// Prefix is the place of one lineage's records, the same in every store.
type Prefix struct {
	Namespace, Name, Lineage string
}

func (s Prefix) dir() string {
	return fmt.Sprintf("%s%s/points/%s/%s/", objectstore.Root, s.Namespace, s.Name, s.Lineage)
}

func (s Prefix) epochDir(epoch dr.Epoch) string { return s.dir() + epoch.String() + "/" }

func (s Prefix) key(id dr.PointID) string {
	epoch, sequence := id.Split()
	return s.epochDir(epoch) + strconv.FormatInt(sequence, 10)
}

// Commit makes a point exist in a store.
func (s Prefix) Commit(ctx context.Context, to objectstore.Store, record *Record) error {
	return s.writeKey(ctx, to, s.key(record.ID), record)
}

func (s Prefix) writeKey(ctx context.Context, to objectstore.Store, key string, record *Record) error {
	stored, err := seal(record, to.DeriveKey(s.Namespace, keyPurpose), key)
	if err != nil {
		return err
	}
	return to.Put(ctx, key, stored)
}

// Read returns one record, or store.ErrNotFound.
func (s Prefix) Read(ctx context.Context, from objectstore.Store, id dr.PointID) (*Record, error) {
	return s.readKey(ctx, from, s.key(id))
}

func (s Prefix) readKey(ctx context.Context, from objectstore.Store, key string) (*Record, error) {
	return format.Get(ctx, from, from.DeriveKey(s.Namespace, keyPurpose), key)
}

// List names an epoch's points, newest first.
func (s Prefix) List(ctx context.Context, from objectstore.Store, epoch dr.Epoch) ([]dr.PointID, error) {
	objects, err := from.List(ctx, s.epochDir(epoch))
	if err != nil {
		return nil, err
	}
	var sequences []int64
	for _, object := range objects {
		if sequence, err := strconv.ParseInt(path.Base(object.Key), 10, 64); err == nil {
			sequences = append(sequences, sequence)
		}
	}
	slices.Sort(sequences)
	ids := make([]dr.PointID, 0, len(sequences))
	for _, sequence := range slices.Backward(sequences) {
		ids = append(ids, dr.NewPointID(epoch, sequence))
	}
	return ids, nil
}

// Delete ends points in a store. It leaves the data that they refer to.
func (s Prefix) Delete(ctx context.Context, from objectstore.Store, ids ...dr.PointID) error {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = s.key(id)
	}
	return from.Delete(ctx, keys...)
}

// Source names what a record refers to in a namespace's repository. A keeper tells
// from it whose records account for the snapshot.
func (s Prefix) Source(namespace, what string) string {
	if namespace == s.Namespace {
		return "dr/" + s.Name + "/" + what
	}
	return "dr@" + s.Namespace + "/" + s.Name + "/" + what
}

// OwningNamespace names the namespace whose records account for a snapshot in another
// one's repository. It is empty for any other snapshot.
func OwningNamespace(source string) string {
	first, _, _ := strings.Cut(source, "/")
	if namespace, foreign := strings.CutPrefix(first, "dr@"); foreign {
		return namespace
	}
	return ""
}
