package drill

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

func TestAFaultOfTheRestoreFailsTheDrill(t *testing.T) {
	g := NewWithT(t)
	g.Expect(shortfall(resources.Restored{Warnings: []string{"it gets another class"}})).To(Succeed())
	g.Expect(shortfall(resources.Restored{Faults: []string{"it is not linked to its owner"}})).To(MatchError(ContainSubstring("not linked to its owner")))
}
