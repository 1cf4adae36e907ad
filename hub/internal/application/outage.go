package application

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// Impact is what a cluster's outage means for an application.
type Impact string

// The impacts.
const (
	// Down means that the primary is out of reach, and that nothing shows that the application still runs.
	Down Impact = "Down"
	// OutOfContact means that the primary is out of reach, and that something shows that its site is up.
	OutOfContact Impact = "OutOfContact"
	// NoStandby means that the application can't move anywhere.
	NoStandby Impact = "NoStandby"
)

var worstFirst = []Impact{Down, OutOfContact, NoStandby}

// Outage says what has happened, what a failover would lose, and what to do. Nothing in it changes by the second.
type Outage struct {
	Impact  Impact       `json:"impact"`
	Cluster string       `json:"cluster"`
	Since   *metav1.Time `json:"since,omitempty"`
	Message string       `json:"message"`
	// WouldLose is set if a failover is offered. LostAfter is the moment that it names, if any.
	WouldLose string       `json:"wouldLose,omitempty"`
	LostAfter *metav1.Time `json:"lostAfter,omitempty"`
	// Advice introduces the Commands, which are to be run in their order.
	Advice   string   `json:"advice,omitempty"`
	Commands []string `json:"commands,omitempty"`
	// Alternatives each fail over one of the applications that Commands move together.
	Alternatives []string `json:"alternatives,omitempty"`
	Notes        []string `json:"notes,omitempty"`

	application types.NamespacedName
	// state completes "Cluster east", and evidence is why its site seems to be up.
	state, evidence string
	// fence is the command that must come first, and failover the one that moves the application. Either may be empty.
	fence, failover string
	// notLinked means that the cluster may be silent only because the hub was restored.
	notLinked bool
}

// Rank orders applications by how badly they are hit, the worst first. One without an outage comes last.
func (o *Outage) Rank() int {
	if o == nil {
		return len(worstFirst)
	}
	return slices.Index(worstFirst, o.Impact)
}

const (
	loseNothing = "nothing"
	loseUnknown = "an unknown amount"
)

func outageOf(drpc *dr.DRPlacementControl, sites Sites, o Summary, now time.Time) *Outage {
	if o.Cluster == "" || drpc.DeletionTimestamp != nil {
		return nil
	}
	outage := &Outage{application: types.NamespacedName{Namespace: drpc.Namespace, Name: drpc.Name}}
	if !outage.ofPrimary(drpc, sites, o, now) && !outage.ofStandby(drpc, sites, o) {
		return nil
	}
	if silence := sites[outage.Cluster].Silence; silence != nil && outage.state == notAnswering {
		outage.Since = silence.Since
	}
	outage.Message = outage.hitting("the application")
	return outage
}

func (o *Outage) hitting(applications string) string {
	switch o.Impact {
	case Down:
		return fmt.Sprintf("Cluster %s %s, so %s may be down.", o.Cluster, o.state, applications)
	case OutOfContact:
		return fmt.Sprintf("Cluster %s %s, but %s may still be running: %s.", o.Cluster, o.state, applications, o.evidence)
	default:
		return fmt.Sprintf("Cluster %s %s, so there is no standby for %s.", o.Cluster, o.state, applications)
	}
}

// ofPrimary fills the outage in and reports true, if the live primary is out of reach.
func (o *Outage) ofPrimary(drpc *dr.DRPlacementControl, sites Sites, summary Summary, now time.Time) bool {
	site, shared := sites[summary.Cluster], drpc.Status.Protection.Replication.Synchronous()
	o.Cluster, o.Impact, o.state, o.notLinked = summary.Cluster, Down, notAnswering, site.NotLinked && !site.Lost
	switch {
	case site.Lost:
		o.state = "is declared lost"
	case shared && site.Fenced:
		o.state = "is fenced off its storage"
	case site.Silence != nil && site.Silence.Cause != "":
		o.Impact, o.evidence = OutOfContact, site.Silence.Cause
	case site.Silence != nil && stillSyncs(drpc, site.Silence.Since, now):
		o.Impact, o.evidence = OutOfContact, "its recovery points keep arriving, so only its link to the hub is down"
	case site.Silence != nil:
	case !site.Silent && site.LinkFault != "":
		o.Impact, o.state, o.evidence = OutOfContact, "gets no orders", "its agent is alive"
		o.Advice = "Nothing needs to move. Repair the link: " + site.LinkFault
		return true
	default:
		return false
	}
	if shared && !site.MayBeFenced {
		o.fence = fmt.Sprintf(`kubectl patch drcluster %s --type merge -p '{"spec":{"clusterFence":"Fenced"}}'`, o.Cluster)
	}
	o.advise(drpc, sites, summary)
	return true
}

// stillSyncs reports whether the standby has found a recent point that the primary made after it fell silent.
func stillSyncs(drpc *dr.DRPlacementControl, silent *metav1.Time, now time.Time) bool {
	ledger := drpc.Status.Protection
	// A hub that has never heard the primary takes the last sync from the standby, so no point is newer than that for long.
	fromStandby := AwaitsPrimary(drpc) && len(drpc.Status.ResourceConditions.Conditions) == 0
	return slices.ContainsFunc(drpc.Status.RecoveryPoints, func(point dr.Point) bool {
		return point.ID.Epoch() == ledger.Live.Epoch && (fromStandby || ledger.LastSync.Before(point.ID)) && silent.Before(&point.CaptureTime) &&
			now.Sub(point.CaptureTime.Time).Abs() < drpc.Status.LateAfter()
	})
}

