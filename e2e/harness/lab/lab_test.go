package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/ports"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// command runs bin/lab on one directory.
type command string

func (dir command) run(args ...string) (string, error) {
	root, err := checkout.Find()
	if err = errors.Join(err, root.Require("lab")); err != nil {
		return "", err
	}
	out, err := exec.Command(root.Bin("lab"), append(args, "--dir", string(dir))...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("lab %v: %w: %s", args, err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

func (dir command) ok(t *testing.T, args ...string) string {
	t.Helper()
	out, err := dir.run(args...)
	check(t, err)
	return out
}

func (dir command) refuses(t *testing.T, message string, args ...string) {
	t.Helper()
	if _, err := dir.run(args...); err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("lab %v: got %v, want a refusal with %q", args, err, message)
	}
}

func running(l *Lab) (ids []process.ID) {
	for _, p := range l.processes() {
		if id, _ := p.ID(); id.Alive() {
			ids = append(ids, id)
		}
	}
	return ids
}

func allGone(ids []process.ID) error {
	for _, id := range ids {
		if id.Alive() {
			return fmt.Errorf("pid %d still runs", id.PID)
		}
	}
	return nil
}

func TestCommands(t *testing.T) {
	dir := command(filepath.Join(t.TempDir(), "a lab"))
	dir.ok(t, "up")
	l, err := Open(string(dir))
	check(t, err)
	t.Cleanup(func() { check(t, l.Down()) })

	t.Run("misuse is refused", func(t *testing.T) {
		dir.refuses(t, "already up", "up")
		dir.refuses(t, "use hub, east or west", "kill", "north")
		dir.refuses(t, "use east or west", "cut", Hub)
		dir.refuses(t, "usage: lab start", "start")
		dir.refuses(t, "NAMESPACE/PVC", "volume", East, "data")
		dir.refuses(t, "absent", "volume", East, "default/absent")
	})
	t.Run("a cut link hangs both ways", func(t *testing.T) { testCut(t, dir, l) })
	t.Run("a killed site returns with its disks", func(t *testing.T) { testKill(t, dir, l) })
	t.Run("an agent that exits is restarted", func(t *testing.T) {
		agent := l.Process(West, Lifeboat)
		id, _ := agent.ID()
		check(t, id.Kill())
		check(t, process.Await(t.Context(), "the agent", listening(l.state.Sites[West].HealthPort)))
	})

	ids := running(l)
	dir.ok(t, "down")
	check(t, allGone(ids))
	dir.ok(t, "down")
	dir.refuses(t, "the lab is down", "start", East)
}

func testCut(t *testing.T, dir command, l *Lab) {
	east := l.state.Sites[East]
	for name, port := range map[string]ports.Port{East: east.ToSitePort, Hub: east.ToHubPort} {
		config := l.Config(name)
		config.Host = "https://" + port.Addr()
		client := kubernetes.NewForConfigOrDie(config)
		ask := func(limit time.Duration) error {
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			return client.RESTClient().Get().AbsPath("/version").Do(ctx).Error()
		}
		check(t, ask(time.Minute))
		dir.ok(t, "cut", East)
		if err := ask(time.Second); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("asking %s over a cut link: got %v, want a hang", name, err)
		}
		check(t, listening(port)(t.Context()))
		dir.ok(t, "heal", East)
		check(t, ask(time.Minute))
	}
}

const boundClaim = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: default}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
`

func testKill(t *testing.T, dir command, l *Lab) {
	check(t, l.Cluster(East).ApplyYAML(t.Context(), []byte(boundClaim)))
	claims := kubernetes.NewForConfigOrDie(l.Config(East)).CoreV1().PersistentVolumeClaims("default")
	check(t, process.Await(t.Context(), "the claim", func(ctx context.Context) error {
		pvc, err := claims.Get(ctx, "data", metav1.GetOptions{})
		if err == nil && pvc.Status.Phase != corev1.ClaimBound {
			return errors.New("not bound")
		}
		return err
	}))
	check(t, os.WriteFile(filepath.Join(dir.ok(t, "volume", East, "default/data"), "kept"), nil, 0o600))

	dir.ok(t, "kill", East)
	east := l.state.Sites[East]
	for _, port := range []ports.Port{east.Cluster.APIPort, east.Cluster.EtcdPort, east.Store.Port, east.HealthPort, east.KubeletPort} {
		if listening(port)(t.Context()) == nil {
			t.Errorf("port %s of a killed site still answers", port)
		}
	}
	dir.ok(t, "start", East)
	_, err := os.Stat(filepath.Join(dir.ok(t, "volume", East, "default/data"), "kept"))
	check(t, err)
}

// laidOut is a lab in which only the supervisor and one store run.
func laidOut(t *testing.T) *Lab {
	t.Helper()
	root, err := checkout.Find()
	check(t, err)
	dir, err := canonical(t.TempDir())
	check(t, err)
	l := &Lab{state: state{Root: root, Dir: dir, Sites: map[string]*site{}}}
	check(t, l.create(Options{}))
	t.Cleanup(func() { check(t, l.down()) })
	check(t, l.Store(East).Start(t.Context()))
	return l
}

func TestAStaleDirectoryAsksForDown(t *testing.T) {
	l := laidOut(t)
	for _, id := range running(l) {
		check(t, id.Kill())
	}
	dir := command(l.state.Dir)
	dir.refuses(t, "without being taken down", "up")
	dir.refuses(t, "without being taken down", "start", East)
	dir.ok(t, "down")
	check(t, claim(l.state.Dir))
}

func TestUpLeavesOtherPeoplesFilesAlone(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, Hub), 0o700))
	command(dir).refuses(t, "no lab made it", "up")
	command(dir).refuses(t, "there is no lab", "down")
	if !exists(dir, Hub) {
		t.Error("the directory is gone")
	}
}

func TestAnInterruptedUpLeavesNothingRunning(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	var ids []process.ID
	go func() {
		defer cancel()
		_ = process.Await(ctx, "an API server", func(context.Context) error { // The test fails below if none starts.
			l, err := Open(dir)
			if err != nil || !l.Process(East, APIServer).Running() {
				return errors.New("none yet")
			}
			ids = running(l)
			return nil
		})
	}()
	if _, err := Up(ctx, dir, Options{}); !errors.Is(err, context.Canceled) || len(ids) == 0 {
		t.Fatalf("got %v with %d processes, want an interruption", err, len(ids))
	}
	check(t, allGone(ids))
	if _, err := Open(dir); !errors.Is(err, ErrDown) {
		t.Errorf("got %v, want a lab that is down", err)
	}
}
