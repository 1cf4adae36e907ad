package repository

import (
	"fmt"
	"testing"
	"time"

	"github.com/kopia/kopia/repo/blob"
	"github.com/onsi/gomega"
)

func TestEveryPackIsDueOnceInAnyCycle(t *testing.T) {
	const cycle = 25 * 24 * time.Hour
	g, start := gomega.NewWithT(t), time.Unix(1_800_000_123, 456)
	for i := range 500 {
		pack, times := blob.ID(fmt.Sprint("p", i)), 0
		from := start
		for _, hours := range []time.Duration{12, 1, 200, 12, 375} {
			to := from.Add(hours * time.Hour)
			if packIsDue(pack, from, to, cycle) {
				times++
			}
			from = to
		}
		g.Expect(times).To(gomega.Equal(1), string(pack))
	}
	for cursor, back := range map[string]time.Duration{
		"":        12 * time.Hour,
		"rubbish": cycle,
		start.Add(-72 * time.Hour).Format(time.RFC3339Nano): 72 * time.Hour,
		start.Add(-2 * cycle).Format(time.RFC3339Nano):      cycle,
		start.Add(2 * cycle).Format(time.RFC3339Nano):       cycle,
	} {
		g.Expect(start.Sub(resumeAt(cursor, start, cycle))).To(gomega.Equal(back), cursor)
	}
}
