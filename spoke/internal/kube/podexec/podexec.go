// Package podexec runs commands in containers.
package podexec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/httpstream" //nolint:staticcheck // client-go's Upgrader still returns its types.
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/client-go/util/exec"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/tasklog"
)

// +kubebuilder:rbac:groups="",resources=pods/exec,verbs=get;create

// ErrConnection means that it is unknown whether the command ran to its end.
var ErrConnection = errors.New("the connection to the pod failed")

// Executor runs commands in the pods of one cluster.
type Executor struct {
	config *rest.Config
	pods   rest.Interface
	tenant tenant.Identity
}

// New returns the executor of a cluster.
func New(config *rest.Config) (*Executor, error) {
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Executor{config: config, pods: core.RESTClient()}, nil
}

// As returns an executor whose commands run under an identity.
func (e *Executor) As(identity tenant.Identity) *Executor {
	return &Executor{config: e.config, pods: e.pods, tenant: identity}
}

// Check returns a tenant.Refusal if the identity may not run commands.
func (e *Executor) Check(ctx context.Context) error { return e.tenant.Check(ctx, tenant.Exec) }

// RunOwed runs a command that undoes one which was allowed. If the grant has been revoked since, it
// runs with the agent's rights, because the application would otherwise stay frozen.
func (e *Executor) RunOwed(ctx context.Context, in lifeboatv1.PodContainer, command []string) error {
	err := e.Run(ctx, in, command, nil, nil)
	if tenant.Refused(err) {
		return e.As(tenant.Identity{}).Run(ctx, in, command, nil, nil)
	}
	return err
}

// Run returns nil only if the command exited with 0, and stdout took all its output.
// Either stream may be nil. A failure quotes the end of the standard error. The task's log gets that, and the output that nobody takes.
func (e *Executor) Run(ctx context.Context, in lifeboatv1.PodContainer, command []string, stdin io.Reader, stdout io.Writer) error {
	// client-go only logs the failures of streams, and passes one of stdin on as its end.
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	returned := make(chan struct{})
	defer close(returned)
	var stderr Tail
	log, pod := tasklog.From(ctx), "pod "+in.Namespace+"/"+in.Pod
	loggedOut, loggedErr := log.Output(pod+" stdout"), log.Output(pod+" stderr")
	defer loggedErr.Flush()
	defer loggedOut.Flush()
	options := remotecommand.StreamOptions{Stdout: loggedOut, Stderr: io.MultiWriter(&stderr, loggedErr)}
	if stdout != nil {
		options.Stdout = output{stdout, abort}
	}
	if stdin != nil {
		options.Stdin = input{stdin, abort, returned}
	}
	err := e.stream(ctx, in, command, options)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if errors.Is(err, ErrConnection) {
		// client-go reports the API server's refusal as a failed upgrade of the connection.
		if refusal := e.Check(ctx); tenant.Refused(refusal) {
			return refusal
		}
	}
	if said := stderr.String(); err != nil && said != "" {
		return fmt.Errorf("%w; its standard error ends: %s", err, said)
	}
	return err
}

// stream prefers SPDY, which alone shows whether an exit status came. For a WebSocket
// the API server reports success when its own connection to the node breaks.
func (e *Executor) stream(ctx context.Context, in lifeboatv1.PodContainer, command []string, options remotecommand.StreamOptions) error {
	config := rest.CopyConfig(e.config)
	if e.tenant.IsTenant() {
		config.Impersonate = e.tenant.WithOwnRights()
	}
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return err
	}
	seen := &statusDetector{Upgrader: upgrader}
	executor, err := remotecommand.NewSPDYExecutorForTransports(transport, seen, http.MethodPost, e.address(in, command, options))
	if err != nil {
		return err
	}
	err = executor.StreamWithContext(ctx, options)
	switch {
	case seen.status.Load():
		return err
	case seen.connected.Load():
		return fmt.Errorf("%w before the command had ended: check the pod and its node", ErrConnection)
	}
	// Some proxies pass only WebSockets.
	confirmed := newConfirmation(options.Stdout)
	options.Stdout = confirmed
	if executor, err = remotecommand.NewWebSocketExecutor(config, http.MethodGet, e.address(in, confirmed.wrap(command), options).String()); err != nil {
		return err
	}
	err = executor.StreamWithContext(ctx, options)
	switch exit, exited := errors.AsType[exec.CodeExitError](err); {
	case exited && (exit.Code == 126 || exit.Code == 127):
		return fmt.Errorf("%w: check the command; where a proxy refuses SPDY, the container needs sh too", err)
	case err != nil && !exited:
		return fmt.Errorf("%w: %w; where a proxy refuses SPDY, the container needs sh", ErrConnection, err)
	case err == nil && !confirmed.arrived():
		return fmt.Errorf("%w before the command had ended: check the pod and its node", ErrConnection)
	}
	return err
}

func (e *Executor) address(in lifeboatv1.PodContainer, command []string, options remotecommand.StreamOptions) *url.URL {
	return e.pods.Post().Namespace(in.Namespace).Resource("pods").Name(in.Pod).SubResource("exec").VersionedParams(&corev1.PodExecOptions{
		Container: in.Container, Command: command, Stdin: options.Stdin != nil, Stdout: true, Stderr: true,
	}, scheme.ParameterCodec).URL()
}

// Killed reports whether Run failed because a signal ended the command.
func Killed(err error) bool {
	exit, exited := errors.AsType[exec.CodeExitError](err)
	return exited && (exit.Code > 128 || exit.Code < 0)
}

// output aborts the command when its writer fails.
type output struct {
	to    io.Writer
	abort context.CancelCauseFunc
}

func (o output) Write(p []byte) (int, error) {
	n, err := o.to.Write(p)
	if err != nil {
		o.abort(err)
	}
	return n, err
}

// input aborts the command when its reader fails. It returns the error only once the
// connection is closed, since client-go would pass it on as EOF.
type input struct {
	from     io.Reader
	abort    context.CancelCauseFunc
	returned <-chan struct{}
}

func (i input) Read(p []byte) (int, error) {
	n, err := i.from.Read(p)
	if err != nil && err != io.EOF {
		i.abort(err)
		<-i.returned
	}
	return n, err
}

// statusDetector records whether a command's exit status arrived. client-go treats a connection that ends without one as a success.
type statusDetector struct {
	spdy.Upgrader
	connected, status atomic.Bool
}

func (w *statusDetector) NewConnection(response *http.Response) (httpstream.Connection, error) {
	connection, err := w.Upgrader.NewConnection(response)
	if err != nil {
		return nil, err
	}
	w.connected.Store(true)
	return detectingConnection{connection, w}, nil
}

type detectingConnection struct {
	httpstream.Connection
	statusDetector *statusDetector
}

func (c detectingConnection) CreateStream(headers http.Header) (httpstream.Stream, error) {
	stream, err := c.Connection.CreateStream(headers)
	if err == nil && headers.Get(corev1.StreamType) == corev1.StreamTypeError {
		return statusStream{stream, c.statusDetector}, nil
	}
	return stream, err
}

type statusStream struct {
	httpstream.Stream
	statusDetector *statusDetector
}

func (s statusStream) Read(p []byte) (int, error) {
	n, err := s.Stream.Read(p)
	if n > 0 {
		s.statusDetector.status.Store(true)
	}
	return n, err
}
