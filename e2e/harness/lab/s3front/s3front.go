// Package s3front refuses the requests that Amazon S3 refuses, and passes the others on to a more lenient server.
//
// Every lab pays for it, so it parses only the heads of requests. Bodies and answers are copied
// from socket to socket, which Linux does without bringing them into the process.
package s3front

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
)

// Serve forwards each connection to the server at a Unix socket, until the listener fails.
func Serve(listener net.Listener, socket string) error {
	rules := &lifecycles{byBucket: map[string][]byte{}}
	for {
		client, err := listener.Accept()
		if err != nil {
			return err
		}
		go forward(client, socket, rules)
	}
}

func forward(client net.Conn, socket string, rules *lifecycles) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	go func() {
		defer func() { _ = server.Close() }()
		for in := bufio.NewReader(client); ; {
			if forwardRequest(in, client, server, rules) != nil {
				return
			}
		}
	}()
	_, _ = io.Copy(client, server)
}

// forwardRequest relies on clients sending no request before they have the answer to the last.
func forwardRequest(in *bufio.Reader, client, server net.Conn, rules *lifecycles) error {
	head, err := readHead(in)
	if err != nil {
		return err
	}
	request, err := http.ReadRequest(bufio.NewReaderSize(bytes.NewReader(head), len(head)))
	if err != nil {
		return err
	}
	if refused := amazonRefusal(request); refused != nil {
		return refuse(in, client, request, refused)
	}
	if request.URL.Query().Has("lifecycle") {
		return rules.serve(in, client, request)
	}
	early, _ := in.Peek(int(min(int64(in.Buffered()), request.ContentLength))) // It is buffered.
	if _, err := server.Write(append(head, early...)); err != nil {
		return err
	}
	_, _ = in.Discard(len(early))
	if rest := request.ContentLength - int64(len(early)); rest > 0 {
		_, err = io.CopyN(server, client, rest)
	}
	return err
}

func readHead(in *bufio.Reader) (head []byte, _ error) {
	for !bytes.HasSuffix(head, []byte("\r\n\r\n")) {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		head = append(head, line...)
	}
	return head, nil
}

// refuse answers, and reads on until the client hangs up: one that is still sending would otherwise miss the answer.
func refuse(in io.Reader, client net.Conn, request *http.Request, r *refusal) error {
	body := fmt.Appendf(nil, "<Error><Code>%s</Code><Message>%s</Message></Error>", r.code, r.message)
	answer := http.Response{
		StatusCode: r.status, ProtoMajor: 1, ProtoMinor: 1, Request: request, Close: true,
		Header: http.Header{"Content-Type": {"application/xml"}}, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
	if err := answer.Write(client); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, in)
	return io.EOF
}
