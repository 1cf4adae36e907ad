package promotion

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

func TestAPointWithoutAnAPIGroupIsNotRestoredInSilence(t *testing.T) {
	g, gap := NewWithT(t), resources.Gap{Ref: resources.Ref{Group: "route.openshift.io"}, Reason: "down"}
	g.Expect(shortfall(resources.Restored{})).To(Succeed())
	g.Expect(shortfall(resources.Restored{Gaps: []resources.Gap{gap}})).To(MatchError(ContainSubstring("API group route.openshift.io")))
}
