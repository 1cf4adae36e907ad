// Package download defines what passes between the kubectl plugin and the agent, which alone can read repositories: the
// encrypted answer to a DownloadRequest, and the request for `lifeboat-agent download`.
package download

import (
	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

// Request names a backup. It goes as JSON through a pipe, so its secrets are in no file, argument or environment.
type Request struct {
	Bucket   string                  `json:"bucket"`
	Location lifeboatv1.Location     `json:"location"`
	Secrets  credentials.Secrets     `json:"secrets"`
	Stored   lifeboatv1.StoredBackup `json:"stored"`
}
