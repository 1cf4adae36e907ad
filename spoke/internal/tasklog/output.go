package tasklog

import (
	"bytes"
	"sync"
)

// maxOutput is how much is logged of the start of a stream, and again of its end, so that one command can't crowd out the rest.
// The source's name on each line counts too.
const maxOutput = 8 << 10

// Output logs what a command writes to one stream. It is safe for concurrent use.
type Output struct {
	log    *Log
	source string

	mu     sync.Mutex
	line   []byte
	logged int
	rest   lastLines
}

// Output returns a writer whose lines are logged after the name of their source. Call its Flush once the command has ended.
func (l *Log) Output(source string) *Output { return &Output{log: l, source: source} }

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for piece := range bytes.Lines(p) {
		// The end of a long line is kept, since a progress meter is one line that ends with the outcome.
		o.line = append(o.line, piece...)
		if o.line = o.line[max(0, len(o.line)-maxLine/2):]; bytes.HasSuffix(piece, []byte("\n")) {
			o.endLine()
		}
	}
	return len(p), nil
}

// endLine logs the first lines at once, so that they can be read while the command hangs.
func (o *Output) endLine() {
	line := append([]byte(o.source+": "), o.line...)
	if o.line = o.line[:0]; o.logged < maxOutput {
		o.logged += len(line)
		o.log.Printf("%s", line)
	} else {
		o.rest.add(line, maxOutput)
	}
}

// Flush logs the end of the output.
func (o *Output) Flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.line) > 0 {
		o.line = append(o.line, '\n')
		o.endLine()
	}
	o.log.Printf("%s", o.rest.withNote())
	o.rest = lastLines{}
}
