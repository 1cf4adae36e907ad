package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rulev1 "github.com/lifeboat-dr/lifeboat/api/apps/v1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// Goal is a state of a DRPlacementControl to wait for.
type Goal struct {
	Name  string
	Holds func(*dr.DRPlacementControlStatus) bool
}

// Is holds in a phase.
func Is(phase dr.Phase) Goal {
	return Goal{"phase " + string(phase), func(s *dr.DRPlacementControlStatus) bool { return s.Phase == phase }}
}

// At holds at a progression.
func At(progressions ...dr.Progression) Goal {
	return Goal{fmt.Sprint("progression ", progressions), func(s *dr.DRPlacementControlStatus) bool { return slices.Contains(progressions, s.Progression) }}
}

// IsTrue holds while a condition is True.
func IsTrue(condition string) Goal {
	return Goal{condition, func(s *dr.DRPlacementControlStatus) bool { return meta.IsStatusConditionTrue(s.Conditions, condition) }}
}

// IsFalse holds while a condition is False, for one of the reasons if any are given.
func IsFalse(condition string, reasons ...dr.Reason) Goal {
	return Goal{fmt.Sprint(condition, "=False ", reasons), func(s *dr.DRPlacementControlStatus) bool {
		c := meta.FindStatusCondition(s.Conditions, condition)
		return c != nil && c.Status == metav1.ConditionFalse && (len(reasons) == 0 || slices.Contains(reasons, dr.Reason(c.Reason)))
	}}
}

// SyncedAfter holds once all that was written before a moment is safe on the peer.
func SyncedAfter(moment time.Time) Goal {
	return Goal{"a sync after " + moment.UTC().Format(time.RFC3339), func(s *dr.DRPlacementControlStatus) bool {
		return s.LastGroupSyncTime != nil && s.LastGroupSyncTime.After(moment)
	}}
}

// Settled is what runbooks wait for: the phase, the clean-up done, and protection running again.
func Settled(phase dr.Phase) Goal {
	return All(Is(phase), At(dr.ProgressionCompleted), IsTrue(dr.ConditionAvailable), IsTrue(dr.ConditionPeerReady), IsTrue(dr.ConditionProtected), SyncedAfter(time.Time{}))
}

// All holds when all the goals do.
func All(goals ...Goal) Goal {
	var names []string
	for _, goal := range goals {
		names = append(names, goal.Name)
	}
	return Goal{strings.Join(names, ", "), func(s *dr.DRPlacementControlStatus) bool {
		return !slices.ContainsFunc(goals, func(goal Goal) bool { return !goal.Holds(s) })
	}}
}

// Await waits until a status that answers the present spec meets all the goals.
func (a *App) Await(ctx context.Context, goals ...Goal) (*dr.DRPlacementControl, error) {
	var list dr.DRPlacementControlList
	goal := All(goals...)
	err := Until(ctx, a.Hub, &list, func() bool {
		return len(list.Items) == 1 && list.Items[0].Status.ObservedGeneration == list.Items[0].Generation && goal.Holds(&list.Items[0].Status)
	}, Named(a.Meta().Namespace, a.Name))
	if err != nil {
		return nil, a.Explain(ctx, goal.Name, err)
	}
	return &list.Items[0], nil
}

// AwaitUnprotected waits until the DRPlacementControl is gone.
func (a *App) AwaitUnprotected(ctx context.Context) error {
	var list dr.DRPlacementControlList
	return a.Explain(ctx, "the deletion", Until(ctx, a.Hub, &list, func() bool { return len(list.Items) == 0 }, Named(a.Meta().Namespace, a.Name)))
}

// Decision lists the clusters that the placement names.
func (a *App) Decision(ctx context.Context) ([]string, error) {
	list, option, decided := a.decisions()
	err := a.Hub.List(ctx, list, option)
	return decided(), err
}

// AwaitDecision waits until the placement names just these clusters, which may be none.
func (a *App) AwaitDecision(ctx context.Context, clusters ...string) error {
	list, option, decided := a.decisions()
	err := Until(ctx, a.Hub, list, func() bool { return slices.Equal(decided(), clusters) }, option)
	return a.Explain(ctx, fmt.Sprint("the decision ", clusters), err)
}

func (a *App) decisions() (_ client.ObjectList, _ client.ListOption, decided func() []string) {
	if a.Placement == PlacementRule {
		var rules rulev1.PlacementRuleList
		return &rules, Named(a.Meta().Namespace, a.Name), func() (clusters []string) {
			for _, rule := range rules.Items {
				for _, decision := range rule.Status.Decisions {
					clusters = append(clusters, decision.ClusterName)
				}
			}
			return clusters
		}
	}
	var list clusterv1beta1.PlacementDecisionList
	return &list, labelled(a.Meta().Namespace, map[string]string{clusterv1beta1.PlacementLabel: a.Name}), func() (clusters []string) {
		for _, item := range list.Items {
			for _, decision := range item.Status.Decisions {
				clusters = append(clusters, decision.ClusterName)
			}
		}
		return clusters
	}
}

func labelled(namespace string, labels map[string]string) client.ListOption {
	return new(client.ListOptions).ApplyOptions([]client.ListOption{client.InNamespace(namespace), client.MatchingLabels(labels)})
}

// AwaitPod waits until the application's only pod on a cluster runs.
func (a *App) AwaitPod(ctx context.Context, cluster string) (*corev1.Pod, error) {
	var pods corev1.PodList
	err := Until(ctx, a.Client(cluster), &pods, func() bool {
		return len(pods.Items) == 1 && pods.Items[0].DeletionTimestamp == nil &&
			slices.ContainsFunc(pods.Items[0].Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Ready })
	}, labelled(a.Namespace, a.Labels()))
	if err != nil {
		var statuses []corev1.PodStatus
		for _, pod := range pods.Items {
			statuses = append(statuses, pod.Status)
		}
		text, _ := yaml.Marshal(statuses)
		return nil, a.Explain(ctx, "a running pod on "+cluster, fmt.Errorf("%w\nits pods:\n%s", err, text))
	}
	return &pods.Items[0], nil
}

// AwaitNoPods waits until a cluster has no pod of the application.
func (a *App) AwaitNoPods(ctx context.Context, cluster string) error {
	var pods corev1.PodList
	err := Until(ctx, a.Client(cluster), &pods, func() bool { return len(pods.Items) == 0 }, labelled(a.Namespace, a.Labels()))
	return a.Explain(ctx, "the pods on "+cluster+" to go", err)
}

// Explain adds what was awaited and the DRPlacementControl's status to a wait's error, if there is one.
func (a *App) Explain(ctx context.Context, awaited string, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	drpc, readErr := a.DRPC(ctx)
	text, _ := yaml.Marshal(drpc.Status)
	if readErr != nil {
		text = []byte(readErr.Error())
	}
	return fmt.Errorf("%s: waiting for %s: %w\nstatus of the DRPlacementControl at generation %d:\n%s", a.Key(), awaited, err, drpc.Generation, text)
}
