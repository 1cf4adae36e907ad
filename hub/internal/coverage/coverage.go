// Package coverage says how each namespace and PVC of the fleet is protected, and above all which are not.
package coverage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// Protection is the best that can be said of a namespace or a PVC.
type Protection string

// The protections.
const (
	// None means that no application and no backup has it.
	None Protection = "None"
	// Unknown means that its cluster or its backups don't say.
	Unknown Protection = "Unknown"
	// AtRisk means that its application can't fail over whole, or that none of its backups is whole.
	AtRisk Protection = "AtRisk"
	// Partial means that its backups have only a part of a namespace, by a filter or as a dump.
	Partial Protection = "Partial"
	// BackedUp means that a Completed backup has it, and is not known to be damaged.
	BackedUp Protection = "BackedUp"
	// Replicated means that its application is Protected and PeerReady.
	Replicated Protection = "Replicated"
	// Standby is a namespace or an old PVC of an application that runs on another cluster.
	Standby Protection = "Standby"
	// Excluded means that it is labelled as left out on purpose.
	Excluded Protection = "Excluded"
	// System is a namespace of Kubernetes' own, which a new cluster has anyway.
	System Protection = "System"
)

// Protections lists them all, the worst first.
var Protections = []Protection{None, Unknown, AtRisk, Partial, BackedUp, Replicated, Standby, Excluded, System}

// IsGap reports whether someone should look at it.
func (p Protection) IsGap() bool { return p == None || p == Unknown || p == AtRisk || p == Partial }

// Row is a namespace, or with PVC a claim in it. One with neither stands for what a cluster has not listed.
type Row struct {
	Cluster    string     `json:"cluster"`
	Namespace  string     `json:"namespace"`
	PVC        string     `json:"pvc,omitempty"`
	Protection Protection `json:"protection"`
	// Application and Backup are objects of the hub, as NAMESPACE/NAME.
	Application string       `json:"application,omitempty"`
	LastSync    *metav1.Time `json:"lastSync,omitempty"`
	Backup      string       `json:"backup,omitempty"`
	LastBackup  *metav1.Time `json:"lastBackup,omitempty"`
	// LastVerification is when that backup, or the application's recovery points, were last found whole.
	LastVerification *metav1.Time `json:"lastVerification,omitempty"`
	// LastDrill is when a drill of the application last succeeded.
	LastDrill *metav1.Time `json:"lastDrill,omitempty"`
	// Stale means that the cluster is silent or the hub manager has stopped, so that it may have other namespaces and PVCs by now.
	Stale   bool   `json:"stale,omitempty"`
	Message string `json:"message,omitempty"`
}

// IsNamespace reports whether the row is of a namespace itself.
func (r *Row) IsNamespace() bool { return r.Namespace != "" && r.PVC == "" }

// Gaps picks the rows that someone should look at.
func Gaps(rows []Row) []Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return !row.Protection.IsGap() })
}

// Count is how many rows have one protection.
type Count struct {
	Protection Protection `json:"protection"`
	Namespaces int        `json:"namespaces"`
	PVCs       int        `json:"pvcs"`
}

// Counts takes rows in the order of Rows, and leaves out the protections that none has.
func Counts(rows []Row) (counts []Count) {
	for i := range rows {
		if len(counts) == 0 || counts[len(counts)-1].Protection != rows[i].Protection {
			counts = append(counts, Count{Protection: rows[i].Protection})
		}
		if count := &counts[len(counts)-1]; rows[i].IsNamespace() {
			count.Namespaces++
		} else {
			count.PVCs++
		}
	}
	return counts
}

// Rows lists every namespace and PVC, the worst protected first.
func (f *Fleet) Rows() []Row {
	x, rows := newIndex(f), []Row{}
	for _, name := range slices.Sorted(maps.Keys(f.Clusters)) {
		first := len(rows)
		rows = append(rows, x.rowsOf(name, f.Inventories[name])...)
		if f.Stale || !conditions.Of(f.Clusters[name].Status.Conditions, lifeboatv1.ConditionAgentReady).IsTrue() {
			for i := range rows[first:] {
				rows[first+i].Stale = true
			}
		}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(slices.Index(Protections, a.Protection), slices.Index(Protections, b.Protection)),
			cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.PVC, b.PVC))
	})
	return rows
}

func (x *index) rowsOf(cluster string, inventory *lifeboatv1.Inventory) (rows []Row) {
	unknown := func(format string, args ...any) Row {
		return Row{Cluster: cluster, Protection: Unknown, Message: fmt.Sprintf(format, args...)}
	}
	if inventory == nil {
		return []Row{unknown("the cluster has not said what it has: check that it has joined, and that its agent runs")}
	}
	for _, namespace := range inventory.Namespaces {
		rows = append(rows, x.namespaceRow(place{cluster, namespace}, slices.Contains(inventory.ExcludedNamespaces, namespace)))
	}
	claims := inventory.Claims
	if claims == nil {
		return append(rows, unknown("its agent is too old to list PVCs: upgrade it"))
	}
	if claims.Unlisted > 0 {
		rows = append(rows, unknown("%d more PVCs did not fit into the cluster's inventory", claims.Unlisted))
	}
	for state, names := range map[Protection][]string{Replicated: claims.Replicated, Excluded: claims.Excluded, None: claims.Others} {
		for _, key := range names {
			namespace, name, _ := strings.Cut(key, "/")
			rows = append(rows, x.claimRow(place{cluster, namespace}, name, state == Replicated,
				state == Excluded || slices.Contains(inventory.ExcludedNamespaces, namespace)))
		}
	}
	return rows
}

func (x *index) namespaceRow(at place, excluded bool) Row {
	row := Row{Cluster: at.cluster, Namespace: at.namespace, Protection: None}
	if !x.standbyOnly(at) {
		x.addBackup(&row, at, true)
	}
	// Of several applications in one namespace, the row shows one that is at risk.
	for _, drpc := range x.running[at] {
		if row.Application == "" || row.Protection != AtRisk {
			x.addApplication(&row, drpc)
		}
	}
	switch {
	case x.standbyOnly(at):
		row.Protection, row.Application = Standby, nameOf(x.standing[at])
	case row.Protection != None:
	case excluded:
		row.Protection = Excluded
	case slices.Contains(systemNamespaces, at.namespace):
		row.Protection = System
	}
	return row
}

var systemNamespaces = []string{metav1.NamespaceSystem, metav1.NamespacePublic, "kube-node-lease"}

func (x *index) claimRow(at place, name string, replicated, excluded bool) Row {
	row := Row{Cluster: at.cluster, Namespace: at.namespace, PVC: name, Protection: None}
	x.addBackup(&row, at, replicated)
	for _, drpc := range x.running[at] {
		if replicated && slices.Contains(drpc.Status.ResourceConditions.ResourceMeta.ProtectedPVCs, name) {
			x.addApplication(&row, drpc)
			return row
		}
	}
	switch {
	case replicated && x.standbyOnly(at):
		row.Protection, row.Application = Standby, nameOf(x.standing[at])
	case excluded && row.Protection.IsGap():
		row.Protection, row.Message = Excluded, ""
	case row.Protection == None && len(x.running[at]) > 0:
		row.Message = "application " + nameOf(x.running[at][0]) + " does not replicate it"
	}
	return row
}

func nameOf(object metav1.Object) string { return object.GetNamespace() + "/" + object.GetName() }

func later(a, b *metav1.Time) *metav1.Time {
	if a == nil || b != nil && a.Before(b) {
		return b
	}
	return a
}
