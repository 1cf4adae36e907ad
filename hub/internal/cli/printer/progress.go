package printer

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	barWidth = 20
	// plainEvery spaces the lines that only count bytes, so that a log stays short.
	plainEvery = 5 * time.Second
)

// Progress shows a line for each step. On a terminal a meter below it is redrawn in place.
type Progress struct {
	out            io.Writer
	terminal       bool
	start, counted time.Time
	step, bytes    string
	// drawn is the width of the meter that is on the screen.
	drawn int
}

// NewProgress starts the clock.
func NewProgress(out io.Writer, terminal bool) *Progress {
	return &Progress{out: out, terminal: terminal, start: time.Now()}
}

// Step shows what is going on, unless it was the last thing shown.
func (p *Progress) Step(text string) {
	if text != p.step && text != "" {
		p.step = text
		p.line(text)
	}
}

// Bytes shows how much has been copied. A total of zero means that nothing is.
func (p *Progress) Bytes(done, total int64) {
	if total <= 0 {
		p.Clear()
		return
	}
	done = max(0, min(done, total))
	text := fmt.Sprintf("%s of %s (%d%%)", Size(done), Size(total), done*100/total)
	switch {
	case p.terminal:
		filled := int(done * barWidth / total)
		meter := fmt.Sprintf("%s [%-*s] %s", p.clock(), barWidth, strings.Repeat("=", filled), text)
		_, _ = fmt.Fprintf(p.out, "\r%-*s", p.drawn, meter)
		p.drawn = max(p.drawn, len(meter))
	case text != p.bytes && (done == total || time.Since(p.counted) >= plainEvery):
		p.bytes, p.counted = text, time.Now()
		p.line(text)
	}
}

// Clear takes the meter off the screen.
func (p *Progress) Clear() {
	if p.drawn > 0 {
		_, _ = fmt.Fprintf(p.out, "\r%*s\r", p.drawn, "")
		p.drawn = 0
	}
}

func (p *Progress) line(text string) {
	p.Clear()
	Line(p.out, "%s %s", p.clock(), text)
}

func (p *Progress) clock() string {
	seconds := int(time.Since(p.start).Seconds())
	return fmt.Sprintf("%2d:%02d", seconds/60, seconds%60)
}

// Size reads as in 1.5 MiB.
func Size(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }
