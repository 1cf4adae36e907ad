package restarts

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

const (
	hub  = lab.Hub
	east = lab.East
	west = lab.West

	// longInterval names a policy under which no sync falls due during a test.
	longInterval = "leisurely"
	// mostKills ends a pass in which each start finds something new to write.
	mostKills = 400
)

var agents = []string{east, west}

func everything() bool { return os.Getenv("LIFEBOAT_TEST_ALL") == "1" }

func TestRestarts(t *testing.T) {
	ctrl.SetLogger(logr.Discard())
	w := newWorld(t)
	w.run("mirrored", func(w *world) { w.moves(w.New("mirrored")) })
	if !everything() {
		return
	}
	w.run("backups", func(w *world) {
		w.run("hub", (*world).backUpWithoutTheHub)
		w.run("agents", (*world).backUpOnceForEachWrite)
	})
	w.run("mover", func(w *world) { w.moves(w.byMover("plain")) })
	w.run("objects", func(w *world) {
		a := w.byMover("objects")
		a.Objects = &dr.KubeObjectProtection{}
		w.moves(a)
	})
}

// world is a lab whose hub manager and agents write through a restarter.
type world struct {
	*WithT
	*app.Fleet
	t         *testing.T
	restarter *restarter
}

func newWorld(t *testing.T) *world {
	w := &world{WithT: NewWithT(t), t: t, restarter: &restarter{victims: map[string]*victim{}}}
	l, err := lab.Up(t.Context(), t.ArtifactDir(), lab.Options{})
	w.must(err)
	t.Cleanup(func() { w.must(l.Down()) })
	w.Fleet, err = app.Connect(l)
	w.must(err)

	for _, name := range []string{hub, east, west} {
		v, kubeconfig := &victim{Process: l.Process(name, lab.Lifeboat)}, filepath.Join(l.Dir(name), "tapped.kubeconfig")
		w.must(os.WriteFile(kubeconfig, w.tapCluster(name, name, v.Program), 0o600))
		v.Args = append(v.Args, "--kubeconfig="+kubeconfig)
		w.restarter.victims[name] = v
	}
	for _, site := range agents {
		w.patch(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: lab.Namespace, Name: site + "-link"}},
			`{"stringData":{"kubeconfig":%q}}`, w.tapCluster(hub, site, "lifeboat-link"))
		w.patch(&lifeboatv1.BackupBucket{ObjectMeta: metav1.ObjectMeta{Name: site}}, `{"spec":{"endpoint":%q}}`, w.tapStore(site))
	}
	w.must(w.Hub.Create(t.Context(), &dr.DRPolicy{ObjectMeta: metav1.ObjectMeta{Name: longInterval}, Spec: dr.DRPolicySpec{
		DRClusters: agents, Replication: dr.Replication{SchedulingInterval: "1h"},
	}}))
	for _, v := range w.restarter.victims {
		w.must(v.restart())
	}
	for _, site := range agents {
		var orders lifeboatv1.ClusterAgentList
		w.until("the proxies as stores", site, &orders, func() bool {
			return len(orders.Items) == 1 && !slices.ContainsFunc(orders.Items[0].Spec.Stores, func(store lifeboatv1.StoreOrder) bool {
				return store.Endpoint == l.Store(store.Name).Endpoint()
			})
		})
	}
	return w
}

func (w *world) run(name string, test func(*world)) bool {
	return w.t.Run(name, func(t *testing.T) { test(&world{NewWithT(t), w.Fleet, t, w.restarter}) })
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) patch(object client.Object, format string, args ...any) {
	w.t.Helper()
	w.must(w.Hub.Patch(w.t.Context(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

func (w *world) until(what, cluster string, list client.ObjectList, holds func() bool, options ...client.ListOption) {
	w.t.Helper()
	if err := app.Until(w.t.Context(), w.Client(cluster), list, holds, options...); err != nil {
		w.t.Fatalf("waiting for %s on %s: %v\n%+v", what, cluster, err, list)
	}
}

// runWithRestarts asks for an action and awaits its end under a pass. It goes on waiting for as long as kills show progress.
func (w *world) runWithRestarts(p *pass, ask, await func(context.Context) error) {
	w.t.Helper()
	ctx, first := w.t.Context(), w.restarter.lives(p.clusters)
	w.restarter.pass.Store(p)
	err := ask(ctx)
	for waiting, last := err == nil, first; waiting; {
		err = await(ctx)
		lives := w.restarter.lives(p.clusters)
		waiting, last = err != nil && lives > last && lives < first+mostKills, lives
	}
	w.restarter.rest()
	w.t.Logf("%d kills:\n%s", len(p.kills), &p.log)
	w.must(err)
	w.must(p.failure)
	if len(p.alarms) > 0 {
		w.t.Errorf("a restart alone made an agent report a fault: %q", p.alarms)
	}
}
