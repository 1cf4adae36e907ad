package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/host"
)

const (
	startErrorExitCode = 128
	maxMessageBytes    = 4096
	logFile            = "log"
	previousLogFile    = "previous-log"
	messageFile        = "termination-log"
)

// groupsDir has a file for each process group that the node started and has not seen end.
func groupsDir(siteDir string) string { return filepath.Join(siteDir, "pod-processes") }

// KillPods kills every process of a site's pods.
func KillPods(siteDir string) error {
	names, err := host.Names(groupsDir(siteDir))
	for _, name := range names {
		err = errors.Join(err, killGroup(filepath.Join(groupsDir(siteDir), name)))
	}
	return err
}

func killGroup(record string) error {
	leader, err := host.Load[host.Process](record)
	if err != nil {
		return err
	}
	if leader.PID > 1 && !leader.Replaced() {
		if err := syscall.Kill(-leader.PID, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
			return fmt.Errorf("kill process group %d: %w", leader.PID, err)
		}
	}
	return os.RemoveAll(record)
}

// launch starts cmd as a process group, and returns the function that kills what is left of it.
func (k *kubelet) launch(cmd *exec.Cmd, box *sandbox) (reap func(), _ error) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Pdeathsig = true, syscall.SIGKILL
	start := (*exec.Cmd).Start
	if box.isolated {
		start = startIsolated
	}
	if err := start(cmd); err != nil {
		return nil, err
	}
	record := filepath.Join(groupsDir(k.SiteDir), rand.Text())
	if err := host.Save(record, host.Identify(cmd.Process.Pid)); err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	return func() { _ = killGroup(record) }, nil // a record that stays is tried again by KillPods
}

func (w *worker) containerFile(container, name string) string {
	return filepath.Join(w.dir, "containers", container, name)
}

// runContainer runs a container once. Its error means that the container could not be set up.
func (w *worker) runContainer(ctx context.Context, spec corev1.Container) (*corev1.ContainerStateTerminated, error) {
	if len(spec.Command) == 0 {
		return nil, errors.New("the lab ignores images, so the container needs a command")
	}
	box, err := w.sandbox(ctx, spec)
	if err != nil {
		return nil, err
	}
	log, err := w.openLog(spec.Name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()

	cmd, err := w.containerCommand(ctx, spec, box)
	if err != nil {
		return nil, err
	}
	defer closeAll(cmd.ExtraFiles)
	cmd.Stdout, cmd.Stderr = log, log
	end := &corev1.ContainerStateTerminated{StartedAt: metav1.Now()}
	reap, err := w.node.launch(cmd, box)
	w.update(spec.Name, func(s *corev1.ContainerStatus) {
		setRunning(s, end.StartedAt)
		s.Ready = readinessCommand(spec) == nil
	})
	if err != nil {
		end.ExitCode, end.Reason, end.Message, end.FinishedAt = startErrorExitCode, "StartError", err.Error(), end.StartedAt
		return end, nil
	}
	stopProbing := w.probeReadiness(ctx, spec, box)
	w.supervise(ctx, cmd)
	stopProbing()
	reap()

	end.ExitCode, end.Reason, end.FinishedAt = exitCode(cmd.ProcessState), "Completed", metav1.Now()
	end.Message = tail(w.containerFile(spec.Name, messageFile))
	if end.ExitCode != 0 {
		end.Reason = "Error"
		if end.Message == "" && spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
			end.Message = tail(log.Name())
		}
	}
	return end, nil
}

// supervise waits for cmd, asking it to end when ctx does and killing it after the grace period.
func (w *worker) supervise(ctx context.Context, cmd *exec.Cmd) {
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()
	defer context.AfterFunc(w.killed, func() { _ = cmd.Process.Kill() })()
	_ = cmd.Wait() // the outcome is in ProcessState
}

func (w *worker) openLog(container string) (*os.File, error) {
	if err := host.WriteFile(w.containerFile(container, messageFile), nil, 0o644); err != nil {
		return nil, err
	}
	path := w.containerFile(container, logFile)
	if err := os.Rename(path, w.containerFile(container, previousLogFile)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}

func exitCode(state *os.ProcessState) int32 {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int32(status.Signal())
	}
	return int32(state.ExitCode())
}

func tail(path string) string {
	data, _ := os.ReadFile(path) // a container may remove its own message
	return strings.ToValidUTF8(string(data[max(0, len(data)-maxMessageBytes):]), "")
}
