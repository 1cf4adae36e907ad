package broker

import (
	"net/http"
	"regexp"
	"strings"
	"unicode"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

const (
	maxMessageBytes = 1024
	maxWarnings     = 16
	// writerPrefixes begin the IDs of kopia's data, metadata, session and index blobs.
	writerPrefixes = "pqsx"
)

// plainID allows no character with which a key could escape its directory.
var plainID = regexp.MustCompile(`^[0-9A-Za-z_][0-9A-Za-z_.-]{0,199}$`)

// permitted allows a job only the requests that a reader or a writer needs, as listed at repository.Blobs.
func permitted(writer bool, method, blob string) bool {
	if !plainID.MatchString(blob) {
		return false
	}
	switch method {
	case http.MethodGet:
		return true
	case http.MethodPut:
		return writer && strings.Contains(writerPrefixes, blob[:1])
	case http.MethodDelete:
		return writer && strings.HasPrefix(blob, repository.SessionPrefix)
	}
	return false
}

// sanitize validates what a pod reported, before it goes into a record or a status.
func sanitize(reported Outcome, task Task, repositoryID string) Outcome {
	reported = reported.truncated()
	sanitized := Outcome{Store: reported.Store}
	uploaded := reported.Upload
	switch {
	case reported.Fault != "":
		sanitized.Fault, sanitized.Message, sanitized.Owner = reported.Fault, reported.Message, reported.Owner
	case task.Restore != nil:
		sanitized.Restore = reported.Restore
		sanitized.Restore.Written = max(0, sanitized.Restore.Written)
	case !wellFormed(uploaded.Snapshot) || uploaded.Uploaded < 0:
		sanitized.Fault, sanitized.Message = FaultOther, "the mover reported a malformed snapshot: run movers from the agent's own image"
	default:
		uploaded.Snapshot.Repository, uploaded.Snapshot.Source = repositoryID, task.Source
		sanitized.Upload = uploaded
	}
	return sanitized
}

func wellFormed(s snapshot.Snapshot) bool {
	return plainID.MatchString(s.Manifest) && plainID.MatchString(s.Root) && (s.Stamps == "" || plainID.MatchString(s.Stamps)) && s.Size >= 0
}

// truncated shortens an outcome so that it fits into a request.
func (o Outcome) truncated() Outcome {
	o.Message = Printable(o.Message)
	warnings := o.Restore.Warnings
	o.Restore.Warnings = nil
	for _, warning := range warnings[:min(len(warnings), maxWarnings)] {
		o.Restore.Warnings = append(o.Restore.Warnings, Printable(warning))
	}
	return o
}

// Printable cuts a pod's text down to one short line.
func Printable(text string) string {
	text = strings.ToValidUTF8(text[:min(len(text), maxMessageBytes)], "?")
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text))
}
