package operations

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/needs"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/node"
)

// tenant is an operator whose application, hub namespace and namespaces on the sites share one name.
type tenant struct {
	operator
	*app.App
}

func newTenant(t *testing.T, name string) tenant {
	t.Parallel()
	n := tenant{newOperator(t), fleet.New(name)}
	n.Placement = app.Placement
	n.Run("kubectl create namespace " + name + " && kubectl config set-context --current --namespace " + name)
	for _, site := range []string{lab.East, lab.West} {
		n.on(site, "create namespace "+name)
	}
	t.Cleanup(func() { n.Expect(client.IgnoreNotFound(n.Unprotect(context.Background()))).To(Succeed()) })
	return n
}

func (n tenant) kubectl(site, args string) string {
	return fmt.Sprintf("kubectl --kubeconfig .lab/%s.kubeconfig -n %s %s", site, n.Name, args)
}

func (n tenant) on(site, args string) string {
	n.t.Helper()
	return n.Run(n.kubectl(site, args))
}

// apply puts the application's name in place of NAME.
func (n tenant) apply(site, manifests string) {
	n.t.Helper()
	n.on(site, "apply -f - <<'END'\n---\n"+strings.ReplaceAll(manifests, "NAME", n.Name)+"\nEND")
}

func (n tenant) output(line string) string {
	output, _ := n.Try(line)
	return output
}

func (n tenant) file(site, name string) string {
	n.t.Helper()
	dir, err := n.Volume(n.t.Context(), site)
	n.Expect(err).NotTo(HaveOccurred())
	return filepath.Join(dir, name)
}

func (n tenant) settles(phase dr.Phase) {
	n.t.Helper()
	n.Expect(n.Await(n.t.Context(), app.Settled(phase), app.SyncedAfter(time.Now()))).Error().NotTo(HaveOccurred())
}

// admit has a site refuse the namespace's pods that fail a rule, and waits until it does.
func (n tenant) admit(site, rule, message string) {
	n.t.Helper()
	n.apply(site, fmt.Sprintf(`
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: NAME}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]},
  validations: [{expression: %q, message: %q}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: NAME}, spec: {
  policyName: NAME, validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}}}}`, rule, message))
	n.Eventually(n.output, app.Timeout, 200*time.Millisecond).
		WithArguments(n.kubectl(site, "run probe --image probe --labels lifeboat.io/mover=probe --dry-run=server")).Should(ContainSubstring(message))
}

func (n tenant) limit(site, hard string) {
	n.t.Helper()
	n.on(site, "create quota fits --hard "+hard)
	n.on(site, "wait quota fits --for jsonpath={.status.used}")
}

const justFits = "pods=1,persistentvolumeclaims=1,requests.storage=1Gi,secrets=0,count/volumesnapshots.snapshot.storage.k8s.io=0"

func TestAQuotaThatJustFitsStopsNothing(t *testing.T) {
	for class, selector := range map[string]string{"standard": "--object-selector app=quota-standard", "late": "", "mirrored": "--object-selector app=quota-mirrored"} {
		t.Run(class, func(t *testing.T) {
			n, ctx := newTenant(t, "quota-"+class), t.Context()
			n.StorageClass = class
			// Without a selector the quota moves with the application.
			if n.limit(lab.East, justFits); selector != "" {
				n.limit(lab.West, justFits)
			}
			n.Expect(n.Install(ctx, lab.East, n.Manifests())).To(Succeed())
			first, err := n.AwaitWrites(ctx, lab.East)
			n.Expect(err).NotTo(HaveOccurred())
			// That class has no snapshots, and the application never stops writing.
			accept := map[string]string{"late": " --accept NotCrashConsistent"}[class]
			n.Run(fmt.Sprintf("kubectl lifeboat protect %s --namespaces %[1]s %s --policy east-west --on east", n.Name, selector) + accept)
			n.Run("kubectl lifeboat backup create first --application " + n.Name + " --bucket west" + accept)

			n.Run("kubectl lifeboat relocate " + n.Name + " --to west")
			moved, err := n.AwaitWrites(ctx, lab.West)
			n.Expect(moved, err).To(Satisfy(func(r app.Records) bool { return r.Extends(first) && r.From(lab.East).Newest().Last }))
			n.settles(dr.PhaseRelocated)
			n.Run("kubectl lifeboat failover " + n.Name + " --yes")
			n.Expect(n.AwaitWrites(ctx, lab.East)).To(Satisfy(func(r app.Records) bool { return r.Extends(moved) }))
			n.settles(dr.PhaseFailedOver)
			n.Run("kubectl lifeboat unprotect " + n.Name + " --yes")

			n.on(lab.East, "delete deployment,pvc --all --cascade=foreground")
			n.Run("kubectl lifeboat restore create --backup first --to east")
			n.Expect(n.AwaitWrites(ctx, lab.East)).To(Satisfy(func(r app.Records) bool { return r.Extends(first) && len(r.From(lab.West)) == 0 }))
			n.Expect(n.on(lab.East, "get quota fits -o jsonpath={.spec.hard.pods}")).To(Equal("1"))
			n.on(lab.East, "delete deployment --all")
			for _, site := range []string{lab.East, lab.West} {
				n.Eventually(n.output, app.Timeout, time.Second).
					WithArguments(n.kubectl(site, "get pods,pvc,pv -A -o name -l lifeboat.io/for-namespace="+n.Name)).Should(BeEmpty())
			}
		})
	}
}

