package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules: [{level: Metadata, users: %s}]
`

// Request is an entry of the audit log.
type Request struct {
	Verb     string
	Object   RequestedObject    `json:"objectRef"`
	Response struct{ Code int } `json:"responseStatus"`
	Received time.Time          `json:"requestReceivedTimestamp"`
}

// RequestedObject is what a request was about. It is zero for discovery.
type RequestedObject struct{ Resource, Subresource, Namespace, Name string }

func (c *Cluster) auditPolicy() string { return filepath.Join(c.Dir, "audit-policy.yaml") }

func (c *Cluster) auditLog() string { return filepath.Join(c.Dir, "audit.log") }

// Audit has the API server log the requests of these users, from its next start.
func (c *Cluster) Audit(users ...string) error {
	list, err := json.Marshal(users)
	if err != nil {
		return err
	}
	return os.WriteFile(c.auditPolicy(), fmt.Appendf(nil, auditPolicy, list), 0o600)
}

func (c *Cluster) auditFlags() []string {
	if _, err := os.Stat(c.auditPolicy()); err != nil {
		return nil
	}
	// The size, in MB, keeps the log from being rotated.
	return []string{"--audit-policy-file=" + c.auditPolicy(), "--audit-log-path=" + c.auditLog(), "--audit-log-maxsize=100000"}
}

// Requests returns the audited requests that arrived between two moments and have been answered, refused ones too.
func (c *Cluster) Requests(from, to time.Time) ([]Request, error) {
	text, err := os.ReadFile(c.auditLog())
	if err != nil {
		return nil, err
	}
	var requests []Request
	for line := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) {
		var request Request
		if err := json.Unmarshal(line, &request); err != nil {
			return nil, fmt.Errorf("%s: %w", c.auditLog(), err)
		}
		if !request.Received.Before(from) && request.Received.Before(to) {
			requests = append(requests, request)
		}
	}
	return requests, nil
}
