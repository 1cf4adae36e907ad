package agenttask_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
)

func database(dump, load string) lifeboatv1.Contents {
	return lifeboatv1.Contents{Database: &lifeboatv1.Database{
		Members:     metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
		Secondary:   &metav1.LabelSelector{MatchLabels: map[string]string{"role": "replica"}},
		DumpCommand: sh(dump), LoadCommand: sh(load),
	}}
}

// load orders a restore that may overwrite the database.
func (a app) load(id string, into app) lifeboatv1.AgentTaskSpec {
	order := a.restore(id, into)
	order.Restore.ExistingResourcePolicy = lifeboatv1.ExistingUpdate
	return order
}

func dumpsComeBack(t *testing.T, s *site) {
	a, twin := s.app(t, "orders"), s.app(t, "orders-copy")
	waiting := a.start(a.backup("whole", database(`seq 400000 | tee "$DIR/dump"`, `cat >"$DIR/$POD"`)))
	a.Eventually(a.status).WithArguments(waiting).Should(HaveField("Progress.Step", ContainSubstring("waiting for a ready member")))
	a.pod("db-0", "app: db")
	a.Expect(a.ends(waiting, completed, "").Member.Pod).To(Equal("db-0"))

	twin.pod("db-0", "app: db, role: replica")
	twin.pod("db-1", "app: db")
	a.ends(a.start(a.restore("whole", twin)), failed, "existingResourcePolicy: Update")
	a.Expect(filepath.Join(twin.dir, "db-1")).NotTo(BeAnExistingFile())
	a.ends(a.start(a.load("whole", twin)), completed, "")
	a.Expect(twin.read("db-1") == a.read("dump") && a.read("dump") != "").To(BeTrue(), "the primary got the dump")

	a.ends(a.start(a.backup("broken", database("seq 1000; seq 9000 >&2; echo no disk >&2; exit 1", "cat"))), failed, "9000 | no disk")
	a.ends(a.start(a.load("broken", twin)), failed, "has no record")
	a.ends(a.start(a.backup("empty", database("true", "cat"))), failed, "wrote nothing")
	a.ends(a.start(a.backup("unread", database("seq 10", "read first"))), completed, "")
	a.ends(a.start(a.load("unread", twin)), failed, "without reading the whole dump")

	packs, err := filepath.Glob(filepath.Join(s.server.BucketDir("east"), "lifeboat/v1/orders/repos/*/p*"))
	a.Expect(packs, err).NotTo(BeEmpty())
	for _, pack := range packs {
		a.Expect(os.Truncate(pack, 100_000)).To(Succeed())
	}
	a.Expect(os.Remove(filepath.Join(twin.dir, "db-1"))).To(Succeed())
	a.ends(a.start(a.load("whole", twin)), failed, "none of it was loaded")
	a.Expect(filepath.Join(twin.dir, "db-1")).NotTo(BeAnExistingFile())
}

func membersAreReplaced(t *testing.T, s *site) {
	a := s.app(t, "members")
	a.pod("db-0", "app: db")
	a.pod("db-1", "app: db, role: replica")
	started := a.start(a.backup("one", database(`printf %s "$POD" | tee "$DIR/dumping"; [ "$POD" = db-0 ] || `+untilOpen, `cat >"$DIR/loaded"`)))
	a.Eventually(a.read).WithArguments("dumping").Should(Equal("db-1"))
	a.Expect(a.admin.Delete(a.ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: "db-1"}})).To(Succeed())
	a.Expect(a.ends(started, completed, "").Member.Pod).To(Equal("db-0"))
	a.ends(a.start(a.load("one", a)), completed, "")
	a.Expect(a.read("loaded")).To(Equal("db-0"))
}

func aMisspeltRoleDumpsNoOtherMember(t *testing.T, s *site) {
	a := s.app(t, "roles")
	a.pod("db-0", "app: db")
	a.pod("db-1", "app: db, role: standby")
	a.ends(a.start(a.backup("one", database(`echo rows | tee "$DIR/dumped"`, "cat"))), failed, `database.secondary "role=replica" picks no pod`)
	a.Expect(a.read("dumped")).To(BeEmpty())
}

// The API server is behind a proxy that refuses SPDY.
func aWebSocketCarriesCommandsWhole(t *testing.T, s *site) {
	a := s.app(t, "websocket")
	a.pod("db", "")
	config := s.cluster.Config()
	cluster.Tap(config, func(r *http.Request) int {
		if r.Method == http.MethodPost {
			return http.StatusBadRequest
		}
		return 0
	})
	executor, err := podexec.New(config)
	a.Expect(err).NotTo(HaveOccurred())
	in := lifeboatv1.PodContainer{Namespace: a.namespace, Pod: "db", Container: "main"}
	var output strings.Builder
	a.Expect(executor.Run(a.ctx, in, []string{"cat"}, strings.NewReader("rows"), &output)).To(Succeed())
	a.Expect(output.String()).To(Equal("rows"))
	a.Expect(executor.Run(a.ctx, in, sh("exit 3"), nil, nil)).To(MatchError(ContainSubstring("exit code 3")))
}

// cutter closes a connection at the first output that comes through it.
type cutter struct{ connections chan net.Conn }

func (c cutter) Write(p []byte) (int, error) {
	select {
	case connection := <-c.connections:
		return len(p), connection.Close()
	default:
		return len(p), nil
	}
}

func aCutConnectionIsNoSuccess(t *testing.T, s *site) {
	a := s.app(t, "cut")
	a.pod("db", "")
	config, cut := s.cluster.Config(), cutter{make(chan net.Conn, 1)}
	relay, err := new(net.ListenConfig).Listen(a.ctx, "tcp", "127.0.0.1:0")
	a.Expect(err).NotTo(HaveOccurred())
	context.AfterFunc(a.ctx, func() { _ = relay.Close() })
	server := strings.TrimPrefix(config.Host, "https://")
	go func() {
		near, err := relay.Accept()
		if err != nil {
			return
		}
		defer func() { _ = near.Close() }()
		if far, err := new(net.Dialer).DialContext(a.ctx, "tcp", server); err == nil {
			cut.connections <- far
			go func() { _, _ = io.Copy(far, near) }()
			_, _ = io.Copy(near, far)
		}
	}()
	config.Host = "https://" + relay.Addr().String()
	executor, err := podexec.New(config)
	a.Expect(err).NotTo(HaveOccurred())
	in := lifeboatv1.PodContainer{Namespace: a.namespace, Pod: "db", Container: "main"}
	a.Expect(executor.Run(a.ctx, in, sh("echo half; "+untilOpen), nil, cut)).To(And(MatchError(podexec.ErrConnection), MatchError(ContainSubstring("before the command had ended"))))
}
