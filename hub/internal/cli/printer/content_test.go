package printer

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestShellWord(t *testing.T) {
	for name, want := range map[string]string{
		"café.txt": "café.txt", "a b$(x)": "'a b$(x)'", "it's": `$'it\x27s'`, "a\n\x1b\\": `$'a\x0a\x1b\x5c'`, "\xff": `$'\xff'`,
	} {
		NewWithT(t).Expect(ShellWord(name)).To(Equal(want))
	}
}

func TestATextWriterKeepsLinesAndSplitCharacters(t *testing.T) {
	var screen strings.Builder
	writer := NewTextWriter(&screen)
	for _, b := range []byte("é\t\x1b[2J\xff\n") {
		_, _ = writer.Write([]byte{b})
	}
	NewWithT(t).Expect(screen.String()).To(Equal("é\t\\x1b[2J\uFFFD\n"))
}
