package printer

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ShellWord writes a file's name so that bash and zsh read it back as it is, whatever its bytes.
func ShellWord(name string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.,:+@%/", r)
	}
	switch {
	case !strings.ContainsFunc(name, func(r rune) bool { return !plain(r) }):
		return name
	case !strings.ContainsFunc(name, func(r rune) bool { return r == '\'' || r == utf8.RuneError || !unicode.IsPrint(r) }):
		return "'" + name + "'"
	}
	word := []byte("$'")
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			word = fmt.Appendf(word, `\x%02x`, b)
		} else {
			word = append(word, b)
		}
	}
	return string(word) + "'"
}

type textWriter struct {
	out io.Writer
	// rest is the start of a character that the next write completes.
	rest []byte
}

// NewTextWriter returns a writer that is Safe for a stream, and keeps its lines and tabs.
func NewTextWriter(out io.Writer) io.Writer { return &textWriter{out: out} }

func (w *textWriter) Write(p []byte) (int, error) {
	var text strings.Builder
	for w.rest = append(w.rest, p...); utf8.FullRune(w.rest); {
		r, size := utf8.DecodeRune(w.rest)
		if w.rest = w.rest[size:]; r == '\n' || r == '\t' {
			text.WriteRune(r)
		} else {
			text.WriteString(Safe(string(r)))
		}
	}
	_, err := io.WriteString(w.out, text.String())
	return len(p), err
}
