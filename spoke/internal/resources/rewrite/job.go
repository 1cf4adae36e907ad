package rewrite

import (
	"cmp"
	"maps"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Finished reports whether the object is a Job whose outcome is decided.
func Finished(object *unstructured.Unstructured) bool {
	if object.GroupVersionKind().GroupKind() != job {
		return false
	}
	status := at(object.Object, "status")
	return trueCondition(status, batchv1.JobComplete, batchv1.JobFailed, batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget) != nil
}

// trueCondition returns the first of those conditions that is true, or nil.
func trueCondition(status fields, types ...batchv1.JobConditionType) fields {
	for _, wanted := range types {
		for _, condition := range all(status, "conditions") {
			if text(condition, "type") == string(wanted) && text(condition, "status") == "True" {
				return condition
			}
		}
	}
	return nil
}

// finalStatus completes a finished Job's status. The API server takes it only with no pods, with both times, and with two
// conditions. The second comes once the pods are gone, and older clusters don't write the first.
func finalStatus(status fields) fields {
	outcome := []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}
	failure := []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}
	failed := trueCondition(status, failure...) != nil
	if failed {
		outcome = failure
	}
	decided := trueCondition(status, outcome...)
	var conditions []any
	for _, conditionType := range outcome {
		condition := trueCondition(status, conditionType)
		if condition == nil {
			condition = maps.Clone(decided)
			condition["type"] = string(conditionType)
		}
		conditions = append(conditions, condition)
	}
	drop(status, "active", "ready", "terminating", "uncountedTerminatedPods")
	ended := text(decided, "lastTransitionTime")
	status["conditions"], status["startTime"] = conditions, cmp.Or(text(status, "startTime"), ended)
	if !failed {
		status["completionTime"] = cmp.Or(text(status, "completionTime"), ended)
	}
	return status
}

// Suspend keeps a Job from running before it has its status, and reports whether it was suspended already.
func Suspend(finished *unstructured.Unstructured) (was bool) {
	if spec := at(finished.Object, "spec"); spec != nil {
		was, spec["suspend"] = spec["suspend"] == true, true
	}
	return was
}
