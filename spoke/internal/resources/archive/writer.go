package archive

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"strconv"
)

// Writer writes an archive. The same calls give the same bytes.
type Writer struct {
	out     *bufio.Writer
	sum     hash.Hash
	objects int64
}

// NewWriter begins an archive.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 64<<10), sum: sha256.New()}
	_ = w.line([]byte(magic + strconv.Itoa(Version))) // The buffer keeps its error for later calls.
	return w
}

// Add writes an object. It refuses what a reader would.
func (w *Writer) Add(header Header, object map[string]any) error {
	if !header.valid() {
		return fmt.Errorf("the cluster listed an object without a name or a kind, as %q: exclude its kind", header.Ref)
	}
	head, err := json.Marshal(header)
	if err != nil {
		return err
	}
	body, err := json.Marshal(object)
	if err != nil {
		return fmt.Errorf("cannot encode %s: %w", header.Ref, err)
	}
	if max(len(head), len(body)) >= MaxLine {
		return fmt.Errorf("%s is larger than %d MiB: exclude it", header.Ref, MaxLine>>20)
	}
	if w.objects++; w.objects > MaxObjects {
		return fmt.Errorf("there are more than %d objects: select fewer", MaxObjects)
	}
	return w.line(head, body)
}

// Close ends the archive, and returns its digest.
func (w *Writer) Close(gaps []Gap) (string, error) {
	lines, size := [][]byte{nil}, 0
	for _, gap := range gaps {
		line, err := json.Marshal(gap)
		if err != nil {
			return "", err
		}
		if size += len(line); size > maxGapBytes || len(line) >= MaxLine {
			return "", fmt.Errorf("%d things could not be read, which is more than an archive can list: fix the first, or select less (%.500s)", len(gaps), gaps[0])
		}
		lines = append(lines, line)
	}
	if err := w.line(lines...); err != nil {
		return "", err
	}
	digest := hex.EncodeToString(w.sum.Sum(nil))
	if err := w.line([]byte(seal + digest)); err != nil {
		return "", err
	}
	return digest, w.out.Flush()
}

// Objects is how many were added.
func (w *Writer) Objects() int64 { return w.objects }

var newline = []byte{'\n'}

func (w *Writer) line(lines ...[]byte) error {
	for _, line := range lines {
		for _, part := range [][]byte{line, newline} {
			w.sum.Write(part)
			if _, err := w.out.Write(part); err != nil {
				return fmt.Errorf("cannot write the archive: %w", err)
			}
		}
	}
	return nil
}
