package clusteragent

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

const (
	// claimBytes keeps the inventory well within what an API object holds.
	claimBytes = 768 << 10
	// claimsDelay gathers the changes of many PVCs, as in a site's failover, into one write.
	claimsDelay = 2 * time.Second
)

// claimState is the list of the inventory that a PVC goes into. The first are the last to be left out.
type claimState int

const (
	otherClaim claimState = iota
	replicatedClaim
	excludedClaim
	hiddenClaim
)

func stateOf(claim *corev1.PersistentVolumeClaim) claimState {
	switch {
	case claim.DeletionTimestamp != nil || volume.IsAgentClaim(claim):
		return hiddenClaim
	case slices.Contains(claim.Finalizers, volume.Finalizer):
		return replicatedClaim
	case lifeboatv1.Excluded(claim):
		return excludedClaim
	default:
		return otherClaim
	}
}

// claimsOf lists the PVCs of the namespaces, which are in order.
func claimsOf(all []corev1.PersistentVolumeClaim, namespaces []string) *lifeboatv1.Claims {
	type entry struct {
		state claimState
		name  string
	}
	var entries []entry
	for i := range all {
		if _, listed := slices.BinarySearch(namespaces, all[i].Namespace); listed && stateOf(&all[i]) != hiddenClaim {
			entries = append(entries, entry{stateOf(&all[i]), all[i].Namespace + "/" + all[i].Name})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.state, b.state), cmp.Compare(a.name, b.name)) })
	claims, room := &lifeboatv1.Claims{}, claimBytes
	lists := [...]*[]string{otherClaim: &claims.Others, replicatedClaim: &claims.Replicated, excludedClaim: &claims.Excluded}
	for _, e := range entries {
		if room -= len(e.name) + len(`"",`); room < 0 {
			claims.Unlisted++
		} else {
			*lists[e.state] = append(*lists[e.state], e.name)
		}
	}
	return claims
}

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

var claimsChanged = handler.Funcs{
	CreateFunc: func(_ context.Context, e event.CreateEvent, q requestQueue) { wakeForClaim(q, nil, e.Object) },
	UpdateFunc: func(_ context.Context, e event.UpdateEvent, q requestQueue) {
		wakeForClaim(q, e.ObjectOld, e.ObjectNew)
	},
	// A deletion may be the only event of a PVC that the watch has missed, so its last state does not count.
	DeleteFunc: func(_ context.Context, _ event.DeleteEvent, q requestQueue) {
		q.AddAfter(reconcile.Request{}, claimsDelay)
	},
}

func wakeForClaim(q requestQueue, before, after client.Object) {
	state := func(object client.Object) claimState {
		if claim, is := object.(*corev1.PersistentVolumeClaim); is {
			return stateOf(claim)
		}
		return hiddenClaim
	}
	if state(before) != state(after) {
		q.AddAfter(reconcile.Request{}, claimsDelay)
	}
}
