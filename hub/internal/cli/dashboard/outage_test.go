package dashboard_test

import (
	"errors"
	"testing"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/dashboard"
)

const (
	asTenant     = " -n shop --as alice --as-group shop-operators"
	failoverShop = "kubectl lifeboat failover shop -n shop --to west"
	evacuateEast = "kubectl lifeboat evacuate east --failover"
)

// incident is a lab in which shop, a tenant's with an interval of an hour, and wiki run on east, and blog on west.
type incident struct {
	*world
	lab              *lab.Lab
	shop, wiki, blog *app.App
}

// The hub manager runs without leader election, so that its lease is only its heartbeat. Each step builds on those before it.
func TestAnOutageInALab(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	l := lab.ForTest(t, lab.Options{HubFlags: []string{"--leader-elect=false"}})
	fleet, err := app.Connect(l)
	g.Expect(err).NotTo(HaveOccurred())
	i := incident{lab: l, shop: fleet.New("shop"), wiki: fleet.New("wiki"), blog: fleet.New("blog")}
	i.shop.Policy, i.blog.Preferred = "hourly", lab.West
	i.wiki.WithoutGitOps()
	g.Expect(l.Cluster(lab.Hub).ApplyYAML(ctx, []byte(`apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata: {name: hourly}
spec: {drClusters: [east, west], schedulingInterval: 1h}`))).To(Succeed())
	for _, a := range []*app.App{i.shop, i.wiki, i.blog} {
		a.StorageClass = "standard"
		g.Expect(a.Deploy(ctx)).To(Succeed())
	}
	g.Expect(l.Cluster(lab.Hub).Apply(ctx, l.Root().Deploy("examples", "tenant.yaml"))).To(Succeed())
	i.world = &world{cluster: l.Cluster(lab.Hub), hub: fleet.Hub, browser: newBrowser(t, l.Root())}
	for _, a := range []*app.App{i.shop, i.wiki, i.blog} {
		g.Expect(a.Await(ctx, app.Settled(dr.PhaseDeployed), app.IsTrue(dr.ConditionWorkloadsReady))).Error().NotTo(HaveOccurred())
	}

	_ = t.Run("all is stale without the hub manager", i.allIsStale) && t.Run("those that are down come first", i.downComesFirst) &&
		t.Run("a tenant is told too", i.aTenantIsTold) && t.Run("the command ends it", i.theCommandEndsIt)
}

func (i incident) openAsTenant(t *testing.T) *page {
	config := i.cluster.Config()
	config.Impersonate = rest.ImpersonationConfig{UserName: "alice", Groups: []string{"shop-operators"}}
	return i.open(t, config, dashboard.Scope{Namespace: "shop"})
}

// fails runs a command that must exit with 1.
func (i incident) fails(t *testing.T, command string) string {
	t.Helper()
	output, code := shell.New(t, i.lab).Try(command)
	NewWithT(t).Expect(code).To(Equal(1), command)
	return output
}

func (i incident) allIsStale(t *testing.T) {
	p := i.open(t, i.cluster.Config(), everywhere)
	p.shows("#headline", "Every application is protected")
	p.shows("#pulse", "Live")
	p.shows("#coverage", "Replicated: 3 namespaces, 3 PVCs", "Namespace default on east")
	p.photograph(t, "well", 1200)
	p.Expect(errors.Join(i.lab.Process(lab.Hub, lab.Lifeboat).Stop(), i.lab.Kill(lab.East))).To(Succeed())

	p.shows("#outage", "The hub manager is not running", "stale")
	p.Expect(p.texts("body")).To(ConsistOf(And(ContainSubstring("Not live"), Not(MatchRegexp("is alive|is protected|Yes, to")))))
	p.photograph(t, "stale", 1200)
	p.fitsAPhone(t, "stale")
	i.openAsTenant(t).shows("#outage", "The hub manager is not running")
	for _, command := range []string{"kubectl lifeboat status -A", "kubectl lifeboat status" + asTenant} {
		p.Expect(i.fails(t, command)).To(And(HavePrefix("The hub manager is not running"), Not(ContainSubstring("Yes"))))
	}
}

