package traffic

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// Reasons of the condition that are no fault.
const (
	reasonNotReady   = "WaitingForApplication"
	reasonPublishing = "Publishing"
	reasonPublished  = "Published"
)

// site is where an application stands.
type site struct {
	// Live is empty while there is no live primary, or the application is on its way from there.
	Live    string
	Lineage string
	Epoch   int64
	// Ready means that it runs there.
	Ready bool
	// Clusters are its policy's.
	Clusters []string
}

func siteOf(drpc *dr.DRPlacementControl) (s site) {
	status, ledger := &drpc.Status, drpc.Status.Protection
	if ledger == nil {
		return s
	}
	s.Clusters = dr.ClusterNames(ledger.Clusters)
	if ledger.Live == nil || ledger.Pending != nil || status.ObservedGeneration != drpc.Generation {
		return s
	}
	s.Live, s.Lineage, s.Epoch = ledger.Live.Cluster, ledger.Lineage, ledger.Live.Epoch.Number
	s.Ready = meta.IsStatusConditionTrue(status.Conditions, dr.ConditionAvailable) && meta.IsStatusConditionTrue(status.Conditions, dr.ConditionWorkloadsReady)
	return s
}

// plan says what to publish for an application.
type plan struct {
	// route is the next status.traffic. It is nil until the application has first been ready.
	route *dr.TrafficStatus
	// publish is false if there is no route, or its names are no longer granted.
	publish bool
	// webhook is nil if none is to be called.
	webhook *url.URL
	// fault is what is wrong with the spec, and waiting why the route is not yet that of the spec and the live primary.
	fault, waiting conditions.Condition
}

// decide changes the route only to a cluster on which the application is ready. A fault holds up
// no more than it must, so that a bad edit on a quiet day does not keep traffic on a dead site.
func decide(drpc *dr.DRPlacementControl, granted grant, now time.Time) plan {
	spec, at := drpc.Spec.Traffic, siteOf(drpc)
	p, last := plan{route: drpc.Status.Traffic}, cmp.Or(drpc.Status.Traffic, &dr.TrafficStatus{})
	hostnames, hostnameFault := parseHostnames(spec.Hostnames)
	if hostnameFault = cmp.Or(hostnameFault, granted.checkHostnames(hostnames)); !hostnameFault.IsZero() {
		hostnames = last.Hostnames
	}
	addresses, addressFault := addressesByCluster(spec, hostnames, at.Clusters)
	own, addressed := addresses[at.Live]
	usable := addressed && (hostnameFault.IsZero() || p.route != nil) && granted.checkHostnames(hostnames).IsZero()
	current := p.route != nil && last.Cluster == at.Live && slices.Equal(last.Hostnames, hostnames) && slices.Equal(last.Addresses, own)
	switch {
	case current:
	case at.Ready && usable:
		p.route = &dr.TrafficStatus{
			Cluster: at.Live, PreviousCluster: last.Cluster, Lineage: at.Lineage, Epoch: at.Epoch,
			Time: metav1.NewMicroTime(now.Truncate(time.Microsecond)), Hostnames: hostnames, Addresses: own,
		}
	case p.route == nil:
		p.waiting = conditions.Unknown(reasonNotReady, "nothing is published until the application is ready")
	default:
		p.waiting = conditions.Unknown(reasonNotReady, "traffic stays with %s until the application is ready where it is to run", last.Cluster)
	}
	p.publish = p.route != nil && granted.checkHostnames(p.route.Hostnames).IsZero()

	var webhookFault conditions.Condition
	if spec.Webhook != nil {
		target, fault := parseWebhook(spec.Webhook.URL)
		if fault.IsZero() {
			fault = granted.checkWebhook(target)
		}
		if webhookFault = fault; fault.IsZero() && p.publish {
			p.webhook = target
		}
	}
	p.fault = both(both(hostnameFault, addressFault), webhookFault)
	return p
}

// addressesByCluster has an entry for each of the policy's clusters that traffic could be sent to. A webhook alone needs no addresses.
func addressesByCluster(spec *dr.Traffic, hostnames, clusters []string) (_ map[string][]string, fault conditions.Condition) {
	addresses, listed := map[string][]string{}, map[string]bool{}
	for _, entry := range spec.Clusters {
		name := strings.ToLower(strings.TrimSpace(entry.Cluster))
		parsed, err := parseAddresses(entry.Addresses, hostnames)
		switch listed[name] = true; {
		case len(clusters) > 0 && !slices.Contains(clusters, name):
			fault = both(fault, invalid("clusters", "%q is not one of the policy's clusters: choose from %s", entry.Cluster, strings.Join(clusters, ", ")))
		case err != nil:
			fault = both(fault, invalid("clusters["+name+"].addresses", "%v", err))
		default:
			addresses[name] = parsed
		}
	}
	for _, name := range clusters {
		switch {
		case listed[name]:
		case len(spec.Hostnames)+len(hostnames) == 0:
			addresses[name] = nil
		default:
			fault = both(fault, invalid("clusters", "%s has no addresses, so the names could not follow the application there: add them", name))
		}
	}
	return addresses, fault
}

func invalid(field, format string, args ...any) conditions.Condition {
	fault := conditions.Stalled(dr.ReasonTrafficInvalid, format, args...)
	fault.Message = "spec.traffic." + field + ": " + fault.Message
	return fault
}
