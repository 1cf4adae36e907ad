package main

import (
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"text/template"
	"time"
)

// timeout bounds every wait. It is there to end a stuck run, not to measure one.
const timeout = 8 * time.Minute

// output runs docker, or a program in bin/, on the lab's kubeconfig and never the user's.
func (l *lab) output(ctx context.Context, input, program string, args ...string) (string, error) {
	path := program
	if program != "docker" {
		path = l.root.Bin(program)
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+l.kubeconfig(), "KUBECACHEDIR="+l.path("cache"), "KIND_EXPERIMENTAL_PROVIDER=docker")
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		// The arguments are left out, since one may be a token.
		err = fmt.Errorf("%s %s: %w\n%s", program, args[0], err, strings.TrimSpace(stderr.String()))
	}
	return string(stdout), err
}

func (l *lab) run(ctx context.Context, program string, args ...string) error {
	_, err := l.output(ctx, "", program, args...)
	return err
}

// lists reports whether a program prints name as one of its words.
func (l *lab) lists(ctx context.Context, name, program string, args ...string) (bool, error) {
	text, err := l.output(ctx, "", program, args...)
	return slices.Contains(strings.Fields(text), name), err
}

func (l *lab) kubectl(ctx context.Context, on cluster, verb string, args ...string) (string, error) {
	return l.output(ctx, "", "kubectl", append([]string{verb, "--context", on.context()}, args...)...)
}

func (l *lab) apply(ctx context.Context, on cluster, objects string) error {
	_, err := l.output(ctx, objects, "kubectl", "apply", "--context", on.context(), "--server-side", "--force-conflicts", "--filename", "-")
	return err
}

// remove deletes objects, if they exist, and waits until they are gone.
func (l *lab) remove(ctx context.Context, on cluster, args ...string) error {
	_, err := l.kubectl(ctx, on, "delete", append(args, "--ignore-not-found", "--timeout", timeout.String())...)
	return err
}

// await outlasts objects that don't exist yet and servers that don't answer yet.
func (l *lab) await(ctx context.Context, on cluster, state string, args ...string) error {
	return eventually(ctx, func(ctx context.Context) error {
		_, err := l.kubectl(ctx, on, "wait", append(args, "--for", state, "--timeout=1m")...)
		return err
	})
}

// eventually returns the last complaint of a check that never passes.
func eventually(ctx context.Context, check func(context.Context) error) error {
	for deadline := time.Now().Add(timeout); ; time.Sleep(2 * time.Second) {
		attempt, cancel := context.WithTimeout(ctx, 2*time.Minute)
		err := check(attempt)
		cancel()
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// each stops at the first error.
func each[T any](items []T, do func(T) error) error {
	for _, item := range items {
		if err := do(item); err != nil {
			return fmt.Errorf("%v: %w", item, err)
		}
	}
	return nil
}

// has reports whether kubectl get finds anything.
func (l *lab) has(ctx context.Context, on cluster, args ...string) (bool, error) {
	names, err := l.kubectl(ctx, on, "get", append(args, "--ignore-not-found", "--output=name")...)
	return names != "", err
}

//go:embed manifests
var manifests embed.FS

func manifest(name string, values any) string {
	var text strings.Builder
	if err := template.Must(template.ParseFS(manifests, "manifests/"+name+".yaml")).Execute(&text, values); err != nil {
		panic(err) // the templates are fixed
	}
	return text.String()
}
