package history

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

type line struct {
	at        time.Time
	app, text string
}

// Timeline tells the faults and what happened to one application, or with no name to all. It leaves out repeats.
func (h *History) Timeline(app string) string {
	lines := slices.DeleteFunc(slices.Concat(h.campaignLines(), h.clusterLines()), func(l line) bool { return app != "" && l.app != "" && l.app != app })
	slices.SortStableFunc(lines, func(a, b line) int { return a.at.Compare(b.at) })
	var text strings.Builder
	for _, l := range lines {
		fmt.Fprintf(&text, "%s %-14s %s\n", Clock(l.at), l.app, l.text)
	}
	return text.String()
}

// Clock spells a moment as the logs do.
func Clock(at time.Time) string { return at.Format("15:04:05.000") }

func (h *History) campaignLines() (lines []line) {
	for _, f := range h.Faults {
		lines = append(lines, line{f.From, "", fmt.Sprintf("FAULT %s: %s %s", f.Target, f.Kind, strings.Join(append([]string{f.Note}, f.Lost...), "\n\t"))},
			line{f.Until, "", fmt.Sprintf("MENDED %s: %s", f.Target, f.Kind)})
	}
	for _, a := range h.Actions {
		lines = append(lines, line{a.At, a.App, strings.Join(strings.Fields(fmt.Sprintln("ACTION", a.Verb, a.Site, a.Task, a.Source, a.Store, a.Note)), " ")})
	}
	for _, r := range h.Runs {
		lines = append(lines, line{r.Start, r.App, fmt.Sprintf("%s: run %s starts on %s, torn=%t", r.Site, r.ID, r.Found, r.Torn)},
			line{r.End(), r.App, fmt.Sprintf("%s: run %s writes its last of %d", r.Site, r.ID, len(r.Writes))})
	}
	for name, span := range map[string]Span{"CALM": {From: h.Storm.Until}, "REST": h.Rest, "RELEASE": h.Release} {
		if !span.From.IsZero() {
			lines = append(lines, line{span.From, "", name})
		}
	}
	return lines
}

func (h *History) clusterLines() (lines []line) {
	last := map[[2]string]string{}
	add := func(w Write, subject, format string, args ...any) {
		if key, text := [2]string{w.App, subject}, fmt.Sprintf(format, args...); last[key] != text {
			last[key], lines = text, append(lines, line{w.Until, w.App, subject + ": " + text})
		}
	}
	for _, l := range h.Ledgers {
		add(l.Write, "ledger", "%s/%s live %s pending %s: %s", l.Phase, l.Progression, l.Live, l.Pending, l.Lack)
	}
	for _, o := range h.Orders {
		add(o.Write, "order to "+o.Site, "%s %s %s", o.Step, o.Epoch, o.Point)
	}
	for _, r := range h.Reports {
		add(r.Write, r.Site, "%s %s done=%t %s %s", r.Step, r.Epoch, r.Done, r.Result, r.Message)
	}
	for _, d := range h.Decisions {
		add(d.Write, "decision", "%s", d.Sites)
	}
	for _, t := range h.Tasks {
		add(t.Write, t.Name, "%s damaged=%t %s", t.Phase, t.Damaged, t.Message)
	}
	return lines
}

func (p *Promotion) String() string {
	if p == nil {
		return "none"
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s %s %s", p.Epoch, p.Cause, p.Site, p.Base))
}

// End is the moment of the run's last write.
func (r Run) End() time.Time {
	if len(r.Writes) == 0 {
		return r.Start
	}
	return r.Writes[len(r.Writes)-1]
}

func (c Content) String() string {
	if len(c) == 0 {
		return "no records"
	}
	return fmt.Sprintf("%d records, the last by %q", len(c), c[len(c)-1])
}
