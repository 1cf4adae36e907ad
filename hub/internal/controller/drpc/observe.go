package drpc

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/placement"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// observe gathers the facts. The placement is nil if it does not exist.
func (r *reconciler) observe(ctx context.Context, drpc *dr.DRPlacementControl) (decide.Facts, placement.Placement, error) {
	facts := decide.Facts{DRPC: drpc, Now: time.Now(), RandomID: randomID(), Clusters: map[string]decide.Cluster{}}
	if err := r.observePolicy(ctx, &facts); err != nil {
		return facts, nil, err
	}
	for _, name := range fleet.ClustersOf(drpc) {
		cluster, err := r.observeCluster(ctx, drpc, name)
		if err != nil {
			return facts, nil, err
		}
		facts.Clusters[name] = cluster
	}
	if err := r.observeNamespaces(ctx, &facts); err != nil {
		return facts, nil, err
	}
	target, err := r.observePlacement(ctx, &facts)
	return facts, target, err
}

func randomID() string {
	var id [6]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}

// observePolicy requires a usable DRPolicy only until the ledger has its own copy.
func (r *reconciler) observePolicy(ctx context.Context, facts *decide.Facts) error {
	name, policy := facts.DRPC.Spec.DRPolicyRef.Name, &dr.DRPolicy{}
	err := r.client.Get(ctx, client.ObjectKey{Name: name}, policy)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	var refusal conditions.Condition
	switch validated := meta.FindStatusCondition(policy.Status.Conditions, dr.ConditionValidated); {
	case apierrors.IsNotFound(err):
		refusal = conditions.Stalled(dr.ReasonPolicyNotFound, "DRPolicy %q does not exist: create it", name)
	case policy.DeletionTimestamp != nil:
		refusal = conditions.Stalled(dr.ReasonPolicyNotValid, "DRPolicy %q is being deleted: use another", name)
	case validated == nil || validated.Status == metav1.ConditionUnknown || validated.ObservedGeneration != policy.Generation:
		refusal = conditions.False(dr.ReasonPolicyNotValid, "waiting for the DRPolicy to be validated")
	case validated.Status != metav1.ConditionTrue:
		refusal = conditions.Stalled(dr.ReasonPolicyNotValid, "DRPolicy %q is not usable: %s", name, validated.Message)
	default:
		facts.Policy = policy
	}
	if facts.DRPC.Status.Protection == nil {
		facts.Refusal = cmp.Or(facts.Refusal, refusal)
	}
	return nil
}

func (r *reconciler) observeCluster(ctx context.Context, drpc *dr.DRPlacementControl, name string) (decide.Cluster, error) {
	var (
		managed      clusterv1.ManagedCluster
		site         dr.DRCluster
		sent, report dr.VolumeReplicationGroup
	)
	for _, object := range []client.Object{&managed, &site} {
		if err := r.client.Get(ctx, client.ObjectKey{Name: name}, object); client.IgnoreNotFound(err) != nil {
			return decide.Cluster{}, err
		}
	}
	delivery, err := ocm.Sent(ctx, r.client, channel(drpc, name), &sent)
	if err != nil {
		return decide.Cluster{}, err
	}
	answer, err := ocm.Read(ctx, r.client, channel(drpc, name), &report)
	if err != nil {
		return decide.Cluster{}, err
	}
	cluster := decide.Cluster{
		Ready:     meta.IsStatusConditionTrue(managed.Status.Conditions, lifeboatv1.ConditionAgentReady),
		LinkFault: fleet.LinkFault(&managed),
		Lost:      site.Spec.Lost,
		Fenced:    site.Fenced(), Fencing: site.MayBeFenced(),
		Refused:     delivery.Failure,
		Absent:      answer.State == ocm.Absent,
		ViewFailure: answer.Failure,
	}
	if delivery.Exists {
		cluster.Sent = &sent.Spec
	}
	if answer.State == ocm.Present {
		cluster.Report = &report
	}
	return cluster, nil
}
