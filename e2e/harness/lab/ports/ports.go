// Package ports reserves blocks of loopback ports, so that labs and tests run side by side.
//
// A block belongs to whoever listens on its first port. The other ports therefore stay reserved while
// their servers are dead, and the kernel ends the reservation with its holder, so none goes stale.
package ports

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
)

const (
	blockSize = 60
	lowest    = 12000
	highest   = 32000
)

// Block is a reserved run of ports.
type Block struct {
	anchor      *net.TCPListener
	first, used int
}

// Reserve takes a free block outside the range that the kernel gives to outgoing connections.
func Reserve() (*Block, error) {
	from, to, err := ephemeralRange()
	if err != nil {
		return nil, err
	}
	for _, i := range rand.Perm((highest - lowest) / blockSize) {
		first := lowest + i*blockSize
		if first+blockSize > from && first <= to {
			continue
		}
		if block, ok := take(first); ok {
			return block, nil
		}
	}
	return nil, fmt.Errorf("no %d free ports in a row between %d and %d outside net.ipv4.ip_local_port_range: "+
		"take a lab down, or narrow that range", blockSize, lowest, highest)
}

func take(first int) (*Block, bool) {
	anchor, err := listen(first)
	if err != nil {
		return nil, false
	}
	for port := first + 1; port < first+blockSize; port++ {
		probe, err := listen(port)
		if err != nil || probe.Close() != nil {
			_ = anchor.Close()
			return nil, false
		}
	}
	return &Block{anchor: anchor, first: first}, true
}

func listen(port int) (*net.TCPListener, error) {
	return net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
}

func ephemeralRange() (from, to int, err error) {
	text, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	if err != nil {
		return 0, 0, errors.Join(errors.New("the lab needs Linux with /proc mounted"), err)
	}
	_, err = fmt.Sscan(string(text), &from, &to)
	return from, to, err
}

// Next hands out a port of the block. Asking for more than it holds is a bug, and panics.
func (b *Block) Next() Port {
	if b.used++; b.used == blockSize {
		panic("the block of ports is used up")
	}
	return Port(b.first + b.used)
}

// File is a copy of the reservation. A process that inherits it holds the block for as long as it lives.
func (b *Block) File() (*os.File, error) { return b.anchor.File() }

// Release ends this process's hold on the block.
func (b *Block) Release() { _ = b.anchor.Close() }

// Port is a TCP port on 127.0.0.1.
type Port int

// String is the port's number.
func (p Port) String() string { return strconv.Itoa(int(p)) }

// Addr is the port as host:port.
func (p Port) Addr() string { return "127.0.0.1:" + p.String() }
