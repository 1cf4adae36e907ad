// Package snapshot names a tree of files that a repository holds.
package snapshot

import (
	"io/fs"
	"time"
)

// Snapshot is one capture of a tree. Records store it.
type Snapshot struct {
	// Repository is the ID of the repository that holds it.
	Repository string `json:"repository"`
	// Manifest is the kopia manifest that protects it from garbage collection.
	Manifest string `json:"manifest"`
	// Root is all that a restore needs. Within a repository, equal roots mean equal trees.
	Root string `json:"root"`
	// Source says what was captured.
	Source string `json:"source"`
	// Began is when the capture began, by the mover's clock.
	Began time.Time `json:"began"`
	// Size is the sum of the files' sizes, in bytes.
	Size int64 `json:"size"`
	// Stamps is the object by which the next upload recognizes unchanged files. Without it, all files are read.
	Stamps string `json:"stamps,omitempty"`
	// Scan, if set, sums up the files' metadata, by which a later sync recognizes the whole tree as unchanged.
	Scan string `json:"scan,omitempty"`
	// Listing, if set, is a fingerprint that the repository had when it was last found to hold all of the snapshot.
	Listing string `json:"listing,omitempty"`
	// Owner is the most common owner of the files, other than root. It is zero if root owns them all.
	Owner Owner `json:"owner,omitzero"`
	// Block means that it is of a block device. The tree then has one file, with the device's content.
	Block bool `json:"block,omitempty"`
	// Patched means that some of its files are stored as patches to earlier versions. Stock kopia can't read those.
	Patched bool `json:"patched,omitempty"`
	// Stock is set if kopia's own uploader made it, as Velero's does. No record has such a snapshot.
	Stock *StockRoot `json:"stock,omitempty"`
}

// StockRoot has the attributes of a snapshot's top directory, which kopia keeps apart from the tree.
// The Root of such a snapshot of a block device is the image itself.
type StockRoot struct {
	Mode     fs.FileMode `json:"mode"`
	Modified time.Time   `json:"modified"`
	Owner    Owner       `json:"owner"`
}

// Owner is the user and group of a file.
type Owner struct {
	UID uint32 `json:"uid"`
	GID uint32 `json:"gid"`
}
