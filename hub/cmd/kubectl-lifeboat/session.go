package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

// plugin is how the verbs reach the hub and the person.
type plugin struct {
	flags      *genericclioptions.ConfigFlags
	connect    func(*genericclioptions.ConfigFlags) (client.Client, string, error)
	isTerminal func(stream any) bool
}

// session is one run of one verb.
type session struct {
	plugin
	hub       client.Client
	namespace string
	in        io.Reader
	// out takes the result, and log all else.
	out, log io.Writer
}

func (p plugin) open(cmd *cobra.Command) (*session, error) {
	hub, namespace, err := p.connect(p.flags)
	return &session{plugin: p, hub: hub, namespace: namespace, in: cmd.InOrStdin(), out: cmd.OutOrStdout(), log: cmd.ErrOrStderr()}, err
}

// run makes a command's RunE of a verb.
func (p plugin) run(verb func(ctx context.Context, s *session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := p.open(cmd)
		if err != nil {
			return fail(exitUnreachable, "can't connect to the hub: %w", err)
		}
		return explain(verb(cmd.Context(), s, args))
	}
}

func (s *session) say(format string, args ...any) { printer.Line(s.log, format, args...) }

// view reads the clusters and the hub manager's state. The sites are nil for a user who may not list clusters, as a tenant may not.
func (s *session) view(ctx context.Context) (application.Sites, application.Manager, error) {
	manager, err := application.ReadManager(ctx, s.hub, deploy.Namespace)
	if err != nil {
		return nil, manager, err
	}
	sites, err := application.ReadSites(ctx, s.hub)
	if apierrors.IsForbidden(err) {
		return nil, manager, nil
	}
	if manager.Stopped {
		sites = sites.Unconfirmed()
	}
	return sites, manager, err
}

// sites is view for a verb that only warns of a hub manager that has stopped.
func (s *session) sites(ctx context.Context) (application.Sites, error) {
	sites, manager, err := s.view(ctx)
	printOutages(s.log, manager.Stale())
	return sites, err
}

func bindYes(command *cobra.Command, yes *bool) {
	command.Flags().BoolVarP(yes, "yes", "y", false, "Don't ask")
}

// confirm asks a person. With nobody to ask it refuses: a pipe's content is no answer.
func (s *session) confirm(ctx context.Context, yes bool, question string) error {
	if yes {
		return nil
	}
	if !s.isTerminal(s.in) {
		return fail(exitUsage, "nothing was changed, since there is no terminal to ask on: add --yes")
	}
	_, _ = fmt.Fprintf(s.log, "%s [y/N] ", printer.Safe(question))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.in).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	}
	return fail(exitUsage, "nothing was changed")
}

// create makes an object in the session's namespace.
func (s *session) create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	object.SetNamespace(s.namespace)
	err := s.hub.Create(ctx, object, options...)
	if apierrors.IsNotFound(err) {
		return fail(exitNotFound, "the hub has no namespace %s: create it there, or choose another with --namespace", s.namespace)
	}
	return err
}

// patch changes some fields, whatever else has changed.
func (s *session) patch(ctx context.Context, object client.Object, change func()) error {
	before, _ := object.DeepCopyObject().(client.Object)
	change()
	return s.hub.Patch(ctx, object, client.MergeFrom(before))
}

// remove deletes the object that was read, and no successor of its name.
func (s *session) remove(ctx context.Context, object client.Object) error {
	return s.hub.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())})
}

// named is the metadata of a new object. Without a name it gets one that begins with stem.
func named(name, stem string) metav1.ObjectMeta {
	if name != "" {
		return metav1.ObjectMeta{Name: name}
	}
	return metav1.ObjectMeta{GenerateName: stem + "-"}
}

func first(args []string) string { return append(args, "")[0] }
