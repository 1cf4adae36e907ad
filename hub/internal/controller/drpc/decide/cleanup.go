package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const (
	// ramenCleanUpWindow is long enough for a script that polls.
	ramenCleanUpWindow = 2 * time.Minute
	maxCleanUpWindow   = 24 * time.Hour
)

// ramenNamespaces are the only ones in which Ramen accepts the DRPlacementControl of a discovered application.
var ramenNamespaces = []string{"ramen-ops", "openshift-dr-ops"}

// cleanUpWindowOf is how long the user has to delete the old copy. Ramen's runbook has them wait for their turn and do that.
func cleanUpWindowOf(drpc *dr.DRPlacementControl) (_ time.Duration, valid bool) {
	text, set := drpc.Annotations[dr.CleanUpAfterAnnotation]
	switch {
	case set:
		window, err := lifeboatv1.ParseDuration(strings.ToLower(text))
		return window, err == nil && window <= maxCleanUpWindow
	case len(drpc.Spec.ProtectedNamespaces) > 0 && slices.Contains(ramenNamespaces, drpc.Namespace):
		return ramenCleanUpWindow, true
	default:
		return 0, true
	}
}

func invalidCleanUpWindow(drpc *dr.DRPlacementControl) conditions.Condition {
	switch window, valid := cleanUpWindowOf(drpc); {
	case !valid:
		return conditions.Stalled(dr.ReasonInvalidSpec, "the annotation %s is %.40q: set it to a duration from 0s to 24h, such as 10m",
			dr.CleanUpAfterAnnotation, drpc.Annotations[dr.CleanUpAfterAnnotation])
	case window > 0 && !drpc.Spec.ProtectsObjects():
		return conditions.Stalled(dr.ReasonInvalidSpec, "the annotation %s has no effect where a GitOps tool removes the old copy: remove it", dr.CleanUpAfterAnnotation)
	default:
		return noWait
	}
}

func (s *situation) cleanUpWindow() time.Duration {
	if window, valid := cleanUpWindowOf(s.DRPC); valid && s.DRPC.Spec.ProtectsObjects() {
		return window
	}
	return 0
}

// leavesCleanUpToUser reports whether a former primary is to keep its stopped objects. The next action does not wait for the user.
func (s *situation) leavesCleanUpToUser() bool {
	live := s.ledger.Live
	return live != nil && (live.Cause == dr.CauseFailover || live.Cause == dr.CauseRelocate) && s.ledger.Pending == nil && !s.deleting() &&
		s.cleanUpWindow() > 0 && s.ledger.CleanUpExpired != live.Epoch.Number
}

// keepingOldCopy names the standby that has stopped and saved its old copy and waits for the user, if there is one.
func (s *situation) keepingOldCopy() string {
	for _, name := range s.standbys() {
		if s.awaitStandby(name).Reason == string(dr.ReasonWaitingForCleanUp) {
			return name
		}
	}
	return ""
}

// timeCleanUp runs the window only while the progression shows it, so that a slow start on the target can't make a script miss it.
func (s *situation) timeCleanUp(wait conditions.Condition) {
	switch {
	case s.ledger == nil:
	case !wait.IsZero() || !s.ledger.Placed || !s.leavesCleanUpToUser() || s.keepingOldCopy() == "":
		s.ledger.CleanUpDue = nil
	case s.ledger.CleanUpDue == nil || s.ledger.CleanUpDue.After(s.Now.Add(s.cleanUpWindow())):
		s.ledger.CleanUpDue = new(metav1.NewTime(s.Now.Add(s.cleanUpWindow()).Truncate(time.Second)))
	case !s.Now.Before(s.ledger.CleanUpDue.Time):
		s.ledger.CleanUpDue, s.ledger.CleanUpExpired = nil, s.ledger.Live.Epoch.Number
	}
}

// UntilCleanUp is how long it is until Lifeboat removes an old copy that it has left to the user, or zero if there is none.
func UntilCleanUp(status *dr.DRPlacementControlStatus, now time.Time) time.Duration {
	if status.Protection == nil || status.Protection.CleanUpDue == nil {
		return 0
	}
	return max(status.Protection.CleanUpDue.Sub(now), time.Second)
}

func (s *situation) cleanUpNote() string {
	if s.ledger.CleanUpDue == nil {
		return ""
	}
	return fmt.Sprintf(". Its old copy on %s is stopped and saved: delete it, or Lifeboat does at %s", s.keepingOldCopy(), s.ledger.CleanUpDue.UTC().Format(time.RFC3339))
}

// awaitFollowing is awaitStandby, but passes over stopped objects that wait for the user, since a promotion removes those itself.
func (s *situation) awaitFollowing(name string) conditions.Condition {
	wait := s.awaitStandby(name)
	if wait.Reason == string(dr.ReasonWaitingForCleanUp) {
		return s.unmetCondition(name, s.Clusters[name].Report, dr.ConditionDataReady)
	}
	return wait
}
