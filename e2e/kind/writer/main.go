// Command writer is the kind lab's workload, and the only program in its image.
// It keeps its files private, so that only a mover of the same user can read them. As root it gives some to other users.
package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

const (
	volume  = "/data"
	dir     = volume + "/private"
	records = dir + "/records"
	ballast = dir + "/ballast"
	frozen  = dir + "/frozen"
)

func main() {
	verbs := map[string]func() error{
		"run": run, "records": printRecords, "files": printFiles,
		"freeze": func() error { return os.WriteFile(frozen, nil, 0o600) },
		"thaw":   func() error { return os.RemoveAll(frozen) },
	}
	err := errors.New("usage: writer run|records|files|freeze|thaw")
	if len(os.Args) == 2 && verbs[os.Args[1]] != nil {
		err = verbs[os.Args[1]]()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// run appends ten records a second, in the form that package app reads, and a last one when it is asked to stop.
func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	old, err := os.ReadFile(records)
	if errors.Is(err, fs.ErrNotExist) {
		err = seed()
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(records, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	number := bytes.Count(old, []byte("\n"))
	write := func(mark string) error {
		number++
		_, err := fmt.Fprintln(file, number, os.Getenv("NODE"), os.Getenv("HOSTNAME"), mark)
		return err
	}
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if _, err := os.Stat(frozen); err == nil {
			continue
		}
		if err := write("more"); err != nil {
			return err
		}
	}
	return errors.Join(write("last"), file.Close())
}

// seed writes files that never change again.
func seed() error {
	noise := make([]byte, 8<<20)
	_, _ = rand.Read(noise)
	err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(ballast, noise, 0o400), os.Symlink("ballast", dir+"/link"))
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	return errors.Join(
		give(volume, fs.ModeDir|0o750, 999, 998),
		give(volume+"/database", fs.ModeDir|0o700, 999, 998),
		give(volume+"/database/table", 0o600, 999, 998),
		give(volume+"/uploads", fs.ModeDir|fs.ModeSetgid|0o770, 33, 34),
		give(volume+"/uploads/picture", 0o640, 1001, 34),
		give(volume+"/uploads/sealed", 0o000, 1002, 1003),
	)
}

// give makes a directory, or a file that holds its own name, with a mode and an owner.
func give(path string, mode fs.FileMode, user, group int) error {
	var err error
	if mode.IsDir() {
		err = os.MkdirAll(path, 0o700)
	} else {
		err = os.WriteFile(path, []byte(path), 0o600)
	}
	return errors.Join(err, os.Chown(path, user, group), os.Chmod(path, mode))
}

func printRecords() error {
	content, err := os.ReadFile(records)
	if err == nil {
		_, err = os.Stdout.Write(content)
	}
	return err
}

// printFiles describes all that a faithful copy keeps, apart from the records' content.
func printFiles() error {
	return filepath.Walk(volume, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var content []byte
		if !info.IsDir() && path != records {
			if content, err = os.ReadFile(path); err != nil {
				return err
			}
		}
		owner := info.Sys().(*syscall.Stat_t)
		_, err = fmt.Printf("%s %s %d:%d %x\n", path, info.Mode(), owner.Uid, owner.Gid, sha256.Sum256(content))
		return err
	})
}
