package restarts

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
)

// restarter restarts processes after their writes.
type restarter struct {
	// victims are by cluster.
	victims map[string]*victim
	pass    atomic.Pointer[pass]
	// turn lets one write through at a time, so that none slips in before a kill.
	turn sync.Mutex
}

type victim struct {
	process.Process
	// life counts its restarts.
	life atomic.Int64
}

func (v *victim) restart() error {
	err := v.Kill()
	v.life.Add(1)
	return errors.Join(err, v.Start())
}

// pass is one action, with a kill after each write that it has not met before.
// Sparing those that it has lets an attempt get one write further at each start.
type pass struct {
	clusters []string
	// once spares all writes after the first kill, for an action that is run anew for each.
	once bool
	// stage, if set, tells one site's attempts apart, such as filling a volume and shipping it.
	stage func(site string) dr.Step
	// met names the writes that were followed by a kill.
	met map[string]bool
	// sinceStart counts the writes of each sort since the last kill.
	sinceStart map[string]int

	began time.Time
	// kills lists the targets of the writes that were followed by one, and spared the writes that were not.
	kills, spared []string
	// alarms are the reports of a fault.
	alarms  []string
	log     strings.Builder
	failure error
}

func newPass(clusters ...string) *pass {
	return &pass{clusters: clusters, met: map[string]bool{}, sinceStart: map[string]int{}, began: time.Now()}
}

// again is the next run of an action that is killed once a run.
func (p *pass) again() *pass {
	next := newPass(p.clusters...)
	next.once, next.met = true, p.met
	return next
}

// name is the same for a write that a new start, or a new run, repeats.
func (p *pass) name(w write) string {
	sort := w.target + " " + w.method
	switch {
	case w.report != nil:
		return fmt.Sprint(sort, " ", *w.report)
	case w.content != "" && !p.once:
		return sort + " " + w.content
	default:
		if p.stage != nil && w.cluster != "" {
			sort += " to " + string(p.stage(w.cluster))
		}
		p.sinceStart[sort]++
		return fmt.Sprint(sort, " #", p.sinceStart[sort])
	}
}

// fatal notes a write that has committed, and reports whether a kill is to follow.
func (p *pass) fatal(w write) bool {
	name := p.name(w)
	if w.report != nil && w.report.alarming() {
		p.alarms = append(p.alarms, name)
	}
	fatal, verdict := !p.met[name] && (!p.once || len(p.kills) == 0), "spared"
	if fatal {
		p.met[name], p.kills, verdict = true, append(p.kills, w.target), "KILLED"
		clear(p.sinceStart)
	} else {
		p.spared = append(p.spared, name)
	}
	if fatal || !p.once {
		fmt.Fprintf(&p.log, "%6.1fs %s after %s\n", time.Since(p.began).Seconds(), verdict, name)
	}
	return fatal
}

func (p *pass) killsAfter(target string) int {
	return len(p.kills) - len(slices.DeleteFunc(slices.Clone(p.kills), func(t string) bool { return t == target }))
}

// admit sends a write on. If a kill follows, the writer never hears that it committed.
func (r *restarter) admit(w write, writers []string, send func() (*http.Response, error)) (*http.Response, error) {
	p, born := r.pass.Load(), r.lives(writers)
	if p == nil || !slices.Contains(p.clusters, writers[0]) {
		return send()
	}
	r.turn.Lock()
	defer r.turn.Unlock()
	// A store's write may be the survivor's. If it is not, its request is cancelled.
	if len(writers) == 1 && r.lives(writers) != born {
		return nil, errKilled
	}
	answer, err := send()
	if err != nil || answer.StatusCode >= http.StatusMultipleChoices || r.pass.Load() != p || !p.fatal(w) {
		return answer, err
	}
	for _, writer := range writers {
		p.failure = errors.Join(p.failure, r.victims[writer].restart())
	}
	return nil, errors.Join(errKilled, answer.Body.Close())
}

func (r *restarter) lives(clusters []string) (sum int64) {
	for _, cluster := range clusters {
		sum += r.victims[cluster].life.Load()
	}
	return sum
}

// rest ends the pass, which may be read from then on.
func (r *restarter) rest() {
	r.turn.Lock()
	defer r.turn.Unlock()
	r.pass.Store(nil)
}
