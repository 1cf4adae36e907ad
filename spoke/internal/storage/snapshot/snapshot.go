// Package snapshot names a tree of files that a repository holds.
package snapshot

import "time"

// Snapshot is one capture of a tree. Records store it.
type Snapshot struct {
	// Repository is the ID of the repository that holds it.
	Repository string `json:"repository"`
	// Manifest is the kopia manifest that keeps it from being collected.
	Manifest string `json:"manifest"`
	// Root is all that a restore needs. Within a repository, equal roots mean equal trees.
	Root string `json:"root"`
	// Source says what was captured.
	Source string `json:"source"`
	// Began is when the capture began, by the mover's clock.
	Began time.Time `json:"began"`
	// Size is the sum of the files' sizes, in bytes.
	Size int64 `json:"size"`
	// Stamps lets the next capture tell which files are unchanged. Without it, all are read.
	Stamps string `json:"stamps,omitempty"`
	// Owner has most of the entries that are not root's. It is zero if there are none.
	Owner Owner `json:"owner,omitzero"`
}

// Owner is the user and group of a file.
type Owner struct {
	UID uint32 `json:"uid"`
	GID uint32 `json:"gid"`
}
