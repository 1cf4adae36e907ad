package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
)

const agentInDocker = "docker,run,--rm,-i,IMAGE," + deploy.Agent

type downloadOptions struct {
	file, hubNamespace string
	agent              []string
}

func newBackupDownloadCommand(p plugin) *cobra.Command {
	var o downloadOptions
	command := backups.verb(p, "download NAME", "Save a backup's objects, or its dump, from the bucket", o.run)
	command.Long = "Writes the objects as a JSON List, Secrets included, but no volumes' files. A living cluster reads them, as for backup cat. " +
		"No site is needed if you may read the bucket's two Secrets, can reach the store, and have the program lifeboat-agent, which is then used. " +
		"That runs only on Linux: build it with make build, or let --agent run it from Lifeboat's image."
	command.Example = "kubectl lifeboat backup download shop-1 --agent " + agentInDocker
	command.Flags().StringVarP(&o.file, "file", "f", "", "The file to create, or - for standard output (default: NAME.json, or NAME.dump)")
	command.Flags().StringSliceVar(&o.agent, "agent", nil, "The command that runs lifeboat-agent, with commas between its words (default: the one beside this plugin, or on PATH)")
	bindHubNamespace(command, &o.hubNamespace)
	return command
}

func bindHubNamespace(command *cobra.Command, namespace *string) {
	command.Flags().StringVar(namespace, "hub-namespace", deploy.Namespace, "The namespace that the hub manager runs in")
}

// run prefers to read the bucket from this machine, which needs no site.
func (o *downloadOptions) run(ctx context.Context, s *session, backup *lifeboatv1.Backup) error {
	if err := checkWhole(backup); err != nil {
		return err
	}
	suffix := ".json"
	if backup.Spec.Database != nil || backup.Status.Member != nil {
		suffix = ".dump"
	}
	file := cmp.Or(o.file, backup.Name+suffix)
	var order []byte
	agent, err := o.findAgent()
	if err == nil {
		order, err = o.request(ctx, s, backup)
	}
	if coded, _ := errors.AsType[exitError](err); len(o.agent) == 0 && (agent == nil || coded.code == exitRefused) {
		spec := lifeboatv1.DownloadRequestSpec{BackupName: backup.Name, DownloadContent: lifeboatv1.DownloadContent{Type: lifeboatv1.ContentAll}}
		viaCluster := s.save(file, func(out io.Writer) error { return s.fetch(ctx, spec, fetchTimeout, out) })
		if viaCluster != nil {
			s.say("note: %v", err)
		}
		return viaCluster
	}
	if err != nil {
		return err
	}
	if backup.Status.Phase == lifeboatv1.PhasePartiallyFailed {
		s.say("note: the backup lacks something: %s", backup.Status.Message)
	}
	return s.save(file, func(out io.Writer) error {
		var stderr strings.Builder
		reader := exec.CommandContext(ctx, agent[0], append(agent[1:], "download")...)
		reader.Stdin, reader.Stdout, reader.Stderr = bytes.NewReader(order), out, &stderr
		if err := reader.Run(); err != nil {
			return fmt.Errorf("backup %s can't be read: %s", backup.Name, cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
		}
		return nil
	})
}

func (o *downloadOptions) request(ctx context.Context, s *session, backup *lifeboatv1.Backup) ([]byte, error) {
	bucket, err := buckets.get(ctx, s, backup.Spec.Bucket)
	var keys credentials.Secrets
	if err == nil {
		keys, err = secrets.Uncached(s.hub, o.hubNamespace).Open(ctx, bucket)
	}
	if apierrors.IsForbidden(err) {
		return nil, fail(exitRefused, "a download without a site takes the right to read the bucket's Secrets: ask an administrator (%w)", err)
	} else if err != nil {
		return nil, err
	}
	return json.Marshal(download.Request{Bucket: bucket.Name, Location: bucket.Spec.Location, Secrets: keys, Stored: *backup.Status.Stored})
}

func (o *downloadOptions) findAgent() ([]string, error) {
	if len(o.agent) > 0 {
		return o.agent, nil
	}
	candidates := []string{deploy.Agent}
	if self, err := os.Executable(); err == nil {
		candidates = []string{filepath.Join(filepath.Dir(self), deploy.Agent), deploy.Agent}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return []string{path}, nil
		}
	}
	return nil, fmt.Errorf("a download without a site needs the program %s, which runs only on Linux: put it on PATH, or run it from Lifeboat's image with --agent %s", deploy.Agent, agentInDocker)
}

// save creates a file that only its owner may read, or writes to standard output for "-".
// It replaces no file, and only a whole one gets the name.
func (s *session) save(path string, write func(io.Writer) error) error {
	if path == "-" {
		if s.isTerminal(s.out) {
			return fail(exitUsage, "this is not for a terminal: name a file, or use a pipe")
		}
		return write(s.out)
	}
	if _, err := os.Lstat(path); err == nil {
		return fail(exitUsage, "%s exists: remove it, or name another file", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	counter := &counter{file: partial, progress: printer.NewProgress(s.log, s.isTerminal(s.log)), shown: time.Now()}
	if err := cmp.Or(write(counter), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), path); err != nil {
		return err
	}
	s.say("Wrote %s.", path)
	return nil
}

// counter shows that a long download is alive.
type counter struct {
	file     io.Writer
	progress *printer.Progress
	shown    time.Time
	bytes    int64
}

func (c *counter) Write(data []byte) (int, error) {
	if c.bytes += int64(len(data)); time.Since(c.shown) >= 5*time.Second {
		c.shown = time.Now()
		c.progress.Step(printer.Size(c.bytes) + " written")
	}
	return c.file.Write(data)
}
