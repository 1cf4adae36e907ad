package archive

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"strconv"
	"strings"

	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// ErrDamaged means that the bytes are not a whole archive.
var ErrDamaged = errors.New("the archive of objects is damaged")

// Reader goes through an archive, holding one object at a time.
type Reader struct {
	in         *bufio.Reader
	sum        hash.Hash
	head, body []byte
	objects    int
	gaps       []Gap
}

// NewReader checks the archive's format.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(in, 64<<10), sum: sha256.New()}
	if err := r.line(&r.head); err != nil {
		return nil, err
	}
	number, named := strings.CutPrefix(string(r.head), magic)
	found, err := strconv.Atoi(number)
	if !named || err != nil || found < 1 {
		return nil, damaged("it does not begin with %q and a version", magic)
	}
	if err := version.CheckFormat("the archive of objects", found, Version); err != nil {
		return nil, err
	}
	return r, nil
}

// Next moves to the next object. It returns false once the whole archive has proved intact, or with an error.
func (r *Reader) Next() (bool, error) {
	if err := r.line(&r.head); err != nil {
		return false, err
	}
	if len(r.head) == 0 {
		return false, r.end()
	}
	if r.objects++; r.objects > MaxObjects {
		return false, damaged("it has more than %d objects", MaxObjects)
	}
	err := r.line(&r.body)
	return err == nil, err
}

// Header decodes the current object's header.
func (r *Reader) Header() (Header, error) {
	var h Header
	if json.Unmarshal(r.head, &h) != nil || !h.valid() {
		return Header{}, damaged("object %d has no valid header", r.objects)
	}
	return h, nil
}

// Body is the current object as JSON, valid until Next.
func (r *Reader) Body() []byte { return r.body }

func (r *Reader) end() error {
	for size := 0; size <= maxGapBytes; size += len(r.head) {
		want := seal + hex.EncodeToString(r.sum.Sum(nil))
		if err := r.line(&r.head); err != nil {
			return err
		}
		if bytes.HasPrefix(r.head, []byte(seal)) {
			return r.sealed(want)
		}
		var gap Gap
		if json.Unmarshal(r.head, &gap) != nil {
			break
		}
		r.gaps = append(r.gaps, gap)
	}
	return damaged("its list of gaps is not valid")
}

func (r *Reader) sealed(want string) error {
	if string(r.head) != want {
		return damaged("its checksum does not match")
	}
	switch _, err := r.in.Peek(1); err {
	case io.EOF:
		return nil
	case nil:
		return damaged("it goes on after its checksum")
	default:
		return unreadable(err)
	}
}

func (r *Reader) line(into *[]byte) error {
	for *into = (*into)[:0]; ; {
		part, err := r.in.ReadSlice('\n')
		if len(*into)+len(part) > MaxLine {
			return damaged("a line is longer than %d MiB", MaxLine>>20)
		}
		*into = append(*into, part...)
		switch {
		case err == nil:
			r.sum.Write(*into)
			*into = (*into)[:len(*into)-1]
			return nil
		case err == io.EOF:
			return damaged("it ends too soon")
		case !errors.Is(err, bufio.ErrBufferFull):
			return unreadable(err)
		}
	}
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

func unreadable(err error) error { return fmt.Errorf("cannot read the archive of objects: %w", err) }

// Walk calls visit for each object of an archive, and returns its gaps. The body is valid only during the call.
// Only a nil error proves that the archive was complete.
func Walk(in io.Reader, visit func(index int, header Header, body []byte)) ([]Gap, error) {
	r, err := NewReader(in)
	if err != nil {
		return nil, err
	}
	for index := 0; ; index++ {
		if more, err := r.Next(); !more {
			return r.gaps, err
		}
		header, err := r.Header()
		if err != nil {
			return nil, err
		}
		visit(index, header, r.body)
	}
}
