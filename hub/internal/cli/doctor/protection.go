package doctor

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func (f Facts) policy(policy *dr.DRPolicy) []Finding {
	check := exam{"policy", policy.Name}
	findings := []Finding{check.ok("valid")}
	if valid := conditions.Of(policy.Status.Conditions, dr.ConditionValidated); !valid.IsTrue() {
		findings[0] = check.found(Problem, cmp.Or(valid.Message, "it has not been validated"), "fix the cluster or the store that it names, or create another DRPolicy")
	}
	return append(findings, f.storageClasses(policy)...)
}

// storageClasses compares a policy's clusters, since a volume is restored into the class of the same name.
func (f Facts) storageClasses(policy *dr.DRPolicy) (findings []Finding) {
	check, all := exam{"storage classes", policy.Name}, sets.New[string]()
	for _, name := range policy.Spec.ClusterNames() {
		if inventory := f.Agents[name].Inventory; inventory != nil {
			all.Insert(inventory.StorageClasses...)
		}
	}
	for _, name := range policy.Spec.ClusterNames() {
		switch inventory := f.Agents[name].Inventory; {
		case inventory == nil:
			findings = append(findings, check.found(Warning, name+" has not reported its own", "check its link and its agent"))
		case len(inventory.StorageClasses) == 0:
			findings = append(findings, check.found(Problem, name+" has none", "install storage there, with the class names of its peers"))
		case len(inventory.StorageClasses) < all.Len():
			findings = append(findings, check.found(Warning, name+" lacks "+list(sets.List(all.Clone().Delete(inventory.StorageClasses...))),
				"create a StorageClass of the same name there, if a protected PVC uses it"))
		}
	}
	if len(findings) == 0 {
		return []Finding{check.ok("every cluster has %s", list(sets.List(all)))}
	}
	return findings
}

// applications names only those that need attention, since there may be thousands.
func (f Facts) applications() (findings []Finding) {
	sites := application.SitesOf(values(f.Clusters), values(f.DRClusters))
	for i := range f.Applications {
		app := &f.Applications[i]
		check := exam{"application", app.Namespace + "/" + app.Name}
		remedy := fmt.Sprintf("see kubectl lifeboat -n %s describe %s", app.Namespace, app.Name)
		switch failover, wait := application.FailoverTo(app, sites, ""), application.WaitOf(app); {
		case wait != nil && wait.OnPerson:
			findings = append(findings, check.found(Problem, wait.Message, remedy))
		case failover.Possible == application.No && wait.Fault() && wait.Message != failover.Why:
			findings = append(findings, check.found(Problem, "it can't fail over: "+failover.Why+", and "+wait.Message, remedy))
		case failover.Possible == application.No:
			findings = append(findings, check.found(Problem, "it can't fail over: "+failover.Why, remedy))
		case wait.Refused():
			findings = append(findings, check.found(Problem, wait.Message, remedy))
		case wait != nil:
			findings = append(findings, check.found(Warning, wait.Message, remedy))
		}
	}
	return append(findings, exam{"application", "all"}.ok("%d of %d are settled and protected", len(f.Applications)-len(findings), len(f.Applications)))
}

func values[T any](index map[string]*T) (items []T) {
	for _, item := range index {
		items = append(items, *item)
	}
	return items
}
