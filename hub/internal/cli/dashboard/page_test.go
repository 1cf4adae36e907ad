package dashboard_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/dashboard"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const rows = "#applications .row"

var everywhere = dashboard.Scope{Namespace: "default"}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// Each step builds on the hub that those before it left.
func TestThePageInChromium(t *testing.T) {
	w := newWorld(t)
	_ = t.Run("follows the hub", w.followsTheHub) && t.Run("shows markup as text", w.showsMarkupAsText) &&
		t.Run("shows schedules, causes and the last good backup", w.showsJobs) &&
		t.Run("says when it is not live", w.saysWhenItIsNotLive) && t.Run("copes with 1000 applications", w.copesWithACrowd) &&
		t.Run("shows a tenant its part", w.showsATenantItsPart)
}

func (p *page) hears(name string, heard conditions.Condition) {
	cluster := &clusterv1.ManagedCluster{ObjectMeta: named("", name)}
	p.report(cluster, func() { heard.Set(&cluster.Status.Conditions, lifeboatv1.ConditionAgentReady, 1) })
}

func (w *world) followsTheHub(t *testing.T) {
	p, alive := w.open(t, w.cluster.Config(), everywhere), conditions.True("HeartbeatSeen", "Alive")
	p.shows("#empty", "No application is protected yet")
	p.hears("east", alive)
	p.hears("west", alive)
	p.Expect(w.protect(t.Context(), "shop", "orders", asItIs)).To(Succeed())
	p.shows(rows+".well", "orders shop", "east", "/ 1h", "Yes, to west")
	p.shows(".flow.flowing.rightward", "1 application to west")

	p.hears("east", conditions.False("AgentSilent", "Silent"))
	p.shows(".site.trouble", "east", "does not answer")
	p.shows(rows+".trouble", "Cluster east does not answer", "Yes, to west", "kubectl lifeboat failover orders -n shop --to west")

	orders := &dr.DRPlacementControl{ObjectMeta: named("shop", "orders")}
	p.Expect(w.hub.Patch(t.Context(), orders, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"action":"Failover","failoverCluster":"west"}}`)))).To(Succeed())
	p.report(orders, func() {
		orders.Status.ObservedGeneration = orders.Generation
		orders.Status.Transfer = &dr.Transfer{BytesDone: 1 << 20, BytesTotal: 1 << 30}
		orders.Status.Protection.Run = &dr.ActionRun{Action: dr.ActionFailover, StartTime: metav1.NowMicro()}
		orders.Status.Protection.Pending = &dr.PendingPromotion{Stage: dr.StagePromoting, Promotion: dr.Promotion{Cluster: "west", Cause: dr.CauseFailover}}
	})
	p.shows(rows+".moving", "east → west", "Failover for", "1.0 MiB of 1.0 GiB")
	p.shows(".action .current", "Restore and promote")
	p.report(orders, func() {
		ledger := orders.Status.Protection
		ledger.Live, ledger.Pending = &ledger.Pending.Promotion, nil
	})
	p.shows(".action .done", "Restore and promote")
	p.shows(".flow.leftward", "1 application to east")

	drill := &lifeboatv1.DRDrill{ObjectMeta: named("shop", "weekly")}
	p.report(drill, func() {
		drill.Status.Phase, drill.Status.Cluster = lifeboatv1.PhaseCompleted, "west"
		drill.Status.RecoveryTime, drill.Status.DataAge = &metav1.Duration{Duration: 4 * time.Second}, &metav1.Duration{Duration: time.Minute}
	})
	p.shows("#drills .well", "shop/weekly", "orders recovered on west in 4s")

	p.hears("east", alive)
	p.Expect(w.hub.Delete(t.Context(), orders)).To(Succeed())
	p.Eventually(p.texts).WithArguments(rows).Should(BeEmpty())
}

func (w *world) showsMarkupAsText(t *testing.T) {
	const markup = `<img src=x onerror="throw 1"></p><script>throw 2</script>&amp;`
	p := w.open(t, w.cluster.Config(), everywhere)
	p.Expect(w.protect(t.Context(), "shop", "odd", func(status *dr.DRPlacementControlStatus) {
		status.Protection.Live.Cluster = "<u>east</u>"
		conditions.False("HookFailed", "%s\n\ndata: %0*d", markup, 5000, 0).Set(&status.Conditions, dr.ConditionProtected, 1)
	})).To(Succeed())
	backup := &lifeboatv1.Backup{ObjectMeta: named("shop", "nightly")}
	p.report(backup, func() { backup.Status.Phase, backup.Status.Message = lifeboatv1.PhaseFailed, markup })

	p.shows(rows, "<u>east</u>", markup+" data: 000")
	p.shows(".site", "<u>east</u>")
	p.shows("#backups .trouble", "shop/nightly", markup)
	p.Expect(p.number(`document.querySelectorAll('main img, main script, main u').length`)).To(BeZero())
	p.Expect(p.number(`document.documentElement.scrollWidth - innerWidth`)).To(BeNumerically("<=", 0), "long text widens the page")
}

func (w *world) showsJobs(t *testing.T) {
	p := w.open(t, w.cluster.Config(), everywhere)
	drill := func(name string, ready conditions.Condition, next *metav1.Time) {
		drill := &lifeboatv1.DRDrill{ObjectMeta: named("shop", name), Spec: lifeboatv1.DRDrillSpec{DRPCRef: lifeboatv1.LocalReference{Name: "orders"}}}
		p.Expect(w.hub.Create(t.Context(), drill)).To(Succeed())
		p.report(drill, func() {
			drill.Status.NextScheduleTime = next
			ready.Set(&drill.Status.Conditions, lifeboatv1.ConditionReady, 1)
		})
	}
	drill("mistyped-schedule", conditions.False("Invalid", "spec.schedule: expected exactly 5 fields"), nil)
	drill("yearly", conditions.True("Active", "It runs on schedule"), &metav1.Time{Time: time.Date(2099, 6, 15, 0, 0, 0, 0, time.UTC)})
	p.shows("#drills .trouble", "mistyped-schedule", "Invalid", "expected exactly 5 fields")
	p.shows("#drills .job", "yearly", "Scheduled", "Next run", "2099")

	backup := func(name string, phase lifeboatv1.Phase, message string) {
		backup := &lifeboatv1.Backup{ObjectMeta: named("shop", name), Spec: lifeboatv1.BackupSpec{Cluster: "east", Bucket: "frankfurt"}}
		p.Expect(w.hub.Create(t.Context(), backup)).To(Succeed())
		p.report(backup, func() { backup.Status.Phase, backup.Status.Message = phase, message })
	}
	for i := range 8 {
		backup(fmt.Sprint("hourly-", i), lifeboatv1.PhaseFailed, "pre hook lock failed: "+strings.Repeat("retrying ", 20)+"the disk is full")
	}
	backup("good", lifeboatv1.PhaseCompleted, "")
	p.shows("#backups .well", "shop/good")
	p.shows("#backups .trouble", "the disk is full")
	p.shows("#backups .bar", "8 of 10")
	p.do(chromedp.Evaluate(`document.querySelector('#backups button').click()`, nil))
	p.Eventually(p.texts).WithArguments("#backups .job").Should(HaveLen(10))
	p.fitsAPhone(t, "jobs")
	p.Expect(p.number(`[...document.querySelectorAll('.note')].filter(note => note.scrollHeight > note.clientHeight + 1).length`)).To(BeZero(), "a message is cut off")
}

func (w *world) saysWhenItIsNotLive(t *testing.T) {
	p := w.open(t, w.cluster.Config(), everywhere)
	p.shows(rows, "odd")
	p.Expect(w.cluster.Kill()).To(Succeed())
	p.shows("#outage", "Lost the hub")
	p.Expect(p.texts("#outage")).To(ConsistOf(HaveSuffix("Retrying. Details")), "the raw error is folded away")
	p.fitsAPhone(t, "lost-hub")
	p.Expect(p.texts(rows)).To(HaveLen(1), "what was last known")
	_, err := dashboard.Listen(t.Context(), w.cluster.Config(), everywhere, 0)
	p.Expect(err).To(MatchError(ContainSubstring("cannot read the hub")))

	p.Expect(w.cluster.Start(t.Context())).To(Succeed())
	p.Eventually(w.hub.Delete).WithArguments(t.Context(), &dr.DRPlacementControl{ObjectMeta: named("shop", "odd")}).Should(Succeed())
	p.Eventually(p.texts).WithArguments(rows + ", #outage").Should(BeEmpty())

	p.quit()
	p.shows("#outage", "Lost kubectl lifeboat dashboard")
}

func (w *world) copesWithACrowd(t *testing.T) {
	p := w.open(t, w.cluster.Config(), everywhere)
	var makers errgroup.Group
	makers.SetLimit(8)
	for i := range 1000 {
		makers.Go(func() error {
			return w.protect(t.Context(), "crowd", fmt.Sprintf("app-%03d", i), func(status *dr.DRPlacementControlStatus) {
				if i >= 998 {
					status.LastGroupSyncTime.Time = time.Now().Add(-time.Duration(i) * time.Hour)
				}
			})
		})
	}
	p.Expect(makers.Wait()).To(Succeed())
	p.shows("#chips", "Need attention 2", "Protected 998")
	p.shows(".flow.trouble", "1,000 applications to west, 2 late")
	p.Expect(p.texts(rows + " b")[:3]).To(HaveExactElements("app-999", "app-998", "app-000"))
	p.Expect(p.number(`document.querySelectorAll('*').length`)).To(BeNumerically("<", 1500))

	p.do(chromedp.Evaluate(`for (const name of document.querySelectorAll('#applications b')) name.untouched = true`, nil))
	one := &dr.DRPlacementControl{ObjectMeta: named("crowd", "app-007")}
	p.report(one, func() { one.Status.Phase = dr.PhaseRelocated })
	p.shows(rows, "app-007", "Relocated")
	p.Expect(p.number(`[...document.querySelectorAll('#applications b')].filter(name => name.untouched).length`)).To(Equal(49))

	p.do(chromedp.Click("#next", chromedp.ByQuery))
	p.shows("#range", "51 to 100 of 1,000")
	p.do(chromedp.SendKeys("#filter", "crowd APP-99", chromedp.ByQuery))
	p.Eventually(p.texts).WithArguments(rows).Should(HaveLen(10))
	p.do(chromedp.Click("#chips .trouble", chromedp.ByQuery))
	p.Eventually(p.texts).WithArguments(rows).Should(HaveExactElements(ContainSubstring("late"), ContainSubstring("late")))
}

// The tenant may list one kind in one namespace, and watch nothing.
func (w *world) showsATenantItsPart(t *testing.T) {
	tenant, err := w.cluster.ServiceAccountConfig(t.Context(), "shop", "tenant")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	p := w.open(t, tenant, dashboard.Scope{Namespace: "shop"})
	p.shows("#limits", "Showing only namespace shop", "You may not list backupbuckets, backups")
	p.shows("#backups", "You may not list these")
	p.shows("#coverage", "only while the whole hub can be read")
	p.Expect(w.protect(t.Context(), "shop", "cart", asItIs)).To(Succeed())
	p.shows(".site", "west", "State not known")
	p.Expect(p.texts(rows + ", #outage")).To(HaveExactElements(ContainSubstring("cart shop")))

	p = w.open(t, w.cluster.Config(), dashboard.Scope{Namespace: "shop", Only: true})
	p.Eventually(p.texts).WithArguments(rows).Should(HaveExactElements(ContainSubstring("cart shop")))
}
