package drdrill

import (
	"context"
	"errors"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

// dryRuns keeps one DRDrill for the present spec of each DRPlacementControl that has dryRun, and none for any other.
type dryRuns struct {
	hub    client.Client
	signer *requester.Signer
}

func setupDryRuns(mgr manager.Manager, signer *requester.Signer) error {
	return controller.New(mgr, "dry-run").
		For(&dr.DRPlacementControl{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&lifeboatv1.DRDrill{}, fleet.WhenAddedOrDeleted()).
		Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, "DryRunReconciled"), dryRuns{mgr.GetClient(), signer}.reconcile))
}

func (d dryRuns) reconcile(ctx context.Context, drpc *dr.DRPlacementControl) (time.Duration, error) {
	var drills lifeboatv1.DRDrillList
	if err := d.hub.List(ctx, &drills, client.InNamespace(drpc.Namespace)); err != nil {
		return 0, err
	}
	var failures error
	wanted := dryRunOf(drpc)
	missing := wanted != nil
	for i := range drills.Items {
		if drill := &drills.Items[i]; wanted != nil && drill.Name == wanted.Name {
			missing = false
		} else if metav1.IsControlledBy(drill, drpc) {
			failures = errors.Join(failures, client.IgnoreNotFound(d.hub.Delete(ctx, drill)))
		}
	}
	if missing {
		d.signer.Delegate(wanted, requester.Object, d.signer.Of(drpc, requester.Action).User, requester.Via("the dry run of DRPlacementControl", drpc))
		failures = errors.Join(failures, client.IgnoreAlreadyExists(d.hub.Create(ctx, wanted)))
	}
	return 0, failures
}

// dryRunOf drills where the action points, unless the application runs there already.
func dryRunOf(drpc *dr.DRPlacementControl) *lifeboatv1.DRDrill {
	if !drpc.Spec.DryRun || drpc.DeletionTimestamp != nil {
		return nil
	}
	drill := &lifeboatv1.DRDrill{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: drpc.Namespace, Name: names.Derive(validation.DNS1123LabelMaxLength, "dry-run", drpc.Name, strconv.FormatInt(drpc.Generation, 10)),
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: dr.GroupVersion.String(), Kind: "DRPlacementControl", Name: drpc.Name, UID: drpc.UID, Controller: new(true),
			}},
		},
		Spec: lifeboatv1.DRDrillSpec{DRPCRef: lifeboatv1.LocalReference{Name: drpc.Name}, Cluster: drpc.Destination()},
	}
	if ledger := drpc.Status.Protection; ledger != nil && ledger.Live != nil && ledger.Live.Cluster == drill.Spec.Cluster {
		drill.Spec.Cluster = ""
	}
	return drill
}
