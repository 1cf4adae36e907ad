// Command stores starts a real S3 server on loopback, and runs a command whose tests use it. See docs/development/lab.md.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/ports"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
)

const readyBucket = "ready"

// starters return once their server serves the account, which they may replace.
var starters = map[string]func(*server, context.Context) error{"radosgw": (*server).radosgw, "seaweedfs": (*server).seaweedFS}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "stores:", err)
		os.Exit(1)
	}
}

// server is a store with all its processes.
type server struct {
	root    checkout.Root
	dir     string
	ports   *ports.Block
	port    ports.Port
	account s3server.Account
	started []process.Process
}

func run(ctx context.Context, args []string) (err error) {
	if len(args) < 2 || starters[args[0]] == nil {
		return errors.New("usage: stores radosgw|seaweedfs COMMAND [ARGUMENT...]")
	}
	s := &server{}
	if s.root, err = checkout.Find(); err != nil {
		return err
	}
	if s.ports, err = ports.Reserve(); err != nil {
		return err
	}
	defer s.ports.Release()
	if s.dir, err = os.MkdirTemp("", args[0]); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.remove()) }()
	s.port = s.ports.Next()
	s.account = s3server.Account{Endpoint: "http://" + s.port.Addr(), AccessKey: rand.Text(), SecretKey: rand.Text()}
	if err := starters[args[0]](s, ctx); err != nil {
		return err
	}
	account, err := json.Marshal(s.account)
	if err != nil {
		return err
	}
	fmt.Println(args[0], "serves at", s.account.Endpoint)
	command := exec.CommandContext(ctx, args[1], args[2:]...)
	command.Env = append(os.Environ(), s3server.StoreVariable+"="+string(account))
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		return err
	}
	return s.wasUsed(ctx)
}

// wasUsed catches a -run that matches no test, which go test takes for a success.
func (s *server) wasUsed(ctx context.Context) error {
	listed, err := s.account.Client(&http.Transport{}).ListBuckets(ctx, &s3.ListBucketsInput{})
	if err == nil && !slices.ContainsFunc(listed.Buckets, func(b types.Bucket) bool { return *b.Name != readyBucket }) {
		return errors.New("no test made a bucket in the store")
	}
	return err
}

// start runs a program of bin/ until the server is removed.
func (s *server) start(program string, args ...string) error {
	p := process.Process{Root: s.root, Dir: s.dir, Name: program, Program: program, Args: args}
	s.started = append(s.started, p)
	return p.Start()
}

func (s *server) await(ctx context.Context, probe process.Probe) error {
	return process.Await(ctx, "the store", probe, s.started...)
}

// takesWrites is a probe: a server may answer before it has anywhere to put data.
func (s *server) takesWrites(ctx context.Context) error {
	client, bucket := s.account.Client(&http.Transport{}), readyBucket
	_, created := client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &bucket})
	if _, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &bucket, Key: &bucket, Body: strings.NewReader(bucket)}); err != nil {
		return errors.Join(created, err)
	}
	return nil
}

func (s *server) remove() (err error) {
	for _, p := range slices.Backward(s.started) {
		err = errors.Join(err, p.Kill())
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}
