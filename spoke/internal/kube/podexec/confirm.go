package podexec

import (
	"bytes"
	"crypto/rand"
	"io"
	"slices"
)

// confirmation proves that a command succeeded and that all its output arrived, where the exit status can't be trusted.
// A shell prints a random mark after a success. As a writer, it passes on all of the output but that mark.
type confirmation struct {
	to   io.Writer
	mark string
	// held is the end of the output so far, which may be the mark.
	held []byte
}

func newConfirmation(to io.Writer) *confirmation { return &confirmation{to: to, mark: rand.Text()} }

// wrap does not have the shell interpret the command.
func (c *confirmation) wrap(command []string) []string {
	return slices.Concat([]string{"sh", "-c", `"$@" && printf ` + c.mark, "sh"}, command)
}

func (c *confirmation) Write(p []byte) (int, error) {
	c.held = append(c.held, p...)
	if sure := len(c.held) - len(c.mark); sure > 0 {
		if _, err := c.to.Write(c.held[:sure]); err != nil {
			return 0, err
		}
		c.held = slices.Delete(c.held, 0, sure)
	}
	return len(p), nil
}

func (c *confirmation) arrived() bool { return bytes.Equal(c.held, []byte(c.mark)) }
