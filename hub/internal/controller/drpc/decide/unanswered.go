package decide

import (
	"cmp"
	"fmt"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// asked words each step for a person who follows an action.
var asked = map[dr.Step]string{
	dr.StepSurvey:  "look for the application's volumes and recovery points",
	dr.StepServe:   "run and replicate the application",
	dr.StepHold:    "check that the application can move",
	dr.StepDrain:   "stop the application and upload its last writes",
	dr.StepPromote: "restore the application's volumes",
	dr.StepKeep:    "keep the application, with its volumes as they are",
	dr.StepStandby: "stand by for the application",
	dr.StepRelease: "end the application's protection",
}

// orderSent says what a healthy cluster has been asked, and has yet to report on.
func (s *situation) orderSent(name string) conditions.Condition {
	return conditions.False(dr.ReasonOrderSent, "asking %s to %s", name, cmp.Or(asked[s.order(name).Step], "carry out its order"))
}

// silent names the remedy that fits the cluster's part. Declaring it lost helps only where the hub can go on without it.
func (s *situation) silent(name string) conditions.Condition {
	silence := s.Clusters[name].Silence
	if silence == nil {
		return conditions.False(dr.ReasonWaitingForCluster, "waiting for the first heartbeat of the agent on %s", name)
	}
	remedy := "bring it back"
	switch live, pending := s.ledger.Live, s.ledger.Pending; {
	case live != nil && !s.deleting() && name == live.Cluster:
		remedy += fmt.Sprintf(" or, if the application is down, fail over as kubectl lifeboat describe %s -n %s says", s.DRPC.Name, s.DRPC.Namespace)
	case pending != nil && !s.deleting() && name == pending.Cluster:
		remedy += fmt.Sprintf(", or withdraw the action with kubectl lifeboat abort %s -n %s", s.DRPC.Name, s.DRPC.Namespace)
	case live == nil || pending != nil || s.deleting():
		remedy += " or, if it is gone for good, set spec.lost of DRCluster " + name
	}
	if silence.Cause != "" {
		return conditions.False(dr.ReasonWaitingForCluster, "cluster %s does not answer (%s): %s", name, silence.Cause, remedy)
	}
	return conditions.False(dr.ReasonWaitingForCluster, "cluster %s does not answer: %s", name, remedy)
}

// unavailableClusters tells those who may not read clusters which of the application's are out of use.
func (s *situation) unavailableClusters() (unavailable []dr.UnavailableCluster) {
	for _, name := range s.members() {
		cluster := s.Clusters[name]
		entry := dr.UnavailableCluster{Name: name, Silence: cluster.Silence, Lost: cluster.Lost, Fenced: cluster.Fenced, MayBeFenced: cluster.Fencing}
		if cluster.Ready {
			entry.LinkFault = cluster.LinkFault
		}
		if entry != (dr.UnavailableCluster{Name: name}) {
			unavailable = append(unavailable, entry)
		}
	}
	return unavailable
}
