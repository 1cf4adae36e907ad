// Package shell runs commands against a lab as a person would type them, also those on a page of the manual.
package shell

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// Shell has a directory that looks like a checkout with a lab, and its own copy of the hub's kubeconfig.
type Shell struct {
	Dir string
	// Env has further variables, which override the others.
	Env []string

	t   testing.TB
	lab *lab.Lab
}

// New returns a shell for the length of a test.
func New(t testing.TB, l *lab.Lab) *Shell {
	t.Helper()
	s := &Shell{Dir: t.TempDir(), t: t, lab: l}
	kubeconfig, err := os.ReadFile(l.Kubeconfig(lab.Hub))
	if err := errors.Join(err, os.WriteFile(s.path("kubeconfig"), kubeconfig, 0o600), os.Symlink(l.Root().Deploy(), s.path("deploy")),
		os.Symlink(filepath.Dir(l.Kubeconfig(lab.Hub)), s.path(".lab"))); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *Shell) path(name string) string { return filepath.Join(s.Dir, name) }

// Try runs a script until its first failure. The output has standard error too.
func (s *Shell) Try(script string) (output string, code int) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*app.Timeout)
	defer cancel()
	bash := exec.CommandContext(ctx, "bash", "-eu", "-c", script)
	bash.Dir, bash.WaitDelay = s.Dir, time.Second
	bash.Env = append(os.Environ(), "HOME="+s.Dir, "KUBECONFIG="+s.path("kubeconfig"), "PATH="+s.lab.Root().Bin()+":"+os.Getenv("PATH"))
	bash.Env = append(bash.Env, s.Env...)
	text, _ := bash.CombinedOutput()
	s.t.Logf("$ %s\n%s", script, text)
	return string(text), bash.ProcessState.ExitCode()
}

// Run runs a script that must succeed.
func (s *Shell) Run(script string) string {
	s.t.Helper()
	output, code := s.Try(script)
	if code != 0 {
		s.t.Fatalf("exit code %d from %s", code, script)
	}
	return output
}

// Follow runs the first block of commands under a heading of a page, whose path is below docs/.
func (s *Shell) Follow(page, heading string) string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(string(s.lab.Root()), "docs", page))
	if err != nil {
		s.t.Fatal(err)
	}
	block := regexp.MustCompile("(?s)# " + regexp.QuoteMeta(heading) + "\n(.*?)```sh\n(.*?)```").FindSubmatch(text)
	if block == nil || regexp.MustCompile("(?m)^#+ ").Match(block[1]) {
		s.t.Fatalf("%s has no commands under %q", page, heading)
	}
	return s.Run(string(block[2]))
}

// Read returns a file that a command has written.
func (s *Shell) Read(name string) []byte {
	s.t.Helper()
	content, err := os.ReadFile(s.path(name))
	if err != nil {
		s.t.Fatal(err)
	}
	return content
}
