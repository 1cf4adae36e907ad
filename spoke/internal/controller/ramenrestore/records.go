// Package ramenrestore creates PVs and PVCs from the records that Ramen wrote to a bucket, when
// a cluster's administrator asks for it. It only reads the bucket, and changes no object that exists.
package ramenrestore

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"

	corev1 "k8s.io/api/core/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const (
	// maxRecord bounds a record both as it is stored and unpacked.
	maxRecord = 256 << 10
	// maxRecords bounds those of one kind.
	maxRecords = 500
)

// records are what Ramen stored for one group.
type records struct {
	pvs    []corev1.PersistentVolume
	claims []corev1.PersistentVolumeClaim
}

func readRecords(ctx context.Context, bucket objectstore.Store, namespace, name string) (found records, err error) {
	if found.pvs, err = readAll[corev1.PersistentVolume](ctx, bucket, path.Join(namespace, name, "v1.PersistentVolume")); err != nil {
		return found, err
	}
	found.claims, err = readAll[corev1.PersistentVolumeClaim](ctx, bucket, path.Join(namespace, name, "v1.PersistentVolumeClaim"))
	return found, err
}

func readAll[T any](ctx context.Context, bucket objectstore.Store, prefix string) ([]T, error) {
	listed, err := bucket.List(ctx, prefix)
	if err != nil {
		return nil, err
	}
	if len(listed) > maxRecords {
		return nil, fmt.Errorf("%s holds %d records, and at most %d are read", prefix, len(listed), maxRecords)
	}
	objects := make([]T, len(listed))
	for i, entry := range listed {
		packed, err := bucket.Get(ctx, entry.Key, maxRecord)
		if err != nil {
			return nil, err
		}
		if objects[i], err = decode[T](packed); err != nil {
			return nil, fmt.Errorf("record %q is damaged (%w): try the other site's bucket", entry.Key, err)
		}
	}
	return objects, nil
}

func decode[T any](packed []byte) (object T, _ error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return object, err
	}
	text, err := io.ReadAll(io.LimitReader(reader, maxRecord+1))
	if err != nil {
		return object, err
	}
	if len(text) > maxRecord {
		return object, errors.New("it unpacks to more than 256 KiB")
	}
	err = json.Unmarshal(text, &object)
	return object, err
}