func (i incident) downComesFirst(t *testing.T) {
	p := i.open(t, i.cluster.Config(), everywhere)
	p.Expect(i.lab.Start(t.Context(), lab.Hub)).To(Succeed())
	p.shows("#site-outages .trouble", "Cluster east does not answer, so 2 applications may be down", "would lose at most what was written after", evacuateEast)
	p.shows("#pulse", "Live")
	p.Eventually(p.texts).WithArguments(rows).Should(HaveExactElements(
		MatchRegexp(`^(wiki|shop) .*may be down.*would lose what was written after.*kubectl lifeboat failover \w+ -n \S+ --to west`),
		MatchRegexp(`^(wiki|shop) .*may be down.*would lose what was written after.*kubectl lifeboat failover \w+ -n \S+ --to west`),
		And(MatchRegexp("^blog .*no standby"), Not(ContainSubstring("kubectl"))),
	))
	p.Expect(p.texts(".flow.trouble:not(.flowing)")).To(ConsistOf("2 applications to west, interrupted", "1 application to east, interrupted"))
	p.Expect(p.texts("main")).NotTo(ContainElement(ContainSubstring("spec.lost")))
	p.photograph(t, "outage", 1200)
	p.fitsAPhone(t, "outage")
	p.shows(rows, "shop", "Runs on east", "Can fail over Yes, to west")

	lead := "Cluster east does not answer, so 2 applications may be down"
	p.Expect(i.fails(t, "kubectl lifeboat status -A")).To(And(HavePrefix(lead), ContainSubstring("\n  "+evacuateEast+"\n"), MatchRegexp(`(?s)NAMESPACE.*wiki.*shop.*blog`)))
	p.Expect(i.fails(t, "kubectl lifeboat status -A -o json")).To(And(ContainSubstring(`"impact": "Down"`), ContainSubstring(evacuateEast)))
	p.Expect(i.fails(t, "kubectl lifeboat doctor")).To(MatchRegexp(`^RESULT.*\nProblem +outage +east +` + lead + `.*would lose.*\n.*\n +` + evacuateEast + `\n`))
	sh := shell.New(t, i.lab)
	p.Expect(sh.Run("kubectl lifeboat describe shop -n shop")).To(MatchRegexp(`^Cluster east does not answer.*\nA failover would lose.*\n.*\n  ` + failoverShop))
	p.Expect(sh.Run("kubectl lifeboat describe blog -n blog")).To(And(ContainSubstring("Nothing needs to move"), Not(ContainSubstring("lifeboat failover"))))
}

func (i incident) aTenantIsTold(t *testing.T) {
	p := i.openAsTenant(t)
	p.shows(rows+".trouble", "shop", "/ 1h", "may be down", failoverShop)
	p.shows("#headline", "1 of 1 applications needs attention")
	p.shows(".site.trouble", "east", "does not answer")
	p.do(chromedp.WaitNotPresent(".flowing", chromedp.ByQuery))
	p.Expect(i.fails(t, "kubectl lifeboat status"+asTenant)).To(And(HavePrefix("Cluster east does not answer"), ContainSubstring(failoverShop)))
}

func (i incident) theCommandEndsIt(t *testing.T) {
	p := i.open(t, i.cluster.Config(), everywhere)
	p.shows("#site-outages .command", "evacuate")
	steps := shell.New(t, i.lab).Run(p.texts("#site-outages .command")[0] + " --yes")
	p.Expect(steps).To(And(ContainSubstring("2 of 2 applications have left east"), Not(MatchRegexp("to answer|does not answer"))))
	p.shows("#site-outages", "there is no standby for 3 applications")
	p.Expect(p.texts(".command")).To(BeEmpty())
}
