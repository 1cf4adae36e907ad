package s3front

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
)

// lifecycles keeps the buckets' lifecycle rules, for a server that has none. It neither applies them nor checks signatures.
type lifecycles struct {
	mu       sync.Mutex
	byBucket map[string][]byte
}

func (l *lifecycles) serve(in io.Reader, client net.Conn, request *http.Request) error {
	sent, err := io.ReadAll(io.LimitReader(in, request.ContentLength))
	if err != nil {
		return err
	}
	status, body := l.answer(request.Method, request.Host+strings.TrimSuffix(request.URL.Path, "/"), sent)
	answer := http.Response{
		StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, Request: request,
		Header: http.Header{"Content-Type": {"application/xml"}}, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
	return answer.Write(client)
}

func (l *lifecycles) answer(method, bucket string, sent []byte) (status int, body []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch rules, found := l.byBucket[bucket]; {
	case method == http.MethodPut:
		l.byBucket[bucket] = sent
		return http.StatusOK, nil
	case method == http.MethodDelete:
		delete(l.byBucket, bucket)
		return http.StatusNoContent, nil
	case found:
		return http.StatusOK, rules
	}
	return http.StatusNotFound, []byte("<Error><Code>NoSuchLifecycleConfiguration</Code></Error>")
}
