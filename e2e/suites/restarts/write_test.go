package restarts

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// write is a request that changes something.
type write struct {
	// target is the cluster and resource, as in "west persistentvolumes", or the store and the sort of key.
	target string
	method string
	// cluster is empty for a store.
	cluster string
	// content tells it from other writes to the target. It is empty for a part of an
	// attempt, such as a mover's pod, which each start makes anew under another name.
	content string
	// report is what an agent says in a status, less its times and counts.
	report *report
}

var partOfAnAttempt = regexp.MustCompile(`lifeboat-(mover|clone|alias|group)-`)

// ofHubSave matches the writes by which the hub saves its objects, which follow any edit and are no step of an action.
var ofHubSave = regexp.MustCompile(`hub-save-|"hubSave"|"HubSaved"`)

type report struct {
	Phase   string
	Outcome struct {
		Step   dr.Step
		Result dr.Result
		Reason dr.Reason
	}
	Conditions []condition
}

type condition struct{ Reason dr.Reason }

// alarming leaves out what the storage itself says, which a restart has no part in.
func (r *report) alarming() bool {
	return (r.Outcome.Result == dr.Blocked && r.Outcome.Reason != dr.ReasonStorageFailed) ||
		slices.Contains(r.Conditions, condition{dr.ReasonStoreFailed})
}

func reads(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

// classifier returns false for a request that is no step of any action.
type classifier func(r *http.Request, body []byte) (write, bool)

func clusterWrites(cluster string) classifier {
	return func(r *http.Request, body []byte) (write, bool) {
		resource, name := resourceOf(r.URL.Path)
		w := write{target: cluster + " " + resource, method: r.Method, cluster: cluster}
		if ofHubSave.MatchString(name) || ofHubSave.Match(body) {
			return w, false
		}
		switch resource {
		case "leases", "events", "clusteragents/status":
			return w, false
		case "managedclusterviews/status":
			if name == "lifeboat-agent" {
				return w, false // It carries the heartbeat.
			}
		case "volumereplicationgroups/status", "agenttasks/status":
			var object struct{ Status report }
			if json.Unmarshal(body, &object) == nil {
				w.report = &object.Status
				return w, true
			}
		}
		request := append([]byte(name), body...)
		if !partOfAnAttempt.Match(request) {
			w.content = fmt.Sprintf("%s %08x", name, crc32.ChecksumIEEE(body))
		}
		return w, !r.URL.Query().Has("dryRun")
	}
}

// resourceOf takes apart /api/VERSION or /apis/GROUP/VERSION, then [/namespaces/NAMESPACE]/RESOURCE[/NAME[/SUBRESOURCE]].
func resourceOf(urlPath string) (resource, name string) {
	parts := strings.Split(urlPath, "/")[3:]
	if strings.HasPrefix(urlPath, "/apis/") {
		parts = parts[1:]
	}
	if len(parts) > 2 && parts[0] == "namespaces" {
		parts = parts[2:]
	}
	parts = append(parts, "", "")
	return path.Join(parts[0], parts[2]), parts[1]
}

// storeWrites leaves out the probes, the hub's saves and the presigned requests of mover pods.
func storeWrites(store string) classifier {
	return func(r *http.Request, _ []byte) (write, bool) {
		// The path is /BUCKET/lifeboat/v1/NAMESPACE/SORT/...
		parts := strings.Split(r.URL.Path, "/")
		if len(parts) < 7 || parts[4] == "_hub" || r.URL.Query().Has("X-Amz-Signature") {
			return write{}, false
		}
		w := write{target: store + " store " + parts[5], method: r.Method}
		if parts[5] == "points" {
			w.method += " in epoch " + path.Base(path.Dir(r.URL.Path))
		}
		return w, true
	}
}
