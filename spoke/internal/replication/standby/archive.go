package standby

import (
	"bytes"
	"compress/gzip"
)

// maxArchive bounds the gzipped objects that a standby keeps in memory. A promotion that needs them must fit them into a Secret.
const maxArchive = 900 << 10

// archiveCopy gzips what is written to it, and gives up once that is too much.
type archiveCopy struct {
	packed bytes.Buffer
	zip    *gzip.Writer
}

func newArchiveCopy() *archiveCopy {
	c := &archiveCopy{}
	c.zip, _ = gzip.NewWriterLevel(&c.packed, gzip.BestSpeed) // The level is valid.
	return c
}

func (c *archiveCopy) Write(data []byte) (int, error) {
	if c.packed.Len() > maxArchive {
		return len(data), nil
	}
	return c.zip.Write(data)
}

// finish returns the copy, or nil if it is too large.
func (c *archiveCopy) finish() []byte {
	if err := c.zip.Close(); err != nil || c.packed.Len() > maxArchive {
		return nil
	}
	return bytes.Clone(c.packed.Bytes())
}
