package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/lifeboat-dr/lifeboat/pkg/download"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore/provider"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/browse"
)

// downloadMain reads a request from standard input, and writes a backup's objects or its dump to standard output. It needs
// no cluster, and writes to no store. Only the exit code 0 proves that the output is complete.
func downloadMain() int {
	if err := runDownload(context.Background(), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func runDownload(ctx context.Context, in io.Reader, out io.Writer) error {
	var request download.Request
	if json.NewDecoder(in).Decode(&request) != nil {
		// The decoder's error could quote a secret.
		return errors.New("the request is malformed: use kubectl lifeboat backup download, of the same version")
	}
	bucket, err := provider.Open(request.Bucket, request.Location, request.Secrets)
	if err != nil {
		return err
	}
	source, err := browse.OfBackup(ctx, backuprecord.Location{Store: bucket, Stored: request.Stored}, func(string) bool { return false })
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	if err := source.WriteAll(ctx, buffered); err != nil {
		return err
	}
	return buffered.Flush()
}
