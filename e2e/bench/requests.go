package main

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
)

var everywhere = []string{lab.Hub, lab.East, lab.West}

// request is one of Lifeboat's, as the API server that it went to has logged it.
type request struct {
	cluster.Request
	cluster string
}

func (r request) writes() bool { return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch" }

// heartbeat covers the hub manager's lease, an agent's report on itself, and the view of that.
func (r request) heartbeat() bool {
	return r.Object.Resource == "leases" ||
		(r.Object.Subresource == "status" && (r.Object.Resource == "clusteragents" || r.Object.Name == agentParcel))
}

func (r request) kind() string {
	kind := fmt.Sprintf("%-4s %-6s %s", r.cluster, r.Verb, path.Join(r.Object.Resource, r.Object.Subresource))
	if r.Response.Code >= http.StatusBadRequest {
		kind += ", answered " + http.StatusText(r.Response.Code)
	}
	return kind
}

type requests []request

func requestsSince(f *app.Fleet, from time.Time, clusters ...string) (all requests, _ error) {
	now := time.Now()
	for _, name := range clusters {
		logged, err := f.Lab.Cluster(name).Requests(from, now)
		if err != nil {
			return nil, err
		}
		for _, entry := range logged {
			all = append(all, request{entry, name})
		}
	}
	return all, nil
}

func (rs requests) without(drop func(request) bool) requests {
	return slices.DeleteFunc(slices.Clone(rs), drop)
}

// changes are the writes that are not heartbeats.
func (rs requests) changes() requests {
	return rs.without(func(r request) bool { return !r.writes() || r.heartbeat() })
}

// print lists the requests by kind, as shares of n. It leaves out the rare ones.
func (rs requests) print(n int) {
	counts := map[string]float64{}
	for _, r := range rs {
		counts[r.kind()]++
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		if each := counts[kind] / float64(n); each >= 0.05 {
			fmt.Printf("    %7.1f  %s\n", each, kind)
		}
	}
}

// explain prints what was asked for each of n applications, to go with the profiles.
func (b *bench) explain(f *app.Fleet, from time.Time, n int) error {
	if b.profiles == "" {
		return nil
	}
	asked, err := requestsSince(f, from, everywhere...)
	if err == nil {
		fmt.Println("  Lifeboat's requests for each, apart from heartbeats:")
		asked.without(request.heartbeat).print(n)
	}
	return err
}
