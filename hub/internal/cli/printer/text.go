// Package printer writes for a person's terminal. Whatever it is given stays text: no
// control character gets through, so a name or a message can't move the cursor or forge a line.
package printer

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
	"sigs.k8s.io/yaml"
)

// Safe spells out control characters as Go would, and repairs invalid UTF-8.
func Safe(text string) string {
	return escape(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

func escape(text string, spell func(rune) string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(spell(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Line writes one line. A terminal that has gone away is no reason to stop an action.
func Line(out io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(out, Safe(fmt.Sprintf(format, args...)))
}

// Table aligns rows as kubectl does.
func Table(out io.Writer, indent string, rows [][]string) error {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Safe(cell)
		}
		_, _ = fmt.Fprintln(table, indent+strings.Join(cells, "\t"))
	}
	err := table.Flush()
	for line := range strings.Lines(aligned.String()) {
		if err == nil {
			_, err = fmt.Fprintln(out, strings.TrimRight(line, " \n"))
		}
	}
	return err
}

// JSON writes a value, escaping also the control characters that JSON allows.
func JSON(out io.Writer, value any) error {
	text, err := safeJSON(value)
	if err == nil {
		_, err = fmt.Fprintln(out, text)
	}
	return err
}

// YAML writes a value as a document.
func YAML(out io.Writer, value any) error {
	text, err := safeJSON(value)
	if err != nil {
		return err
	}
	document, err := yaml.JSONToYAML([]byte(text))
	if err == nil {
		_, err = out.Write(document)
	}
	return err
}

func safeJSON(value any) (string, error) {
	text, err := json.MarshalIndent(value, "", "    ")
	return escape(string(text), func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		return fmt.Sprintf(`\u%04x`, r)
	}), err
}

// IsTerminal reports whether a reader or a writer is one.
func IsTerminal(stream any) bool {
	file, ok := stream.(interface{ Fd() uintptr })
	return ok && term.IsTerminal(int(file.Fd()))
}
