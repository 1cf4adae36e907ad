package drcluster

import (
	"context"
	"errors"
	"slices"

	addonsv1 "github.com/csi-addons/kubernetes-csi-addons/api/csiaddons/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
)

const (
	fenceKind     = "NetworkFence"
	fenceResource = "networkfences"
	// fencesAnnotation names the DRCluster that a work, a view or a NetworkFence is for.
	fencesAnnotation = "lifeboat.io/fences"
)

// applyOperation brings an operation's work and view to its stored stage, and reports on it.
func applyOperation(ctx context.Context, hub client.Client, cluster string, op dr.FenceOperation, abandoned bool) (report, error) {
	channel := ocm.Channel{Cluster: op.Peer, Name: op.Name, Annotations: map[string]string{fencesAnnotation: cluster}}
	if op.Stage == dr.FenceRecalling {
		gone, err := ocm.Delete(ctx, hub, channel, abandoned)
		return report{gone: gone}, err
	}
	if abandoned {
		return report{abandoned: true}, nil
	}
	// A fence outlives its work, and an unfence must not: it could undo a later fence.
	manifest := ocm.Manifest{Object: networkFence(op), Resource: fenceResource, DeleteWithWork: op.State == dr.Unfenced || op.Stage == dr.FenceReleasing}
	manifest.Object.SetAnnotations(channel.Annotations)
	scope := viewv1.ViewScope{Group: addonsv1.GroupVersion.Group, Version: addonsv1.GroupVersion.Version, Kind: fenceKind, Resource: fenceResource, Name: op.Name}
	err := ocm.Send(ctx, hub, channel, manifest)
	if errors.Is(err, ocm.ErrDeleting) {
		return report{}, nil // The end of its deletion enqueues the controller.
	}
	if err = errors.Join(err, ocm.Watch(ctx, hub, channel, scope)); err != nil {
		return report{}, err
	}
	if op.Stage == dr.FenceReleasing {
		var work workv1.ManifestWork
		err := hub.Get(ctx, client.ObjectKey{Namespace: op.Peer, Name: op.Name}, &work)
		applied := meta.FindStatusCondition(work.Status.Conditions, workv1.WorkApplied)
		return report{ownedByWork: applied != nil && applied.ObservedGeneration == work.Generation}, err
	}
	var found addonsv1.NetworkFence
	delivery, sentErr := ocm.Sent(ctx, hub, channel, &addonsv1.NetworkFence{})
	answer, readErr := ocm.Read(ctx, hub, channel, &found)
	switch {
	case answer.State == ocm.Present:
		return interpret(op, &found), sentErr
	case op.Stage == dr.FenceSucceeded:
		// The storage keeps a fence, whatever becomes of the peer.
		return report{}, errors.Join(sentErr, readErr)
	case delivery.Failure != "":
		return report{failure: "the peer refused it, and needs csi-addons: " + delivery.Failure}, readErr
	}
	return report{failure: answer.Failure}, errors.Join(sentErr, readErr)
}

func networkFence(op dr.FenceOperation) *addonsv1.NetworkFence {
	fence := &addonsv1.NetworkFence{
		TypeMeta:   metav1.TypeMeta{APIVersion: addonsv1.GroupVersion.String(), Kind: fenceKind},
		ObjectMeta: metav1.ObjectMeta{Name: op.Name},
		Spec: addonsv1.NetworkFenceSpec{
			FenceState: addonsv1.FenceState(op.State), Cidrs: op.CIDRs,
			NetworkFenceClassName: op.Storage.Class, Driver: op.Storage.Driver,
			Secret: addonsv1.SecretSpec{Name: op.Storage.SecretName, Namespace: op.Storage.SecretNamespace},
		},
	}
	if op.Storage.ClusterID != "" {
		fence.Spec.Parameters = map[string]string{"clusterID": op.Storage.ClusterID}
	}
	return fence
}

// interpret reads a NetworkFence. If someone has edited it, only its message tells which request succeeded.
func interpret(op dr.FenceOperation, found *addonsv1.NetworkFence) report {
	opposite := addonsv1.UnFenceOperationSuccessfulMessage
	if op.State == dr.Unfenced {
		opposite = addonsv1.FenceOperationSuccessfulMessage
	}
	switch {
	case found.Spec.FenceState != addonsv1.FenceState(op.State) || !slices.Equal(found.Spec.Cidrs, op.CIDRs) || found.Status.Message == opposite:
		return report{altered: true}
	case found.Status.Result == addonsv1.FencingOperationResultFailed:
		return report{failure: "the storage says: " + found.Status.Message}
	}
	return report{succeeded: found.Status.Result == addonsv1.FencingOperationResultSucceeded}
}
