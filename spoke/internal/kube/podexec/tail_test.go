package podexec

import (
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestATailIsTheLastLinesOnOneLine(t *testing.T) {
	for output, want := range map[string]string{
		"":                     "",
		"\n \n":                "",
		"0\n":                  "0",
		"one\r\n\n\ttwo\x1b\n": "one | two",
		"10%\r50%\r99%\rfull":  "… 50% | 99% | full",
		strings.Repeat("copying\n", 500) + "FATAL: \"data\" is full\n": `… copying | copying | FATAL: "data" is full`,
		strings.Repeat("é", 500) + "!":                                 "… ?" + strings.Repeat("é", 299) + "!",
	} {
		g, tail := NewWithT(t), &Tail{}
		g.Expect(io.WriteString(tail, output)).To(Equal(len(output)))
		g.Expect(tail.String()).To(Equal(want))
	}
}
