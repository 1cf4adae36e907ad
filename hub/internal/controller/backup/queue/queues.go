package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
)

// member is a backup with its entry. The backup is the cache's, and must not be changed.
type member struct {
	entry
	backup *lifeboatv1.Backup
	// hold says why it is held.
	hold string
}

// Arrival tells apart backups that were created in one second. It is the first resource version that the hub saw.
func Arrival(backup *lifeboatv1.Backup) int64 {
	if backup.Status.Arrival != 0 {
		return backup.Status.Arrival
	}
	// A server whose versions are not numbers leaves the order to the names.
	version, _ := strconv.ParseInt(backup.ResourceVersion, 10, 64)
	return version
}

// byCreation orders backups, oldest first.
func byCreation(a, b *lifeboatv1.Backup) int {
	if order := a.CreationTimestamp.Compare(b.CreationTimestamp.Time); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(Arrival(a), Arrival(b)), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func waits(backup *lifeboatv1.Backup) bool {
	phase := backup.Status.Phase
	return !phase.Final() && !phase.Admitted() && backup.Spec.Imported == nil && backup.Spec.CopyOf == nil && backup.DeletionTimestamp == nil && !backup.Spec.Cancel
}

// uncheckedTimeout limits how long an unchecked backup blocks its queue. One that can never be written to would otherwise stop
// all others.
const uncheckedTimeout = time.Minute

// uncheckedTimes says since when each waiting backup has been unchecked.
func uncheckedTimes(backups []lifeboatv1.Backup, before map[types.UID]time.Time, now time.Time) map[types.UID]time.Time {
	since := map[types.UID]time.Time{}
	for i := range backups {
		backup := &backups[i]
		if waits(backup) && (backup.Status.Phase != lifeboatv1.PhaseQueued || !controllerutil.ContainsFinalizer(backup, lifeboatv1.BackupFinalizer)) {
			since[backup.UID] = cmp.Or(before[backup.UID], now)
		}
	}
	return since
}

// location is the cluster that an application runs on. Hold says why it can't be backed up there now.
type location struct{ Cluster, Hold string }

func locationOf(application *ramendrv1.DRPlacementControl) location {
	switch ledger := application.Status.Protection; {
	case ledger == nil || ledger.Live == nil:
		return location{Hold: "Waiting for the application of spec.drpcRef to be deployed"}
	case ledger.Pending != nil && ledger.Pending.Cause == ramendrv1.CauseKeep:
		return location{ledger.Live.Cluster, "Waiting for cluster " + ledger.Live.Cluster + " to confirm that it runs the application of spec.drpcRef"}
	case ledger.Pending != nil || ledger.Starting || !ledger.Placed:
		return location{ledger.Live.Cluster, "Waiting for the application of spec.drpcRef to finish moving"}
	default:
		return location{Cluster: ledger.Live.Cluster}
	}
}

// queues groups the waiting and running backups by cluster. Those with no cluster yet are under "". Copies read no cluster, and are in no queue.
func (r *reconciler) queues(ctx context.Context, backups []lifeboatv1.Backup) (map[string][]member, error) {
	queues := map[string][]member{}
	for i := range backups {
		backup := &backups[i]
		if admitted, found := r.admitted[backup.UID]; found {
			queues[admitted.status.Cluster] = append(queues[admitted.status.Cluster], member{backup: backup, entry: entry{state: running, namespaces: admitted.status.Namespaces}})
		} else if status := &backup.Status; status.Phase.Admitted() && backup.Spec.CopyOf == nil {
			queues[status.Cluster] = append(queues[status.Cluster], member{backup: backup, entry: entry{state: running, namespaces: status.Namespaces}})
		} else if waits(backup) {
			where := location{Cluster: backup.Spec.Cluster}
			if ref := backup.Spec.DRPCRef; ref != nil {
				var application ramendrv1.DRPlacementControl
				if err := client.IgnoreNotFound(r.hub.Get(ctx, client.ObjectKey{Namespace: backup.Namespace, Name: ref.Name}, &application)); err != nil {
					return nil, err
				}
				where = locationOf(&application)
			}
			queues[where.Cluster] = append(queues[where.Cluster], member{backup: backup, hold: where.Hold})
		}
	}
	for cluster, queue := range queues {
		slices.SortFunc(queue, func(a, b member) int { return byCreation(a.backup, b.backup) })
		if err := r.examine(ctx, cluster, queue); err != nil {
			return nil, err
		}
	}
	return queues, nil
}

// examine gives each member that waits its state and its namespaces.
func (r *reconciler) examine(ctx context.Context, cluster string, queue []member) error {
	site, siteErr := agenttask.SiteOf(ctx, r.hub, cluster)
	inventory, err := clusteragent.Inventory(ctx, r.hub, cluster)
	for i := range queue {
		m := &queue[i]
		if m.state == running {
			continue
		}
		namespaces, resolved := resolve(m.backup.Spec.Filter, validation.Tenant(r.admins, m.backup.Namespace), inventory)
		m.namespaces, m.unresolved = namespaces, !resolved
		// Its namespace may have ceased to be an admin namespace since it was validated.
		narrowed := validation.Narrowed(r.admins, m.backup.Namespace, "spec.includedNamespaces", m.backup.Spec.IncludedNamespaces)
		if m.hold = cmp.Or(narrowed.String(), m.hold, site.Gone, site.Silent); m.hold == "" && !resolved {
			m.hold = "Waiting for cluster " + cluster + " to report its namespaces"
		}
		switch since, uncheckedSince := r.uncheckedSince[m.backup.UID]; {
		case uncheckedSince && time.Since(since) < uncheckedTimeout:
			m.state = unchecked
		case uncheckedSince:
			m.state, m.hold = held, "Waiting for the hub manager, which can't write to this Backup: see its Events"
		case m.hold != "":
			m.state = held
		}
	}
	return errors.Join(siteErr, err)
}

// explain says what a member waits for. A tenant is not told the names of others' backups.
func (r *reconciler) explain(queue []member, i int, p place) string {
	blocker, own := queue[p.blocker].backup, queue[i].backup.Namespace
	name := "another namespace's backup"
	if blocker.Namespace == own || r.admins.IsAdmin(own) {
		name = "Backup " + blocker.Namespace + "/" + blocker.Name
	}
	switch p.obstacle {
	case sharedNamespace:
		return "Waiting for " + name + ", which also has namespace " + p.shared
	case earlierBackup:
		return "Waiting for " + name + ", which is ahead and may have the same namespaces"
	case noSlot:
		return "Waiting for a slot: the cluster runs " + strconv.Itoa(r.limit) + " at once"
	default:
		return queue[i].hold
	}
}

// resolve turns patterns into namespaces. It fails if that needs the inventory and there is none.
// Plain names and a tenant's own namespace need none, so a report that lags never hides them.
// The agent judges the patterns that match nothing, since it sees the cluster as it is.
func resolve(filter lifeboatv1.Filter, tenant string, inventory *lifeboatv1.Inventory) (picked []string, resolved bool) {
	includes := filter.IncludedNamespaces
	if len(includes) == 0 {
		includes = []string{"*"}
	}
	for _, include := range includes {
		var candidates []string
		switch {
		case tenant != "":
			candidates = []string{tenant}
		case pattern.IsLiteral(include):
			candidates = []string{include}
		case inventory == nil:
			return nil, false
		default:
			candidates = inventory.Namespaces
		}
		for _, name := range candidates {
			if pattern.Selects([]string{include}, filter.ExcludedNamespaces, name) {
				picked = append(picked, name)
			}
		}
	}
	slices.Sort(picked)
	return slices.Compact(picked), true
}
