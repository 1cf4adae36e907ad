// Command s3front runs an S3 server as its child, and serves it under Amazon S3's rules. See docs/development/lab.md.
package main

import (
	"crypto/tls"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3front"
)

func main() {
	address := flag.String("listen", "", "the address to serve at")
	socket := flag.String("socket", "", "the Unix socket at which the server listens")
	cert, key := flag.String("cert", "", "serve HTTPS with this certificate"), flag.String("key", "", "the certificate's key")
	flag.Parse()
	if *address == "" || *socket == "" || flag.NArg() == 0 {
		log.Fatal("usage: s3front --listen ADDRESS --socket SOCKET [--cert FILE --key FILE] SERVER [ARGUMENT...]")
	}
	listener, err := listen(*address, *cert, *key)
	if err != nil {
		log.Fatal(err)
	}
	go func() { log.Fatal(s3front.Serve(listener, *socket)) }()
	log.Fatal(run(flag.Args()))
}

func listen(address, cert, key string) (net.Listener, error) {
	if cert == "" {
		return net.Listen("tcp", address)
	}
	pair, err := tls.LoadX509KeyPair(cert, key)
	if err != nil {
		return nil, err
	}
	return tls.Listen("tcp", address, &tls.Config{Certificates: []tls.Certificate{pair}})
}

// run returns once the server has exited.
func run(command []string) error {
	// Pdeathsig fires when the starting thread ends, so keep that thread.
	runtime.LockOSThread()
	server := exec.Command(command[0], command[1:]...)
	server.Stdout, server.Stderr = os.Stdout, os.Stderr
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := server.Run(); err != nil {
		return err
	}
	return fmt.Errorf("%s has exited", command[0])
}
