package resources

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// warnOfVelerosLabel names an object that is left out for a label which was not written for Lifeboat.
func (c *capture) warnOfVelerosLabel(item Item) {
	switch kind := item.GroupKind(); {
	case !v1alpha1.ExcludedForVelero(&metav1.ObjectMeta{Labels: item.Labels}), kind == rewrite.Namespace, ControlledByWorkload(item) && kind != rewrite.Claim:
	case c.selector.skip != nil && c.selector.skip(item):
	case kind == rewrite.Claim:
		c.warnings.add("the data in PVC %s/%s is left out for the label %s", item.Namespace, item.Name, v1alpha1.LabelVeleroExclude)
	default:
		c.warnings.add("%s is left out for its label %s", item.Ref, v1alpha1.LabelVeleroExclude)
	}
}
