package recoverypoint

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestTheNewestLineageIsFoundByItsName(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	_, stores := startStores(t, "near")
	near, _ := stores.Get("near")
	of := func(name, lineage string) Prefix { return Prefix{Namespace: "shop", Name: name, Lineage: lineage} }
	commit := func(p Prefix, id dr.PointID, captured int64) {
		record := sample(id)
		record.CaptureTime, record.Live = metav1.NewTime(time.Unix(captured, 0)), &dr.Promotion{Epoch: id.Epoch(), Cluster: "east"}
		g.Expect(p.Commit(ctx, near, record)).To(Succeed())
	}
	web := of("web", "new")
	commit(of("web-2", "aa"), "1-a-1", 900)
	g.Expect(web.NewestLineage(ctx, near)).To(BeZero())

	g.Expect(near.Put(ctx, of("web", "cc").key("1-a-1"), []byte("junk"))).To(Succeed())
	g.Expect(web.NewestLineage(ctx, near)).To(Equal(Lineage{StoredLineage: &dr.StoredLineage{ID: "cc"}}))

	commit(of("web", "aa"), "7-a-1", 100)
	commit(of("web", "bb"), "1-a-9", 200)
	commit(of("web", "bb"), "2-b-1", 300)
	later := dr.Promotion{Epoch: dr.Epoch{Number: 3, ID: "c"}, Cluster: "west", BasePoint: "2-b-1"}
	g.Expect(of("web", "bb").WriteEpochMarker(ctx, near, later)).To(Succeed())
	g.Expect(web.NewestLineage(ctx, near)).To(And(
		HaveField("ID", "bb"), HaveField("Newest.ID", dr.PointID("2-b-1")), HaveField("Live", &later), HaveField("Volumes", HaveLen(1))))
}

func TestTheNewestConsistentPointIsKeptAndFound(t *testing.T) {
	g, ctx, prefix := NewWithT(t), t.Context(), Prefix{Namespace: "shop", Name: "web", Lineage: "11"}
	epoch := dr.Epoch{Number: 1, ID: "a"}
	var points []dr.Point
	for sequence := range int64(9) {
		points = append(points, dr.Point{ID: dr.NewPointID(epoch, sequence+1), NotCrashConsistent: sequence > 2})
	}
	_, stores := startStores(t, "near")
	near, _ := stores.Get("near")
	for _, point := range Kept(dr.History{Last: 2}, points) {
		record := sample(point.ID)
		record.Point = point
		g.Expect(prefix.Commit(ctx, near, record)).To(Succeed())
	}
	g.Expect(prefix.Find(ctx, stores, Query{Stores: []string{"near", "gone"}, Live: dr.Promotion{Epoch: epoch}, ConsistentOnly: true})).To(And(
		HaveField("ID", dr.PointID("1-a-3")), HaveField("Inconsistent.ID", dr.PointID("1-a-9")), HaveField("Unreached", ConsistOf("gone"))))
}
