package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// profile records the CPU of the hub manager and the agents until end is called, and then their heaps.
// A server must be told a profile's length beforehand, so each comes in slices, which go tool pprof joins.
func (b *bench) profile(ctx context.Context, f *app.Fleet, label string) (end func() error) {
	var (
		recorders errgroup.Group
		ended     atomic.Bool
	)
	for _, name := range everywhere {
		lifeboat := f.Lab.Process(name, lab.Lifeboat)
		if b.profiles == "" || !lifeboat.Running() {
			continue
		}
		stem := filepath.Join(b.profiles, strings.ReplaceAll(label, " ", "-"), name)
		recorders.Go(func() error {
			for slice := 0; !ended.Load(); slice++ {
				if err := download(ctx, f.Lab.ProfileURL(name, "profile?seconds=3"), fmt.Sprintf("%s.cpu.%d", stem, slice)); err != nil {
					return err
				}
			}
			return download(ctx, f.Lab.ProfileURL(name, "heap"), stem+".heap")
		})
	}
	return func() error {
		ended.Store(true)
		return recorders.Wait()
	}
}

func download(ctx context.Context, url, file string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s: %s", url, response.Status, content)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o644)
}
