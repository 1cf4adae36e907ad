package podexec

import (
	"io"
	"os/exec"
	"strings"
	"testing"
	"testing/iotest"
)

func TestOnlyAWholeOutputOfASuccessIsConfirmed(t *testing.T) {
	for name, c := range map[string]struct {
		command []string
		lost    int
		want    bool
	}{
		"a success":           {[]string{"printf", "%s", "$rows; and more"}, 0, true},
		"a failure":           {[]string{"sh", "-c", "printf rows; exit 1"}, 0, false},
		"a broken connection": {[]string{"printf", "rows"}, 1, false},
	} {
		var got strings.Builder
		confirmed := newConfirmation(&got)
		wrapped := confirmed.wrap(c.command)
		sent, _ := exec.CommandContext(t.Context(), wrapped[0], wrapped[1:]...).Output() // The exit status is what is not trusted.
		if _, err := io.Copy(confirmed, iotest.OneByteReader(strings.NewReader(string(sent[:len(sent)-c.lost])))); err != nil {
			t.Fatal(err)
		}
		if confirmed.arrived() != c.want || (c.want && got.String() != c.command[2]) {
			t.Errorf("%s: confirmed is %v, with the output %q", name, confirmed.arrived(), got.String())
		}
	}
}
