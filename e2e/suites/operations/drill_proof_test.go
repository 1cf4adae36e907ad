package operations

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/needs"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/node"
)

// needsIsolation is for the tests in which a drill starts a pod.
func needsIsolation(t *testing.T) {
	t.Helper()
	needs.Capability(t, "create a network namespace, in which the lab's node enforces a NetworkPolicy", node.CanIsolate())
}

func (r drillTarget) fails(name, cause string) lifeboatv1.DRDrillStatus {
	r.t.Helper()
	status := r.drilled(name, "")
	r.Expect(status.Run).To(And(HaveField("Phase", lifeboatv1.PhaseFailed), HaveField("Message", ContainSubstring(cause))))
	return status
}

// This changes west's node, so it runs alone.
func TestADrillStartsNothingUnlessItsPolicyIsEnforced(t *testing.T) {
	needsIsolation(t)
	r := newDrillTarget(t, "unfenced", "standard")
	r.RunLogDir = t.TempDir()
	r.WithoutGitOps()
	r.protect()
	ignorePolicies := func(ignore bool) {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"%t"}}}`, node.IgnoreNetworkPolicies, ignore)
		west := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: lab.West}}
		r.Expect(r.Client(lab.West).Patch(context.Background(), west, client.RawPatch(types.MergePatchType, patch))).To(Succeed())
	}
	defer ignorePolicies(false)
	ignorePolicies(true)
	r.drill("flannel", "true")
	r.Expect(r.fails("flannel", "node west does not enforce the drill's NetworkPolicy").Progress.VolumesDone).To(BeZero())
	r.Expect(r.RunLogs()).To(HaveEach(HaveField("Cluster", lab.East)))
	r.Expect(r.traces()).To(BeEmpty())

	ignorePolicies(false)
	production, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	r.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = production.Close() }()
	r.drill("enforced", "! (: </dev/tcp/"+strings.Replace(production.Addr().String(), ":", "/", 1)+")")
	r.Expect(r.passes("enforced").Proved).To(ContainElement(ContainSubstring("NetworkPolicy")))
	r.Expect(r.RunLogs()).To(ContainElement(HaveField("Cluster", lab.West)))
}

func TestADrillFailsForLostOwnersUnlessThatIsAccepted(t *testing.T) {
	needs.Root(t, "give a file to another user")
	needsIsolation(t)
	t.Parallel()
	r, ctx := newDrillTarget(t, "disowned", "standard"), t.Context()
	r.WithoutGitOps()
	// A mover gets no capability that the workload has given up.
	manifests := strings.Replace(r.Manifests(), "image: bash:5", "image: bash:5\n          securityContext: {capabilities: {drop: [CHOWN]}}", 1)
	r.Expect(r.Install(ctx, lab.East, manifests)).To(Succeed())
	r.Expect(r.AwaitWrites(ctx, lab.East)).NotTo(BeEmpty())
	volume, err := r.Volume(ctx, lab.East)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(os.Chown(filepath.Join(volume, "records"), 4242, 4242)).To(Succeed())
	r.Expect(r.Create(ctx, r.NewPlacement(), r.NewDRPC())).To(Succeed())
	r.reach(app.SyncedAfter(time.Time{}))

	r.drill("unaccepted", "true")
	r.fails("unaccepted", "could not set the owner of 1 file")

	r.Expect(r.Edit(ctx, func(spec *dr.DRPlacementControlSpec) { spec.Accept = lifeboatv1.Gaps{lifeboatv1.GapOwnersChanged} })).To(Succeed())
	r.reach(app.Settled(dr.PhaseDeployed), app.SyncedAfter(time.Now()))
	r.drill("accepted", "true")
	r.Expect(r.passes("accepted").Warnings).To(ContainElement(ContainSubstring("could not set the owner")))
}
