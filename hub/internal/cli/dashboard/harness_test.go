package dashboard_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	cdpruntime "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/needs"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/dashboard"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const pageTimeout = 2 * time.Minute

// world is a hub with no manager, whose statuses the tests write, and a browser.
type world struct {
	cluster *cluster.Cluster
	hub     client.Client
	browser context.Context
}

func newWorld(t *testing.T) *world {
	needs.Lab(t)
	g := NewWithT(t)
	root, err := checkout.Find()
	g.Expect(err).NotTo(HaveOccurred())
	w := &world{cluster: cluster.ForTest(t, cluster.Options{Manifests: []string{root.OCMCRDs(), root.Deploy("crds"), filepath.Join("testdata", "hub.yaml")}})}
	scheme, kinds := runtime.NewScheme(), runtime.NewSchemeBuilder(dr.AddToScheme, lifeboatv1.AddToScheme, clusterv1.Install)
	g.Expect(kinds.AddToScheme(scheme)).To(Succeed())
	w.hub, err = client.New(w.cluster.Config(), client.Options{Scheme: scheme})
	g.Expect(err).NotTo(HaveOccurred())
	w.browser = newBrowser(t, root)
	return w
}

func newBrowser(t *testing.T, root checkout.Root) context.Context {
	g := NewWithT(t)
	g.Expect(root.Require("chromium")).To(Succeed())
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(root.Bin("chromium")), chromedp.WSURLReadTimeout(pageTimeout), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(release)
	browser, release := chromedp.NewContext(allocator, chromedp.WithBrowserOption(chromedp.WithDialTimeout(pageTimeout)))
	t.Cleanup(release)
	g.Expect(chromedp.Run(browser)).To(Succeed())
	return browser
}

// protect makes an application that runs on east and is well, unless edit says otherwise.
func (w *world) protect(ctx context.Context, namespace, name string, edit func(*dr.DRPlacementControlStatus)) error {
	drpc := &dr.DRPlacementControl{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	drpc.Spec.PlacementRef.Name, drpc.Spec.DRPolicyRef.Name = name, "east-west"
	if err := w.hub.Create(ctx, drpc); err != nil {
		return err
	}
	drpc.Status = dr.DRPlacementControlStatus{
		Phase: dr.PhaseDeployed, ObservedGeneration: 1, LastGroupSyncTime: new(metav1.Now()),
		Protection: &dr.Protection{
			Clusters:    []dr.PolicyCluster{{Name: "east", S3ProfileName: "east"}, {Name: "west", S3ProfileName: "west"}},
			Replication: dr.Replication{SchedulingInterval: "1h"},
			Live:        &dr.Promotion{Cluster: "east", Cause: dr.CauseDeploy, Epoch: dr.Epoch{Number: 1, ID: "a"}},
		},
	}
	conditions.True("Ready", "Ready").Set(&drpc.Status.Conditions, dr.ConditionPeerReady, 1)
	edit(&drpc.Status)
	return w.hub.Status().Update(ctx, drpc)
}

func asItIs(*dr.DRPlacementControlStatus) {}

// page is a tab on a dashboard of its own.
type page struct {
	*WithT
	world *world
	ctx   context.Context
	// quit ends the command.
	quit func()
}

// open fails the test if the page throws, or loads anything from elsewhere.
func (w *world) open(t *testing.T, config *rest.Config, scope dashboard.Scope) *page {
	p := &page{WithT: NewWithT(t), world: w}
	p.SetDefaultEventuallyTimeout(pageTimeout)
	p.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	server, err := dashboard.Listen(t.Context(), config, scope, 0)
	p.Expect(err).NotTo(HaveOccurred())
	p.Expect(server.URL()).To(HavePrefix("http://127.0.0.1:"))
	serving, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- server.Serve(serving) }()
	p.quit = sync.OnceFunc(func() { stop(); p.Expect(<-served).To(Succeed()) })
	t.Cleanup(p.quit)

	var closeTab func()
	p.ctx, closeTab = chromedp.NewContext(w.browser)
	t.Cleanup(closeTab)
	chromedp.ListenTarget(p.ctx, func(event any) {
		switch event := event.(type) {
		case *cdpruntime.EventExceptionThrown:
			t.Errorf("the page threw: %v", event.ExceptionDetails)
		case *network.EventRequestWillBeSent:
			// The browser draws its own controls from data URLs.
			if url := event.Request.URL; !strings.HasPrefix(url, server.URL()) && !strings.HasPrefix(url, "data:") {
				t.Errorf("the page asked for %s", url)
			}
		}
	})
	p.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(server.URL()))
	return p
}

func (p *page) do(actions ...chromedp.Action) {
	p.ExpectWithOffset(1, chromedp.Run(p.ctx, actions...)).To(Succeed())
}

func (p *page) number(script string) (n int) {
	p.do(chromedp.Evaluate(script, &n))
	return n
}

// texts are those of the visible elements that the selector picks, each on one line.
func (p *page) texts(selector string) (texts []string) {
	p.do(chromedp.Evaluate(fmt.Sprintf(
		`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText.replace(/\s+/g, ' ').trim())`, selector), &texts))
	return texts
}

// shows waits for an element with all of the parts.
func (p *page) shows(selector string, parts ...string) {
	matcher := And()
	for _, part := range parts {
		matcher = And(matcher, ContainSubstring(part))
	}
	p.EventuallyWithOffset(1, p.texts).WithArguments(selector).Should(ContainElement(matcher))
}

// photograph keeps the whole page at a width among the test's artifacts, and leaves it at that width.
func (p *page) photograph(t *testing.T, name string, width int64) {
	var png []byte
	p.do(chromedp.EmulateViewport(width, 700), chromedp.FullScreenshot(&png, 100))
	p.ExpectWithOffset(1, os.WriteFile(filepath.Join(t.ArtifactDir(), fmt.Sprintf("%s-%d.png", name, width)), png, 0o644)).To(Succeed())
}

// fitsAPhone checks that nothing is wider than 360 px, and that no word that would fit on a line is broken. A hyphen or a slash may end one.
func (p *page) fitsAPhone(t *testing.T, name string) {
	p.photograph(t, name, 360)
	p.ExpectWithOffset(1, p.number(`document.documentElement.scrollWidth - innerWidth`)).To(BeNumerically("<=", 0))
	var broken []string
	p.do(chromedp.Evaluate(`(() => {
		const broken = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
		while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/\b\w{2,20}\b/g)) {
			range.setStart(texts.currentNode, word.index);
			range.setEnd(texts.currentNode, word.index + word[0].length);
			if (texts.currentNode.parentElement.checkVisibility() && new Set([...range.getClientRects()].map(box => box.top)).size > 1) broken.push(word[0]);
		}
		return broken;
	})()`, &broken))
	p.ExpectWithOffset(1, broken).To(BeEmpty())
}

// report edits the status of the object that has this one's name.
func (p *page) report(object client.Object, edit func()) {
	p.ExpectWithOffset(1, p.world.hub.Get(p.ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	edit()
	p.ExpectWithOffset(1, p.world.hub.Status().Update(p.ctx, object)).To(Succeed())
}
