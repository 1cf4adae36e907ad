package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
)

// Parts of the policy's CEL expression. The only updates that it sees are those of a scale subresource.
const (
	celLabels  = "object.metadata.?labels.orValue({})"
	celPod     = "request.resource.resource == 'pods'"
	celScaling = "request.operation == 'UPDATE'"
	celNoMore  = "object.?spec.?replicas.orValue(0) <= oldObject.?spec.?replicas.orValue(0)"
	// celOwners are the workload that is scaled, or the owners of what is created.
	celOwners = "(" + celScaling + " ? [object.metadata.uid] : object.metadata.?ownerReferences.orValue([]).map(o, o.uid))"
)

// refusals says what a stopped copy's policy refuses.
type refusals struct {
	// selector picks the copy's pods. If it is empty, no workload is scaled up either. It is nil if only owners and claims tell them.
	selector labels.Selector
	// owners are not scaled up, and get no new pods or workloads.
	owners []string
	// spared are the site-local workloads, which selector does not cover.
	spared []string
	// claims get no new pods.
	claims []string
}

// admitted is the CEL expression that holds for a request which would start nothing of the copy.
func (r refusals) admitted() string {
	var refused []string
	if r.selector != nil {
		selected := celPod + " && " + celSelector(r.selector)
		if r.selector.Empty() {
			selected = "(" + celPod + " || " + celScaling + ")"
		}
		refused = append(refused, fmt.Sprintf("%s && !%s && !%s", selected, celLabelIn(lifeboatv1.LabelSiteLocal, []string{"true", "True", "TRUE"}), celOwnedBy(r.spared)))
	}
	if len(r.owners) > 0 {
		refused = append(refused, celOwnedBy(r.owners))
	}
	if len(r.claims) > 0 {
		refused = append(refused, celPod+` && object.spec.?volumes.orValue([]).exists(v, has(v.persistentVolumeClaim) && `+
			`(request.namespace + "/" + v.persistentVolumeClaim.claimName) in `+celList(r.claims)+")")
	}
	return fmt.Sprintf("(%q in %s || %s && %s || !(%s))", moverlabels.OwnerLabel, celLabels, celScaling, celNoMore, cmp.Or(strings.Join(refused, " || "), "false"))
}

func celOwnedBy(owners []string) string {
	return celOwners + ".exists(uid, uid in " + celList(owners) + ")"
}

func celLabelIn(key string, values []string) string {
	return fmt.Sprintf("(%q in %s && object.metadata.labels[%[1]q] in %[3]s)", key, celLabels, celList(values))
}

// celSelector translates what a LabelSelector can say.
func celSelector(selector labels.Selector) string {
	requirements, selectable := selector.Requirements()
	terms := []string{strconv.FormatBool(selectable)}
	for _, r := range requirements {
		term := fmt.Sprintf("(%q in %s)", r.Key(), celLabels)
		if values := r.ValuesUnsorted(); len(values) > 0 {
			term = celLabelIn(r.Key(), values)
		}
		if slices.Contains([]selection.Operator{selection.NotIn, selection.NotEquals, selection.DoesNotExist}, r.Operator()) {
			term = "!" + term
		}
		terms = append(terms, term)
	}
	// A selector's order is not stable where it has one key twice, and each new expression would be written.
	return strings.Join(slices.Sorted(slices.Values(terms)), " && ")
}

func celList(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range slices.Sorted(slices.Values(values)) {
		quoted[i] = strconv.Quote(value)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
