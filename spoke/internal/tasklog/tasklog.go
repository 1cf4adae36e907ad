// Package tasklog collects what a backup or a restore does, for the person who later asks for its log.
// The log travels in the context, since hooks and movers also serve work that keeps none.
package tasklog

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

const (
	maxLine = 4 << 10
	// A long log keeps its start and its end, which has the failure. One line's room is left for the note between them.
	maxHead = lifeboatv1.MaxAttemptLog / 4
	maxTail = lifeboatv1.MaxAttemptLog - maxHead - maxLine
)

// Log is bounded, and safe for concurrent use. A nil Log discards everything.
type Log struct {
	mu   sync.Mutex
	head []byte
	tail lastLines
}

type contextKey struct{}

// Into returns a context that carries the log.
func Into(ctx context.Context, log *Log) context.Context {
	return context.WithValue(ctx, contextKey{}, log)
}

// From returns the context's log, or nil.
func From(ctx context.Context) *Log {
	log, _ := ctx.Value(contextKey{}).(*Log)
	return log
}

// Printf adds a message. Each of its lines begins with the time.
func (l *Log) Printf(format string, args ...any) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now().UTC().Format(time.RFC3339)
	for text := range strings.Lines(fmt.Sprintf(format, args...)) {
		if text = strings.TrimRight(text, "\r\n"); len(text) > maxLine {
			text = text[:maxLine] + "…"
		}
		line := []byte(now + " " + text + "\n")
		if len(l.tail.text) == 0 && len(l.head)+len(line) <= maxHead {
			l.head = append(l.head, line...)
		} else {
			l.tail.add(line, maxTail)
		}
	}
}

// Text returns the log as it stands.
func (l *Log) Text() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Concat(l.head, l.tail.withNote())
}

// lastLines keeps the newest lines that fit.
type lastLines struct {
	text    []byte
	dropped int
}

func (l *lastLines) add(line []byte, limit int) {
	for l.text = append(l.text, line...); len(l.text) > limit; l.dropped++ {
		_, l.text, _ = bytes.Cut(l.text, []byte("\n"))
	}
}

func (l *lastLines) withNote() []byte {
	if l.dropped == 0 {
		return l.text
	}
	return append(fmt.Appendf(nil, "[%d lines are left out]\n", l.dropped), l.text...)
}