const bareClaim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: NAME},
 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`

func TestASitesRefusalIsQuoted(t *testing.T) {
	n := newTenant(t, "refused")
	n.apply(lab.East, bareClaim)
	n.admit(lab.East, `!('lifeboat.io/mover' in object.metadata.?labels.orValue({}))`, "only approved images run here")
	n.limit(lab.West, "requests.storage=1Mi")
	quotes := func(refusal string) {
		t.Helper()
		n.Eventually(n.output, app.Timeout, time.Second).WithArguments("kubectl lifeboat status").Should(ContainSubstring(refusal))
		n.Expect(n.output("kubectl lifeboat doctor")).To(MatchRegexp("refused/refused .*" + refusal))
	}

	output, code := n.Try("kubectl lifeboat protect refused --gitops --policy east-west --on east")
	n.Expect(code).To(Equal(6))
	n.Expect(output).To(ContainSubstring("only approved images run here"))
	quotes("only approved images run here")
	n.on(lab.East, "delete validatingadmissionpolicybinding refused")
	quotes("exceeded quota: fits")
	output, code = n.Try("kubectl lifeboat status")
	n.Expect(code).To(Equal(1))
	n.Expect(output).NotTo(ContainSubstring("Yes"))
	n.on(lab.West, "delete quota fits")
	n.settles(dr.PhaseDeployed)
}

// withinRanges is what OpenShift's restricted constraints demand of a pod, for a namespace that has one ID in each range.
const withinRanges = `object.spec.securityContext.runAsUser == int(namespaceObject.metadata.annotations['openshift.io/sa.scc.uid-range'].split('/')[0]) &&
  object.spec.securityContext.?fsGroup.orValue(object.spec.securityContext.runAsUser) == object.spec.securityContext.runAsUser &&
  object.spec.securityContext.seLinuxOptions.level == namespaceObject.metadata.annotations['openshift.io/sa.scc.mcs']`

func TestFilesGetEachOpenShiftClustersOwnUser(t *testing.T) {
	needs.Root(t, "run pods as other users")
	n := newTenant(t, "ranges")
	users, levels := map[string]int{lab.East: 1000650000, lab.West: 1000720000}, map[string]string{lab.East: "s0:c26,c5", lab.West: "s0:c27,c9"}
	for site, user := range users {
		n.on(site, fmt.Sprintf("annotate namespace ranges openshift.io/sa.scc.uid-range=%d/1 openshift.io/sa.scc.mcs=%s %s=true", user, levels[site], node.EnforceUsers))
		n.admit(site, "has(object.spec.securityContext.runAsUser) && "+withinRanges, "not within the ranges")
	}
	// The pod appends to a file that only its own user may open.
	serve := func(site, want string) {
		t.Helper()
		n.apply(site, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: writer}, spec: {terminationGracePeriodSeconds: 1,
  securityContext: {runAsUser: %d, fsGroup: %[1]d, fsGroupChangePolicy: OnRootMismatch, seLinuxOptions: {level: %q}},
  containers: [{name: writer, image: bash, command: [bash, -c, "umask 077 && echo %s >>/data/log && exec sleep 3600"], volumeMounts: [{name: data, mountPath: /data}]}],
  volumes: [{name: data, persistentVolumeClaim: {claimName: NAME}}]}}`, users[site], levels[site], site))
		n.on(site, "wait pod writer --for condition=Ready")
		n.Eventually(os.ReadFile, app.Timeout).WithArguments(n.file(site, "log")).Should(BeEquivalentTo(want))
		n.Expect(n.Run("stat -c '%u:%g %a' " + n.file(site, "log"))).To(Equal(fmt.Sprintf("%d:%[1]d 600\n", users[site])))
	}
	n.apply(lab.East, bareClaim)
	serve(lab.East, "east\n")
	n.Run("kubectl lifeboat protect ranges --gitops --policy east-west --on east")
	n.on(lab.East, "delete pod writer")
	n.Run("kubectl lifeboat relocate ranges --to west")
	serve(lab.West, "east\nwest\n")
	n.settles(dr.PhaseRelocated)
	n.on(lab.West, "delete pod writer")
	n.Run("kubectl lifeboat relocate ranges --to east")
	serve(lab.East, "east\nwest\neast\n")
}
