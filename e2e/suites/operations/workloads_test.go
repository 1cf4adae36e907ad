package operations

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// picky has no probe. It exits a moment after its start, unless a file on its volume lets it stay.
const picky = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: picky}, spec: {selector: {matchLabels: {app: picky}},
 template: {metadata: {labels: {app: picky}}, spec: {terminationGracePeriodSeconds: 1, volumes: [{name: data, persistentVolumeClaim: {claimName: NAME}}],
  containers: [{name: picky, image: bash, command: [bash, -c, "sleep 2; test -e /data/stay && exec sleep 3600"], volumeMounts: [{name: data, mountPath: /data}]}]}}}}`

func TestAMoveIsDoneOnlyOnceTheApplicationRuns(t *testing.T) {
	const warnings = "kubectl get events --field-selector type=Warning,reportingComponent=lifeboat-hub"
	n := newTenant(t, "picky")
	shows := func(line, text string) {
		t.Helper()
		n.Eventually(n.output, app.Timeout, time.Second).WithArguments(line).Should(ContainSubstring(text))
	}
	n.apply(lab.East, bareClaim)
	n.Run("kubectl lifeboat protect picky --gitops --policy east-west --on east")
	n.Run("kubectl lifeboat relocate picky --to west")
	n.Expect(n.output("kubectl lifeboat status")).To(ContainSubstring("NoWorkloads"))
	shows("kubectl lifeboat status", "Yes")
	n.Expect(n.Run(warnings)).To(HavePrefix("No resources"))

	n.apply(lab.West, picky)
	shows(warnings, "CrashLoopBackOff")
	output, code := n.Try("kubectl lifeboat status")
	n.Expect(code).To(Equal(1))
	n.Expect(output).To(ContainSubstring("does not run"))

	n.on(lab.West, "delete deployment picky")
	n.Run("kubectl lifeboat failover picky --to east --yes --wait=false")
	shows("kubectl lifeboat status", "NotDeployed")
	n.apply(lab.East, picky)
	shows("kubectl lifeboat status", "CrashLoopBackOff")
	output, code = n.Try("kubectl lifeboat failover picky --to east --yes --timeout 5s")
	n.Expect(code).To(Equal(5))
	n.Expect(output).To(ContainSubstring("CrashLoopBackOff"))

	n.Expect(os.WriteFile(n.file(lab.East, "stay"), nil, 0o644)).To(Succeed())
	n.Run("kubectl lifeboat failover picky --to east --yes")
}
