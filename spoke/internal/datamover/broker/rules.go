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

// plainID has no character by which a key could leave its directory.
var plainID = regexp.MustCompile(`^[0-9A-Za-z_][0-9A-Za-z_.-]{0,199}$`)

// permitted holds a job to what repository.Blobs says that a reader or a writer needs.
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

// vet makes what a pod reported fit for a record and a status.
func vet(reported Outcome, task Task, repositoryID string) Outcome {
	reported = reported.bounded()
	vetted := Outcome{Store: reported.Store}
	shipped := reported.Shipped
	switch {
	case reported.Fault != "":
		vetted.Fault, vetted.Message, vetted.Owner = reported.Fault, reported.Message, reported.Owner
	case task.Apply != nil:
		vetted.Applied = reported.Applied
		vetted.Applied.Written = max(0, vetted.Applied.Written)
	case !wellFormed(shipped.Snapshot) || shipped.Uploaded < 0:
		vetted.Fault, vetted.Message = FaultOther, "the mover reported a malformed snapshot: run movers from the agent's own image"
	default:
		shipped.Snapshot.Repository, shipped.Snapshot.Source = repositoryID, task.Source
		vetted.Shipped = shipped
	}
	return vetted
}

func wellFormed(s snapshot.Snapshot) bool {
	return plainID.MatchString(s.Manifest) && plainID.MatchString(s.Root) && (s.Stamps == "" || plainID.MatchString(s.Stamps)) && s.Size >= 0
}

// bounded fits an outcome into a request.
func (o Outcome) bounded() Outcome {
	o.Message = Printable(o.Message)
	warnings := o.Applied.Warnings
	o.Applied.Warnings = nil
	for _, warning := range warnings[:min(len(warnings), maxWarnings)] {
		o.Applied.Warnings = append(o.Applied.Warnings, Printable(warning))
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
