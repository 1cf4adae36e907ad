package podexec

import (
	"strings"
	"sync"
	"unicode"
)

const (
	tailSize  = 600
	tailLines = 3
)

// Tail keeps the end of what is written to it. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	kept []byte
	// cut means that the start of what is kept is not the start of the output.
	cut bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.kept)+len(p) > tailSize
	t.kept = append(t.kept, p[max(0, len(p)-tailSize):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailSize):]
	return len(p), nil
}

// String returns the last lines that are not blank, as one line without control characters.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for line := range strings.FieldsFuncSeq(strings.ToValidUTF8(string(t.kept), "?"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	text := strings.Join(lines[max(0, len(lines)-tailLines):], " | ")
	if text != "" && (t.cut || len(lines) > tailLines) {
		return "… " + text
	}
	return text
}
