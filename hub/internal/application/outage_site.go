package application

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat-dr/lifeboat/deploy"
)

// listed is how many applications a site's outage names one by one.
const listed = 5

// BySite sums up applications' outages, of which any may be nil: one for each cluster and impact, the worst first.
func BySite(outages []*Outage) (sites []Outage) {
	outages = slices.DeleteFunc(slices.Clone(outages), func(o *Outage) bool { return o == nil })
	together := func(a, b *Outage) int { return cmp.Or(a.Rank()-b.Rank(), cmp.Compare(a.Cluster, b.Cluster)) }
	slices.SortFunc(outages, func(a, b *Outage) int {
		return cmp.Or(together(a, b), cmp.Compare(a.application.Namespace, b.application.Namespace), cmp.Compare(a.application.Name, b.application.Name))
	})
	for len(outages) > 0 {
		end := slices.IndexFunc(outages, func(o *Outage) bool { return together(outages[0], o) != 0 })
		if end < 0 {
			end = len(outages)
		}
		sites, outages = append(sites, merge(outages[:end])), outages[end:]
	}
	for i, site := range sites {
		// What shows that a site is up may come from only some of its applications.
		if site.Impact == Down && slices.ContainsFunc(sites, func(other Outage) bool { return other.Cluster == site.Cluster && other.Impact == OutOfContact }) {
			sites[i].Notes = append(slices.Clip(site.Notes), "Other applications on "+site.Cluster+" seem to be running: see below.")
		}
	}
	return sites
}

func merge(group []*Outage) Outage {
	first := *group[0]
	if len(group) == 1 {
		first.Message = first.hitting(first.application.String())
		return first
	}
	site := Outage{Impact: first.Impact, Cluster: first.Cluster, Since: first.Since, state: first.state, notLinked: first.notLinked, Message: first.hitting(fmt.Sprintf("%d applications", len(group)))}
	var movable []*Outage
	for _, o := range group {
		switch site.fence = cmp.Or(site.fence, o.fence); {
		case o.failover != "":
			movable, site.Alternatives = append(movable, o), append(site.Alternatives, o.failover)
			for _, note := range o.Notes {
				site.Notes = append(site.Notes, o.application.String()+": "+note)
			}
		case o.Impact == NoStandby && len(o.Commands) == 0:
			site.Advice = o.Advice
		default:
			site.Notes = append(site.Notes, strings.Join(append([]string{o.application.String() + ":", o.Advice}, o.Commands...), " "))
		}
	}
	if len(movable) > 0 {
		site.offer("they are", evacuation(movable))
		worst := slices.MinFunc(movable, byLoss)
		if site.WouldLose, site.LostAfter = worst.WouldLose, worst.LostAfter; worst.LostAfter != nil {
			site.WouldLose = "at most " + worst.WouldLose
		}
	}
	if more := len(site.Notes) - listed; more > 0 {
		site.Notes = append(site.Notes[:listed], fmt.Sprintf("kubectl lifeboat describe has such notes on %d more.", more))
	}
	if len(site.Alternatives) > listed {
		site.Alternatives = nil
	}
	return site
}

// evacuation names a namespace if that covers all the applications, since a tenant can move no others.
func evacuation(applications []*Outage) string {
	command, namespace := "kubectl lifeboat evacuate "+applications[0].Cluster+" --failover", applications[0].application.Namespace
	if namespace == deploy.Namespace || slices.ContainsFunc(applications, func(o *Outage) bool { return o.application.Namespace != namespace }) {
		return command
	}
	return command + " -n " + namespace
}

// byLoss puts the greatest loss first.
func byLoss(a, b *Outage) int {
	if a.LostAfter != nil && b.LostAfter != nil {
		return a.LostAfter.Compare(b.LostAfter.Time)
	}
	rank := func(o *Outage) int { return map[string]int{loseUnknown: -1, loseNothing: 1}[o.WouldLose] }
	return rank(a) - rank(b)
}
