// Package requester finds out who asked for something, as the hub's API server knows them.
//
// A mutating webhook writes the user's name into an annotation, the stamp, and signs it together with the request. A controller
// believes a stamp only if the signature fits the object as it is. So no write ever needs to be refused: a stamp that is forged,
// copied or left from an earlier request reads as an unknown user, and so does a write that the webhook has missed.
package requester

import (
	"encoding/json"

	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// Subject is something that can be asked for. Its value is the annotation that holds its stamp.
type Subject string

const (
	// Object is what an object asks for by existing: a protection, backup, restore, drill or plan.
	Object Subject = "lifeboat.io/requested-by"
	// Action is a DRPlacementControl's action, or the withdrawal of one.
	Action Subject = "lifeboat.io/action-requested-by"
	// Rollback is a DRPlacementControl's spec.rollback, or its removal.
	Rollback Subject = "lifeboat.io/rollback-requested-by"
	// Policy is the policy that a DRPlacementControl names.
	Policy Subject = "lifeboat.io/policy-requested-by"
	// Run is a BackupSchedule's run out of turn.
	Run Subject = "lifeboat.io/run-requested-by"
)

var subjects = []Subject{Object, Action, Rollback, Policy, Run}

// request is what an object asks for on one subject.
type request struct {
	// content has only the fields that make up the request, so that whoever edits another does not become the requester.
	content string
	// repeatable means that the same content may be asked for again later. The stamp is then good for one generation only.
	repeatable bool
}

// requestOf returns the zero request if the object has no such subject.
func requestOf(object client.Object, subject Subject) request {
	drpc, isDRPC := object.(*dr.DRPlacementControl)
	_, isSchedule := object.(*lifeboatv1.BackupSchedule)
	switch {
	case subject == Object:
		return request{content: objectContent(object)}
	case subject == Action && isDRPC:
		return request{content: actionContent(drpc), repeatable: true}
	case subject == Rollback && isDRPC:
		return request{content: encode(drpc.Spec.Rollback), repeatable: true}
	case subject == Policy && isDRPC:
		return request{content: drpc.Spec.DRPolicyRef.Name, repeatable: true}
	case subject == Run && isSchedule:
		return request{content: object.GetAnnotations()[lifeboatv1.AnnotationRun]}
	default:
		return request{}
	}
}

func objectContent(object client.Object) string {
	switch object := object.(type) {
	case *dr.DRPlacementControl:
		return encode(dr.DRPlacementControlSpec{
			PlacementRef: object.Spec.PlacementRef, PVCSelector: object.Spec.PVCSelector, ProtectedNamespaces: object.Spec.ProtectedNamespaces,
		})
	case *lifeboatv1.Backup:
		return encode(lifeboatv1.BackupSpec{Cluster: object.Spec.Cluster, DRPCRef: object.Spec.DRPCRef, Bucket: object.Spec.Bucket, Contents: object.Spec.Contents})
	case *lifeboatv1.Restore:
		spec := object.Spec
		spec.Cancel = false
		return encode(spec)
	case *lifeboatv1.DRPlan:
		spec := object.Spec
		return encode(lifeboatv1.DRPlanSpec{From: spec.From, To: spec.To, Action: spec.Action, Namespaces: spec.Namespaces, Selector: spec.Selector})
	case *lifeboatv1.DRDrill:
		// To remove the schedule of a drill that has never run is to ask for a run.
		return encode(lifeboatv1.DRDrillSpec{DRPCRef: object.Spec.DRPCRef, Schedule: object.Spec.Schedule, Cluster: object.Spec.Cluster, Check: object.Spec.Check})
	default:
		return ""
	}
}

func actionContent(drpc *dr.DRPlacementControl) string {
	asked := dr.DRPlacementControlSpec{Action: drpc.Spec.Action, DryRun: drpc.Spec.DryRun}
	switch asked.Action {
	case dr.ActionFailover:
		asked.FailoverCluster, asked.RecoveryPoint = drpc.Spec.FailoverCluster, drpc.Spec.RecoveryPoint
	case dr.ActionRelocate, dr.ActionFailback:
		asked.PreferredCluster = drpc.Spec.PreferredCluster
	}
	// Whoever confirms an action that the hub has held back is the one who sets it off.
	return encode(asked) + drpc.Annotations[dr.ConfirmAnnotation]
}

func encode[T any](value T) string {
	text, _ := json.Marshal(value) // Only the API's types and strings get here, and they always encode.
	return string(text)
}
