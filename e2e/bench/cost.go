package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
)

// part is one of a lab's processes.
type part struct{ cluster, name string }

func (p part) String() string { return p.cluster + " " + p.name }

// cost is what a stretch of work took.
type cost struct {
	took time.Duration
	cpu  map[part]time.Duration
}

// meter runs work, and says and prints what that cost. With --profiles it writes those under the label.
func (b *bench) meter(ctx context.Context, f *app.Fleet, label string, work func() error) (cost, error) {
	endProfiles := b.profile(ctx, f, label)
	before, began := cpuSoFar(f), time.Now()
	err := work()
	c := cost{took: time.Since(began), cpu: map[part]time.Duration{}}
	for id, now := range cpuSoFar(f) {
		c.cpu[now.part] = now.cpu - before[id].cpu
	}
	c.print(label)
	return c, errors.Join(err, endProfiles())
}

type reading struct {
	part part
	cpu  time.Duration
}

// cpuSoFar leaves out the processes that are dead.
func cpuSoFar(f *app.Fleet) map[process.ID]reading {
	parts := map[process.ID]part{{PID: os.Getpid()}: {"the", "benchmark"}}
	for _, name := range everywhere {
		for _, p := range f.Lab.Processes(name) {
			if id, _ := p.ID(); id.Alive() {
				parts[id] = part{name, p.Name}
			}
		}
	}
	readings := map[process.ID]reading{}
	for id, p := range parts {
		if usage, err := id.Usage(); err == nil {
			readings[id] = reading{p, usage.CPU}
		}
	}
	return readings
}

func (c cost) print(label string) {
	var total time.Duration
	for _, cpu := range c.cpu {
		total += cpu
	}
	fmt.Printf("  %s: %.2f s, and %.1f s of CPU:", label, c.took.Seconds(), total.Seconds())
	for _, p := range slices.SortedFunc(maps.Keys(c.cpu), func(a, b part) int { return int(c.cpu[b] - c.cpu[a]) }) {
		if c.cpu[p] >= total/100 {
			fmt.Printf(" %s %.2f,", p, c.cpu[p].Seconds())
		}
	}
	fmt.Println(" the others under 1% each")
}

// peakMemory is that of the hub manager or of a site's agent, in MiB.
func peakMemory(f *app.Fleet, cluster string) (float64, error) {
	id, _ := f.Lab.Process(cluster, lab.Lifeboat).ID()
	usage, err := id.Usage()
	return float64(usage.PeakMemory) / (1 << 20), err
}
