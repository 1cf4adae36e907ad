// Package link carries the traffic between the hub and a site.
//
// A link has a process to itself, and is cut by freezing that process. The kernel then still accepts
// connections and bytes, so both ends hang without an error, and what they sent arrives late once it heals.
package link

import (
	"context"
	"io"
	"net"
	"sync"
)

// Forward joins each connection that the listener accepts to target, until the context ends.
func Forward(ctx context.Context, listener net.Listener, target string) error {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		near, err := listener.Accept()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return err
		}
		go join(near, target)
	}
}

// join passes a failure on either side to the other by closing it, so it has no error to report.
func join(near net.Conn, target string) {
	defer func() { _ = near.Close() }()
	far, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	var copies sync.WaitGroup
	for to, from := range map[net.Conn]net.Conn{near: far, far: near} {
		copies.Go(func() {
			_, _ = io.Copy(to, from)
			_ = to.Close()
		})
	}
	copies.Wait()
}
