package decide

import (
	"testing"

	"github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestDamageShowsOnPointsAndProtection(t *testing.T) {
	g := gomega.NewWithT(t)
	damage := Damage{"east": {Points: []string{"1-a-2", "1-a-1"}}, "west": {Points: []string{"1-a-1"}}}
	points := []dr.Point{{ID: "1-a-3", Damaged: true}, {ID: "1-a-2"}, {ID: "1-a-1"}}
	g.Expect(damage.mark(points)).To(gomega.Equal([]dr.Point{{ID: "1-a-3"}, {ID: "1-a-2"}, {ID: "1-a-1", Damaged: true}}))
	g.Expect(damage.problem()).To(gomega.BeZero())
	g.Expect(Damage{"east": {}, "west": {Newest: true}}.problem().Message).To(gomega.ContainSubstring("in store west is damaged"))
}
