package podexec

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/httpstream" //nolint:staticcheck // client-go's Upgrader still returns its types.
	"k8s.io/client-go/transport/spdy"
)

const tailSize = 600

// Tail keeps the end of what is written to it. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p[max(0, len(p)-tailSize):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailSize):]
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.kept))
}

// output aborts the command when its writer fails.
type output struct {
	to    io.Writer
	abort context.CancelCauseFunc
}

func (o output) Write(p []byte) (int, error) {
	n, err := o.to.Write(p)
	if err != nil {
		o.abort(err)
	}
	return n, err
}

// input aborts the command when its reader fails. It returns the error only once the
// connection is closed, since client-go would pass it on as EOF.
type input struct {
	from     io.Reader
	abort    context.CancelCauseFunc
	returned <-chan struct{}
}

func (i input) Read(p []byte) (int, error) {
	n, err := i.from.Read(p)
	if err != nil && err != io.EOF {
		i.abort(err)
		<-i.returned
	}
	return n, err
}

// statusDetector records whether a command's exit status arrived. client-go treats a connection that ends without one as a success.
type statusDetector struct {
	spdy.Upgrader
	connected, status atomic.Bool
}

func (w *statusDetector) NewConnection(response *http.Response) (httpstream.Connection, error) {
	connection, err := w.Upgrader.NewConnection(response)
	if err != nil {
		return nil, err
	}
	w.connected.Store(true)
	return detectingConnection{connection, w}, nil
}

type detectingConnection struct {
	httpstream.Connection
	statusDetector *statusDetector
}

func (c detectingConnection) CreateStream(headers http.Header) (httpstream.Stream, error) {
	stream, err := c.Connection.CreateStream(headers)
	if err == nil && headers.Get(corev1.StreamType) == corev1.StreamTypeError {
		return statusStream{stream, c.statusDetector}, nil
	}
	return stream, err
}

type statusStream struct {
	httpstream.Stream
	statusDetector *statusDetector
}

func (s statusStream) Read(p []byte) (int, error) {
	n, err := s.Stream.Read(p)
	if n > 0 {
		s.statusDetector.status.Store(true)
	}
	return n, err
}
