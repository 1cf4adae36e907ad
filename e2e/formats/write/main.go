// Command write adds a fixture: it lets the binaries in bin/ protect and back up
// applications in a lab of its own, and saves what they stored.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/lifeboat-dr/lifeboat/e2e/formats"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
)

func main() {
	if len(os.Args) != 2 || os.Args[1] == "" {
		fmt.Fprintln(os.Stderr, "usage: make fixture NAME=v6")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "fixture:", err)
		os.Exit(1)
	}
}

func run(name string) error {
	root, err := checkout.Find()
	if err != nil {
		return err
	}
	fixture := formats.Named(root, name)
	if _, err := os.Stat(string(fixture)); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s exists, and a fixture never changes: choose another name", fixture)
	}
	if err := os.MkdirAll(string(fixture), 0o755); err != nil {
		return err
	}
	err = lab.Temporary(lab.Options{HubFlags: []string{"--keeper-lease-duration=4s", "--retention-interval=1s"}}, func(ctx context.Context, l *lab.Lab) error {
		fleet, err := app.Connect(l)
		if err != nil {
			return err
		}
		s := newStory(fleet, fixture)
		for _, step := range []func(context.Context) error{s.addBucket, s.protect, s.relocate, s.rotate, s.change, s.addDevice, s.backUp, s.unlock, s.saveObjects, s.saveBucket} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return errors.Join(err, os.RemoveAll(string(fixture)))
	}
	return nil
}
