package validate

import (
	"fmt"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// Plan finds the faults in a DRPlan's spec that the API server can't.
func Plan(spec lifeboatv1.DRPlanSpec, tenant string) (f Faults) {
	f.patterns("spec.namespaces", spec.Namespaces, func(field, name string) { f.namespace(field, name, tenant) })
	f.selector("spec.selector", &spec.Selector)
	for i := range spec.Waves {
		f.selector(fmt.Sprintf("spec.waves[%d].selector", i), &spec.Waves[i].Selector)
	}
	return f
}

// Drill does the same for a DRDrill's.
func Drill(spec lifeboatv1.DRDrillSpec) (f Faults) {
	if spec.Check != nil {
		f.selector("spec.check.podSelector", spec.Check.PodSelector)
	}
	return f
}