// advise says what to do about an application whose primary is out of reach.
func (o *Outage) advise(drpc *dr.DRPlacementControl, sites Sites, summary Summary) {
	ledger, target, prospect := drpc.Status.Protection, Target(drpc), summary.Failover
	ordered := target != o.Cluster && FailingOverTo(drpc, target) && !sites[target].outOfUse()
	// A relocation needs its source until that has stored the final point.
	drained := ledger.Pending != nil && ledger.Pending.Cause == dr.CauseRelocate && ledger.Pending.Stage == dr.StagePromoting &&
		!sites[ledger.Pending.Cluster].outOfUse()
	switch wait := summary.WaitingFor; {
	case ledger.HeldGeneration != 0:
		o.fence, o.Advice = "", "The hub is not sure where it runs, and waits for you: "+wait.text()
	case ordered && o.fence != "":
		o.Advice, o.Commands = fmt.Sprintf("Its failover to %s waits for a fence. %s:", target, o.fencing()), []string{o.fence}
	case (ordered || drained) && drpc.Status.Phase == dr.PhaseWaitForUser:
		o.fence, o.Advice = "", fmt.Sprintf("Its move to %s waits for you: %s", target, wait.text())
	case ordered || drained:
		o.fence, o.Advice = "", fmt.Sprintf("It is moving to %s already, and needs nothing more of %s.", target, o.Cluster)
	case prospect.Possible == No:
		o.fence, o.Advice = "", fmt.Sprintf("It can't fail over: %s. Bring %s back, or restore a backup.", prospect.Why, o.Cluster)
	default:
		o.failover = fmt.Sprintf("kubectl lifeboat failover %s -n %s --to %s", drpc.Name, drpc.Namespace, prospect.Target)
		o.offer("it is", o.failover)
		o.WouldLose, o.LostAfter = wouldLose(summary.Loss), summary.Loss.After
		if prospect.Possible == Maybe {
			o.Notes = []string{"A failover is in doubt: " + prospect.Why}
		}
	}
}

// offer makes a failover depend on a look at the application, since the hub can't tell a dead site from one that is cut off.
func (o *Outage) offer(subject, command string) {
	o.Advice, o.Commands = fmt.Sprintf("If %s down, fail over", subject), []string{command}
	if o.Impact == OutOfContact {
		o.Advice = fmt.Sprintf("Restore the contact first. Fail over only if %s down all the same", subject)
	} else if o.state == notAnswering {
		o.Advice = "A site that is only cut off from the hub keeps running. " + o.Advice
	}
	if o.notLinked {
		o.Advice = fmt.Sprintf("This hub has no link to %s yet. If that runs, kubectl lifeboat join %[1]s makes one, and nothing is lost. If %s down, fail over", o.Cluster, subject)
	}
	if o.fence != "" {
		o.Advice, o.Commands = o.Advice+". "+o.fencing(), []string{o.fence, command}
	}
	o.Advice += ":"
}

func (o *Outage) fencing() string {
	return fmt.Sprintf("An administrator must first fence %s, which cuts all its applications off the shared storage", o.Cluster)
}

func wouldLose(loss Loss) string {
	switch {
	case loss.Nothing:
		return loseNothing
	case loss.After == nil:
		return loseUnknown
	default:
		return "what was written after " + loss.After.UTC().Format(time.RFC3339)
	}
}

// ofStandby fills the outage in and reports true, if the target of a move is out of use or every standby is.
func (o *Outage) ofStandby(drpc *dr.DRPlacementControl, sites Sites, summary Summary) bool {
	standbys := Standbys(drpc)
	switch {
	case sites[summary.MovingTo].outOfUse():
		o.Cluster, o.Advice = summary.MovingTo, fmt.Sprintf("Its move waits for %s. To keep it on %s instead, run:", summary.MovingTo, summary.Cluster)
		o.Commands = []string{fmt.Sprintf("kubectl lifeboat abort %s -n %s", drpc.Name, drpc.Namespace)}
	case len(standbys) == 0 || slices.ContainsFunc(standbys, func(name string) bool { return !sites[name].outOfUse() }):
		return false
	case sites[standbys[0]].NotLinked && !sites[standbys[0]].Lost:
		o.Cluster, o.Advice = standbys[0], fmt.Sprintf("Nothing needs to move. This hub has no link to %s yet: once that runs, kubectl lifeboat join %[1]s makes one.", standbys[0])
	case sites[standbys[0]].Lost:
		o.Cluster, o.Advice = standbys[0], "Nothing needs to move. To get a standby again, use a DRPolicy with another cluster."
	default:
		o.Cluster, o.Advice = standbys[0], fmt.Sprintf("Nothing needs to move. Protection resumes by itself once %s is back in use.", standbys[0])
	}
	o.Impact, o.state = NoStandby, sites[o.Cluster].Obstacle()
	return true
}
