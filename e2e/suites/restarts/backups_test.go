package restarts

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

func (w *world) backUpWithoutTheHub() {
	backup, restore := newPass(hub), newPass(hub)
	w.roundTrip("hub-killed", backup, restore)
	w.Expect(backup.kills).To(ContainElements("hub backups", "hub backups/status", "hub manifestworks", "east agenttasks", "east agenttasks"))
	w.Expect(restore.kills).To(ContainElements("hub restores/status", "hub manifestworks", "west agenttasks", "west agenttasks"))
}

// A task fails once three of its attempts were cut short, so each write gets a run of its own.
func (w *world) backUpOnceForEachWrite() {
	backup, restore := newPass(agents...), newPass(agents...)
	var kills []string
	for run := 0; run == 0 || len(backup.kills)+len(restore.kills) > 0; run++ {
		w.Expect(run).To(BeNumerically("<", mostKills))
		backup, restore = backup.again(), restore.again()
		w.roundTrip(fmt.Sprint("agent-killed-", run), backup, restore)
		kills = slices.Concat(kills, backup.kills, restore.kills)
	}
	w.Expect(kills).To(ContainElements(
		"east agenttasks", "east agenttasks/status", "east volumesnapshots", "east persistentvolumeclaims", "east pods", "east secrets",
		"west store backups", "west store backups", "west store repos",
		"west agenttasks", "west agenttasks/status", "west persistentvolumeclaims", "west persistentvolumes", "west pods", "west deployments",
	))
}

// roundTrip backs a new application up on east, and restores it on west.
func (w *world) roundTrip(name string, backingUp, restoring *pass) {
	ctx, a := w.t.Context(), w.byMover(name)
	w.must(errors.Join(a.Create(ctx), a.Install(ctx, east, a.Manifests())))
	earlier, noise := w.writes(a, east), make([]byte, 1<<20)
	_, _ = rand.Read(noise)
	w.must(os.WriteFile(w.noiseFile(a, east), noise, 0o600))

	backup := &lifeboatv1.Backup{ObjectMeta: a.Meta(), Spec: lifeboatv1.BackupSpec{Cluster: east, Bucket: west}}
	w.completes(backingUp, backup, &lifeboatv1.BackupList{}, east)
	restore := &lifeboatv1.Restore{ObjectMeta: a.Meta(), Spec: lifeboatv1.RestoreSpec{BackupName: backup.Name, Cluster: west}}
	w.completes(restoring, restore, &lifeboatv1.RestoreList{}, west)

	records := w.writes(a, west)
	w.Expect(records.Extends(earlier)).To(BeTrue(), "west has %v, which does not start with %v", records, earlier)
	restored, err := os.ReadFile(w.noiseFile(a, west))
	w.must(err)
	w.Expect(slices.Equal(restored, noise)).To(BeTrue(), "the restored file differs")
	for _, site := range agents {
		w.awaitNoMovers(site, a.Namespace)
		w.awaitOneVolume(site, a.Namespace)
		w.must(w.Client(site).Delete(ctx, &appsv1.Deployment{ObjectMeta: a.Meta()}))
	}
}

func (w *world) noiseFile(a *app.App, site string) string {
	dir, err := a.Volume(w.t.Context(), site)
	w.must(err)
	return filepath.Join(dir, "noise")
}

// completes runs a Backup or a Restore until its task has left the site, and checks every phase that it has had.
func (w *world) completes(p *pass, object client.Object, kind client.ObjectList, site string) {
	changes, err := w.Hub.Watch(w.t.Context(), kind, app.Named(object.GetNamespace(), object.GetName()))
	w.must(err)
	defer changes.Stop()
	var runs []lifeboatv1.Run
	ended := func(run lifeboatv1.Run) bool { return run.Phase.Final() }
	w.runWithRestarts(p, func(ctx context.Context) error { return w.Hub.Create(ctx, object) }, func(ctx context.Context) error {
		if err := gather(ctx, changes, &runs, func() bool { return slices.ContainsFunc(runs, ended) }); err != nil {
			return err
		}
		var tasks lifeboatv1.AgentTaskList
		return app.Until(ctx, w.Client(site), &tasks, func() bool { return len(tasks.Items) == 0 })
	})

	// This change comes after any that a restart made.
	w.patch(object, `{"metadata":{"labels":{"seen":"true"}}}`)
	w.must(gather(w.t.Context(), changes, &runs, nil))
	final := runs[slices.IndexFunc(runs, ended):]
	w.Expect(final[0].Phase).To(Equal(lifeboatv1.PhaseCompleted), "%+v", final[0])
	w.Expect(final).To(HaveEach(final[0]))
}

// gather adds the status of each change until there are enough, or up to the one that is labelled as seen.
func gather(ctx context.Context, changes watch.Interface, runs *[]lifeboatv1.Run, enough func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, app.Timeout)
	defer cancel()
	for seen := false; !seen && (enough == nil || !enough()); {
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w after %+v", ctx.Err(), *runs)
		case change := <-changes.ResultChan():
			switch object := change.Object.(type) {
			case *lifeboatv1.Backup:
				*runs, seen = append(*runs, object.Status.Run), object.Labels["seen"] != ""
			case *lifeboatv1.Restore:
				*runs, seen = append(*runs, object.Status.Run), object.Labels["seen"] != ""
			default:
				return fmt.Errorf("the watch ended with %v", change.Object)
			}
		}
	}
	return nil
}

// awaitOneVolume waits until no attempt has left a volume behind, or changed what becomes of the application's.
func (w *world) awaitOneVolume(site, namespace string) {
	w.t.Helper()
	var pvs corev1.PersistentVolumeList
	w.until("one volume of "+namespace, site, &pvs, func() bool {
		pvs.Items = slices.DeleteFunc(pvs.Items, func(pv corev1.PersistentVolume) bool {
			return pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.Namespace != namespace
		})
		return len(pvs.Items) == 1 && pvs.Items[0].Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
	})
}
