package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

const (
	// readyTimeout is generous, because several labs may share two cores.
	readyTimeout = 3 * time.Minute
	probeTimeout = 10 * time.Second
	probePause   = 100 * time.Millisecond
	tailLines    = 15
)

// Probe fails, saying why, until something is ready.
type Probe func(context.Context) error

// HTTPOK is a probe that wants status 200.
func HTTPOK(client *http.Client, url string) Probe {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		body, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK {
			err = fmt.Errorf("%s answers %s: %s", url, response.Status, body)
		}
		return errors.Join(err, response.Body.Close())
	}
}

// StartReady starts the process unless it runs, and waits for the probe.
func (p Process) StartReady(ctx context.Context, probe Probe) error {
	if err := p.Start(); err != nil {
		return err
	}
	return Await(ctx, p.Name+" (see "+p.Log()+")", probe, p)
}

// Await repeats the probe until it succeeds. It gives up at once when one of the needed processes exits.
func Await(ctx context.Context, what string, probe Probe, needed ...Process) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	var last error
	for {
		probeCtx, cancelProbe := context.WithTimeout(ctx, probeTimeout)
		err := probe(probeCtx)
		cancelProbe()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		for _, p := range needed {
			if !p.Running() {
				return fmt.Errorf("%s exited; %s ends with:\n%s", p.Name, p.Log(), p.Tail())
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w: %w", what, ctx.Err(), last)
		case <-time.After(probePause):
		}
	}
}

// Tail is the end of the process's log.
func (p Process) Tail() string {
	text, err := os.ReadFile(p.Log())
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

func (id ID) goneWithin(limit time.Duration) bool {
	for deadline := time.Now().Add(limit); id.Alive(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
