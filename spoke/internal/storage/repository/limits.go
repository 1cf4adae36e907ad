package repository

import (
	"fmt"
	"io"

	"github.com/kopia/kopia/repo/compression"
)

const (
	// maxChunk bounds what kopia unpacks at once. Data is cut at 1 MiB, but kopia joins all manifests in one chunk.
	maxChunk = 64 << 20
	// maxWhole bounds an object that is read into memory: a directory's listing, a list of chunks or of stamps.
	maxWhole = 1 << 30
)

var (
	errChunkTooLarge = fmt.Errorf("a chunk unpacks to more than %d MiB", maxChunk>>20)
	errWholeTooLarge = fmt.Errorf("the listing of a directory, or of a file's chunks, takes more than %d GiB", maxWhole>>30)
)

// kopia unpacks a chunk whatever its size. A tenant's mover writes what the agent
// reads, so a few bytes could take all of the agent's memory.
func init() {
	for id, compressor := range compression.ByHeaderID {
		compression.ByHeaderID[id] = bounded{compressor}
	}
}

// bounded limits the size of a chunk, when compressing too, so that nothing is written that cannot be read.
type bounded struct{ compression.Compressor }

func (b bounded) Compress(output io.Writer, input io.Reader) error {
	allowed := &io.LimitedReader{R: input, N: maxChunk + 1}
	if err := b.Compressor.Compress(output, allowed); err != nil || allowed.N > 0 {
		return err
	}
	return errChunkTooLarge
}

func (b bounded) Decompress(output io.Writer, input io.Reader, withHeader bool) error {
	return b.Compressor.Decompress(&chunkWriter{to: output}, input, withHeader)
}

type chunkWriter struct {
	to      io.Writer
	written int
}

func (w *chunkWriter) Write(p []byte) (int, error) {
	if w.written += len(p); w.written > maxChunk {
		return 0, errChunkTooLarge
	}
	return w.to.Write(p)
}

// sizeOf adds up chunks. It refuses one that is too long or is itself a list, so that the sum bounds what a read returns.
func sizeOf(chunks []Chunk) (size int64, _ error) {
	for _, chunk := range chunks {
		if _, _, direct := chunk.Object.ContentID(); !direct || chunk.Length < 0 || chunk.Length > maxChunk {
			return 0, fmt.Errorf("%w: a list has the malformed chunk %s, of %d bytes", ErrDamaged, chunk.Object, chunk.Length)
		}
		size += chunk.Length
	}
	return size, nil
}
