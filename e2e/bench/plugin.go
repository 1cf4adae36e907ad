package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

const (
	pluginSeconds = 2
	pluginRuns    = 5
)

// timePlugin times the verbs that read the whole fleet, from the start of their process to its end.
func (b *bench) timePlugin(ctx context.Context, h *batch) error {
	for _, verb := range []string{"coverage", "status"} {
		var took []float64
		for range pluginRuns {
			began := time.Now()
			output, err := exec.CommandContext(ctx, h.Lab.Root().Bin("kubectl-lifeboat"), "--kubeconfig", h.Lab.Kubeconfig(lab.Hub), verb, "--all-namespaces").Output()
			took = append(took, time.Since(began).Seconds())
			if err != nil || !bytes.Contains(output, []byte(h.apps[len(h.apps)-1].Name)) {
				return fmt.Errorf("%s has failed (%w), or lacks an application", verb, err)
			}
		}
		b.record(figure{fmt.Sprintf("the slowest of %d runs of %s, with %d applications", pluginRuns, verb, len(h.apps)), slices.Max(took), pluginSeconds, seconds})
	}
	return nil
}
