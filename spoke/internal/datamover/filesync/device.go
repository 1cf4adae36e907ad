package filesync

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

const (
	// imageName is the one file in the snapshot of a device. KubeVirt gives a disk on a file system the same name.
	imageName = "disk.img"
	// maxDeviceReads is small, since each reads all of the device.
	maxDeviceReads = 3
)

// ChangedBlocks is what the storage says has changed on a device.
type ChangedBlocks struct {
	// Since is the Root of the snapshot that the extents are relative to.
	Since   string   `json:"since"`
	Extents []Extent `json:"extents,omitempty"`
}

// Extent is a range of bytes.
type Extent struct {
	Offset int64 `json:"offset"`
	Length int64 `json:"length"`
}

// untouched returns a test for the segments that need no read, or nil if all must be read. That is so once a day, so that a mistake of the storage does not last.
func (c *ChangedBlocks) untouched(previous *snapshot.Snapshot, size int64, now time.Time) func(start int64) bool {
	const day = 24 * time.Hour
	if c == nil || previous == nil || c.Since != previous.Root || !previous.Began.Truncate(day).Equal(now.Truncate(day)) {
		return nil
	}
	touched := sets.New[int64]()
	for _, extent := range c.Extents {
		if extent.Offset < 0 || extent.Length < 0 || extent.Length > size-extent.Offset {
			return nil
		}
		for start := extent.Offset - extent.Offset%segmentSize; start < extent.Offset+extent.Length; start += segmentSize {
			touched.Insert(start)
		}
	}
	return func(start int64) bool { return !touched.Has(start) }
}

func isDevice(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == fs.ModeDevice
}

func openDevice(path string, flags int) (*os.File, int64, error) {
	device, err := os.OpenFile(path, flags, 0)
	if err != nil {
		return nil, 0, err
	}
	size, err := device.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, 0, errors.Join(err, device.Close())
	}
	return device, size, nil
}

// readDevice stores a device's image, and returns the root of its tree. A device has no
// timestamps, so one that is in use is known to have been unchanged only between two reads that agree.
func (s *uploader) readDevice(ctx context.Context, path string, previous *entry, options UploadOptions) (root *entry, _ Period, _ error) {
	// The page cache would hide the writes of a virtual machine or a database that goes past it.
	device, size, err := openDevice(path, os.O_RDONLY|unix.O_DIRECT)
	if err != nil {
		return nil, Period{}, readError(path, err)
	}
	defer func() { _ = device.Close() }()
	file := openFile{File: device, size: size}
	if !options.InUse {
		file.version, file.unchanged = fileVersion{size: uint64(size)}, options.Changed.untouched(options.Previous, size, s.writer.Began())
	}
	s.meter.total = size
	s.meter.add(0)
	if root, err = s.image(ctx, file, previous); err != nil || !options.InUse {
		return root, Period{}, err
	}
	for range maxDeviceReads - 1 {
		last, period := root, Period{From: time.Now().UTC()}
		if err := s.writer.Flush(ctx); err != nil {
			return nil, Period{}, err
		}
		period.Until = time.Now().UTC()
		if root, err = s.image(ctx, file, s.rebase(last)); err != nil || root.Object == last.Object {
			return root, period, err
		}
		s.changed = true
	}
	return root, Period{}, nil
}

// image reads a device once. The times are fixed, so that equal devices have equal roots.
func (s *uploader) image(ctx context.Context, device openFile, previous *entry) (*entry, error) {
	before, err := loadEntries(ctx, s.repository, previous)
	if unlessDamage(err) != nil {
		return nil, err
	}
	root := &entry{Name: topPath, Kind: kindDirectory, Mode: 0o755, Modified: time.Unix(0, 0).UTC()}
	image := &entry{Name: imageName, Kind: kindFile, Mode: 0o600, Modified: root.Modified}
	ctx, s.pool = newWorkerPool(ctx, uploadWorkers, uploadQueue)
	t := s.pool.begin(nil, func() error { return s.saveListing(ctx, root, entries{image}, true) }, func() {})
	s.pool.try(func() error { return s.content(ctx, t, device, image, before.find(imageName)) })
	t.release()
	if err := s.pool.wait(); err != nil {
		return nil, err
	}
	if image.Size != device.size {
		return nil, readError(device.Name(), io.ErrUnexpectedEOF)
	}
	return root, nil
}

// restoreDevice writes only the blocks that differ, so that a thin device stays thin. What lies beyond the image stays as it is.
func (a *restorer) restoreDevice(ctx context.Context, path string, want *entry, known versions) error {
	image, knownImages, err := a.imageIn(ctx, want, known)
	if err != nil {
		return err
	}
	device, size, err := openDevice(path, os.O_RDWR)
	if err != nil {
		return err
	}
	defer func() { _ = device.Close() }()
	if size < image.Size {
		return fmt.Errorf("the device has %d bytes, and the snapshot has %d: %w", size, image.Size, unix.ENOSPC)
	}
	segments, err := a.segmentsToCheck(ctx, image, knownImages, size)
	if err != nil {
		return err
	}
	ctx, a.pool = newWorkerPool(ctx, restoreWorkers, restoreQueue)
	t := a.pool.begin(nil, device.Sync, func() {})
	a.pool.try(func() error {
		return a.patchFile(ctx, t, location{path: path}, &patchedFile{file: device, oldSize: size}, image, segments)
	})
	t.release()
	return a.pool.wait()
}

// imageIn returns the image in the snapshot of a device, and its known versions.
func (a *restorer) imageIn(ctx context.Context, top *entry, known versions) (*entry, versions, error) {
	if top.Kind == kindFile {
		return top, nil, nil
	}
	children, listings, err := a.listings(ctx, top, known)
	if err != nil {
		return nil, nil, err
	}
	image := children.find(imageName)
	if image == nil || image.Kind != kindFile {
		return nil, nil, fmt.Errorf("%w: the snapshot has no %s", repository.ErrDamaged, imageName)
	}
	return image, versionsOf(imageName, listings), nil
}
