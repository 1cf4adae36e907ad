package node

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	utilexec "k8s.io/utils/exec"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	followEvery = 100 * time.Millisecond
	streamIdle  = 4 * time.Hour
)

func (k *kubelet) listen() (net.Listener, error) {
	pair, err := tls.LoadX509KeyPair(k.CertFile, k.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("load the node's certificate: %w", err)
	}
	clients, err := cert.NewPool(k.ClientCAFile)
	if err != nil {
		return nil, fmt.Errorf("load the node's client CA: %w", err)
	}
	return tls.Listen("tcp", k.Addr, &tls.Config{
		Certificates: []tls.Certificate{pair}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS12,
	})
}

// serve answers the API server's requests for logs and exec until ctx ends.
func (k *kubelet) serve(ctx context.Context, listener net.Listener) error {
	mux := http.NewServeMux()
	mux.Handle("/containerLogs/{namespace}/{pod}/{container}", k.handle(target.serveLog))
	mux.Handle("/exec/{namespace}/{pod}/{container}", k.handle(target.serveExec))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: remotecommand.DefaultStreamCreationTimeout}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// target is the container that a request names.
type target struct {
	*worker
	spec corev1.Container
}

func (k *kubelet) handle(serve func(target, http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(out http.ResponseWriter, r *http.Request) {
		if w := k.worker(client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("pod")}); w != nil {
			for _, spec := range slices.Concat(w.pod.Spec.InitContainers, w.pod.Spec.Containers) {
				if spec.Name != r.PathValue("container") {
					continue
				}
				if err := serve(target{w, spec}, out, r); err != nil {
					http.Error(out, err.Error(), http.StatusBadRequest)
				}
				return
			}
		}
		http.Error(out, "the node has no such container", http.StatusNotFound)
	}
}

func (t target) running() bool { return t.container(t.spec.Name).State.Running != nil }

func (t target) serveLog(out http.ResponseWriter, r *http.Request) error {
	name := logFile
	if r.FormValue("previous") == "true" {
		name = previousLogFile
	}
	log, err := os.Open(t.containerFile(t.spec.Name, name))
	if err != nil {
		return fmt.Errorf("container %s has no such log yet", t.spec.Name)
	}
	defer func() { _ = log.Close() }()
	if lines, err := strconv.Atoi(r.FormValue("tailLines")); err == nil {
		text, err := io.ReadAll(log)
		if err != nil {
			return err
		}
		all := slices.Collect(bytes.Lines(text))
		if _, err := out.Write(bytes.Join(all[len(all)-min(max(lines, 0), len(all)):], nil)); err != nil {
			return err
		}
	}
	for {
		more := r.FormValue("follow") == "true" && t.running() && r.Context().Err() == nil
		if _, err := io.Copy(out, log); err != nil || !more {
			return err
		}
		if err := http.NewResponseController(out).Flush(); err != nil {
			return err
		}
		t.pause(r.Context(), followEvery, nil)
	}
}

func (t target) serveExec(out http.ResponseWriter, r *http.Request) error {
	options, err := remotecommand.NewOptions(r)
	if err != nil {
		return err
	}
	argv := r.URL.Query()[corev1.ExecCommandParam]
	if len(argv) == 0 || !t.running() {
		return errors.New("exec needs a command and a running container")
	}
	remotecommand.ServeExec(out, r, t, t.pod.Name, string(t.pod.UID), t.spec.Name, argv, options,
		streamIdle, remotecommand.DefaultStreamCreationTimeout, remotecommand.SupportedStreamingProtocols)
	return nil
}

// ExecInContainer runs a command beside the container's own, on pipes even when a terminal is asked for.
func (t target) ExecInContainer(ctx context.Context, _, _, _ string, argv []string, in io.Reader, out, errOut io.WriteCloser,
	_ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	box, err := t.sandbox(ctx, t.spec)
	if err != nil {
		return err
	}
	for i := range argv {
		argv[i] = box.mounts.rewrite(argv[i])
	}
	cmd := box.command(argv)
	cmd.Stdout, cmd.Stderr = out, errOut
	// Wait would not return while a client keeps its input open, if cmd.Stdin were that stream.
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	reap, err := t.node.launch(cmd, box)
	if err != nil {
		return err
	}
	// What the command leaves in the background lives as long as the pod.
	go func() { <-t.exited; reap() }()
	go func() {
		if in != nil {
			_, _ = io.Copy(stdin, in) // a command need not read all its input
		}
		_ = stdin.Close()
	}()
	if err = cmd.Wait(); err != nil && !cmd.ProcessState.Success() {
		return utilexec.CodeExitError{Err: err, Code: int(exitCode(cmd.ProcessState))}
	}
	return err
}
