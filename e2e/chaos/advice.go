package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

var (
	stayAdvice    = regexp.MustCompile(`set action Failover with failoverCluster (\w+)`)
	confirmAdvice = regexp.MustCompile(`set the annotation (\S+)=(\w+)`)
	pointAdvice   = regexp.MustCompile(`--point ([-\w]+)`)
	lingeringPod  = regexp.MustCompile(`^on (\w+): .*waiting for pod .* to go`)
)

// remedy is what a person does because a condition or the runbook says so.
type remedy struct {
	note string
	do   func(context.Context) error
	// point is the recovery point that it consents to, if any.
	point dr.PointID
}

// tend does what the application asks of a person. It returns nil if it did, or if nothing is known.
func (c *campaign) tend(ctx context.Context, s *subject) *dr.DRPlacementControl {
	drpc := s.look(ctx)
	if drpc == nil {
		return nil
	}
	next := s.afterEviction(drpc)
	if next == nil {
		next = s.advised(drpc, !c.stormy(ctx))
	}
	if next == nil && s.forgotten.Load() {
		next = s.afterHubLoss(ctx, drpc)
	}
	if next == nil {
		return drpc
	}
	// One that fails is asked for again.
	_ = c.request(ctx, history.Action{App: s.Name, Verb: history.Answer, Point: string(next.point), Note: next.note}, next.do)
	return nil
}

// advised knows only what the condition says. An action is given up only once the faults have ended.
func (s *subject) advised(drpc *dr.DRPlacementControl, calm bool) *remedy {
	if !meets(drpc, app.Is(dr.PhaseWaitForUser)) {
		return nil
	}
	message := meta.FindStatusCondition(drpc.Status.Conditions, dr.ConditionAvailable).Message
	if offer := pointAdvice.FindStringSubmatch(message); offer != nil && meets(drpc, app.IsFalse(dr.ConditionAvailable, dr.ReasonOlderPoint, dr.ReasonNotCrashConsistent)) {
		return s.consent(drpc, dr.PointID(offer[1]), calm)
	}
	switch stay, confirm := stayAdvice.FindStringSubmatch(message), confirmAdvice.FindStringSubmatch(message); {
	case confirm != nil && (stay == nil || s.dice.oneIn(2)):
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, confirm[1], confirm[2]))
		if drpc.Annotations[confirm[1]] == confirm[2] {
			return nil
		}
		return &remedy{note: confirm[0], do: func(ctx context.Context) error { return s.Hub.Patch(ctx, drpc, patch) }}
	case stay != nil:
		return &remedy{note: stay[0], do: s.ask(history.Failover, stay[1])}
	case meets(drpc, app.IsFalse(dr.ConditionAvailable, dr.ReasonPointsExist)):
		return &remedy{note: "fail over to the points", do: s.ask(history.Failover, other(liveSite(drpc)))}
	case calm && drpc.Spec.RecoveryPoint != "":
		return &remedy{note: "give up point " + string(drpc.Spec.RecoveryPoint), do: s.ask(history.Failover, drpc.Spec.FailoverCluster)}
	case calm && drpc.Spec.Action != "" && strings.Contains(message, "withdraw the action"):
		return &remedy{note: "withdraw the action", do: s.ask(history.Withdraw, "")}
	default:
		return nil
	}
}

// consent names the point that a failover offers. During the faults the operator hesitates, since the newer one may come back.
func (s *subject) consent(drpc *dr.DRPlacementControl, point dr.PointID, calm bool) *remedy {
	if drpc.Spec.RecoveryPoint == point || !calm && !s.dice.oneIn(5) {
		return nil
	}
	return &remedy{note: "--point " + string(point), point: point, do: func(ctx context.Context) error {
		patch := client.MergeFromWithOptions(drpc.DeepCopy(), client.MergeFromWithOptimisticLock{})
		drpc.Spec.RecoveryPoint = point
		return s.Hub.Patch(ctx, drpc, patch)
	}}
}

// afterHubLoss resumes GitOps last, as the runbook says. The new tool does not prune what the old one deployed, so a person must.
func (s *subject) afterHubLoss(ctx context.Context, drpc *dr.DRPlacementControl) *remedy {
	decided, err := s.Decision(ctx)
	if err != nil {
		return nil
	}
	if s.paused.Load() && len(decided) > 0 {
		return &remedy{note: "resume GitOps", do: func(ctx context.Context) error {
			err := client.IgnoreAlreadyExists(s.Hub.Create(ctx, s.Source()))
			s.paused.Store(err != nil)
			return err
		}}
	}
	for _, condition := range drpc.Status.Conditions {
		if on := lingeringPod.FindStringSubmatch(condition.Message); on != nil && !slices.Contains(decided, on[1]) {
			return &remedy{note: "delete the workload on " + on[1], do: func(ctx context.Context) error { return s.Client(on[1]).Delete(ctx, s.workload()) }}
		}
	}
	return nil
}

func (s *subject) workload() client.Object {
	name := metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}
	if s.StatefulSet {
		return &appsv1.StatefulSet{ObjectMeta: name}
	}
	return &appsv1.Deployment{ObjectMeta: name}
}
