package vrg

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestEachGroupCountsOnceWhileItsLastOrderIsNew(t *testing.T) {
	g, start := NewWithT(t), time.Now()
	shop, blog, wiki := client.ObjectKey{Name: "shop"}, client.ObjectKey{Name: "blog"}, client.ObjectKey{Name: "wiki"}
	var recent recentOrders
	for i, group := range []client.ObjectKey{shop, blog, wiki, shop} {
		recent.add(group, start.Add(time.Duration(i)*time.Second))
	}
	g.Expect(recent.count(start.Add(recentFor))).To(Equal(3))
	recent.remove(wiki)
	g.Expect(recent.count(start.Add(recentFor))).To(Equal(2))
	g.Expect(recent.count(start.Add(recentFor + time.Second))).To(Equal(1))
	g.Expect(recent.count(start.Add(2 * recentFor))).To(BeZero())
}
