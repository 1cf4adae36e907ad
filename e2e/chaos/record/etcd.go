package record

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
)

const (
	registry   = "/registry/"
	probeEvery = 100 * time.Millisecond
)

// change is one write to a cluster. A deletion has no value.
type change struct {
	history.Span
	key   string
	value []byte
}

// tap hears every write to a cluster, in order, from etcd's JSON gateway. A watch through
// the API server would have gaps whenever that is killed.
type tap struct {
	url  string
	hear func(change)

	mu sync.Mutex
	// heard is the last revision that was passed on.
	heard int64
	// samples bound from below when a revision was written, however late it is heard.
	samples []sample
}

// sample says that no later revision existed at a moment.
type sample struct {
	at       time.Time
	revision int64
}

type header struct {
	Revision int64 `json:"revision,string"`
}

type keyRange struct {
	Key   []byte `json:"key"`
	End   []byte `json:"range_end,omitempty"`
	Start int64  `json:"start_revision,omitempty"`
}

type watchAnswer struct {
	Result struct {
		Events []struct {
			KV struct {
				Key, Value []byte
				Revision   int64 `json:"mod_revision,string"`
			}
		}
	}
}

// run follows the cluster from the first sample on, through its outages.
func (t *tap) run(ctx context.Context) {
	var both sync.WaitGroup
	both.Go(func() { wait.UntilWithContext(ctx, func(ctx context.Context) { _, _ = t.probe(ctx) }, probeEvery) })
	both.Go(func() { wait.UntilWithContext(ctx, t.watch, probeEvery) })
	both.Wait()
}

func (t *tap) probe(ctx context.Context) (revision int64, _ error) {
	asked := time.Now()
	var answer struct{ Header header }
	if err := post(ctx, t.url+"/v3/kv/range", keyRange{Key: []byte(registry)}, func(d *json.Decoder) error { return d.Decode(&answer) }); err != nil {
		return 0, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.samples) == 0 {
		t.heard = answer.Header.Revision
	}
	t.samples = append(t.samples, sample{asked, answer.Header.Revision})
	return answer.Header.Revision, nil
}

// watch ends with the connection. What it misses for good makes catchUp fail.
func (t *tap) watch(ctx context.Context) {
	request := struct {
		Create keyRange `json:"create_request"`
	}{keyRange{Key: []byte{0}, End: []byte{0}, Start: t.progress() + 1}}
	_ = post(ctx, t.url+"/v3/watch", request, func(stream *json.Decoder) error {
		for {
			var answer watchAnswer
			if err := stream.Decode(&answer); err != nil {
				return err
			}
			for _, event := range answer.Result.Events {
				t.pass(event.KV.Revision, change{key: string(event.KV.Key), value: event.KV.Value})
			}
		}
	})
}

func (t *tap) pass(revision int64, c change) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.samples) > 1 && t.samples[1].revision < revision {
		t.samples = t.samples[1:]
	}
	c.Span = history.Span{From: t.samples[0].at, Until: time.Now()}
	t.hear(c)
	t.heard = revision
}

func (t *tap) progress() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.heard
}

// catchUp returns once every write so far has been heard.
func (t *tap) catchUp(ctx context.Context) error {
	revision, err := t.probe(ctx)
	if err == nil {
		err = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, history.Timeout, true, func(context.Context) (bool, error) {
			return t.progress() >= revision, nil
		})
	}
	if err != nil {
		return fmt.Errorf("the history of %s lacks the writes after revision %d: %w", t.url, t.progress(), err)
	}
	return nil
}

func post[Request any](ctx context.Context, url string, body Request, read func(*json.Decoder) error) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	return read(json.NewDecoder(response.Body))
}
