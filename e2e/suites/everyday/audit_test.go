package everyday

import (
	"context"
	"encoding/json"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/needs"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/node"
)

// audited is the application shop in a tenant's namespace, and a shell in which the tenant's people take turns.
type audited struct {
	*WithT
	*app.App
	sh *shell.Shell
	t  *testing.T
}

func newAudited(t *testing.T, namespace, class string) audited {
	a := audited{NewWithT(t), fleet.New(namespace), shell.New(t, fleet.Lab), t}
	a.Name, a.Placement, a.StorageClass = "shop", app.Placement, class
	a.Expect(a.Create(t.Context(), a.Source())).To(Succeed())
	t.Cleanup(func() { a.Expect(client.IgnoreNotFound(a.Unprotect(context.Background()))).To(Succeed()) })
	a.sh.Run("kubectl config set-context --current --namespace " + namespace + " && sed 's/shop/" + namespace + "/' deploy/examples/tenant.yaml | kubectl apply -f -" +
		" && kubectl create rolebinding people --clusterrole lifeboat-tenant --user alice --user bob --user carol")
	a.as("alice")
	a.Eventually(func() string { output, _ := a.sh.Try("kubectl auth can-i create drplans"); return output }, app.Timeout).Should(Equal("yes\n"))
	a.sh.Run("kubectl lifeboat protect shop --gitops --selector app=shop --policy east-west --on east")
	return a
}

func (a audited) as(user string) *shell.Shell {
	a.sh.Run(`kubectl config set "users.$(kubectl config view -o 'jsonpath={.users[0].name}').act-as" ` + user)
	return a.sh
}

func (a audited) reach(goals ...app.Goal) *dr.DRPlacementControl {
	a.t.Helper()
	drpc, err := a.Await(a.t.Context(), goals...)
	a.Expect(err).NotTo(HaveOccurred())
	return drpc
}

// actions is what describe says, oldest first.
func (a audited) actions() (lines []string) {
	var described struct{ History []dr.ActionRecord }
	a.Expect(json.Unmarshal([]byte(a.sh.Run("kubectl lifeboat describe shop -o json")), &described)).To(Succeed())
	for _, record := range slices.Backward(described.History) {
		lines = append(lines, string(record.Action)+" "+string(record.Outcome)+" "+record.RequestedBy.String())
	}
	return lines
}

const askForFailover = `kubectl patch drpc shop --type merge -p '{"spec":{"action":"Failover","failoverCluster":"west"}}'`

func TestEachActionKeepsWhoAskedAndWhatWasLost(t *testing.T) {
	t.Parallel()
	a := newAudited(t, "audit-actions", "standard")
	a.Expect(a.AwaitWrites(t.Context(), lab.East)).NotTo(BeEmpty())
	promised := a.reach(app.SyncedAfter(time.Now())).Status.LastGroupSyncTime

	a.as("bob").Run("kubectl lifeboat failover shop --yes --force --point 1-ab-1 --wait=false")
	a.reach(app.Is(dr.PhaseWaitForUser))
	a.as("carol").Run("kubectl lifeboat abort shop")
	a.as("bob").Run(askForFailover + ` --field-manager carol && kubectl --as carol patch drpc shop --type merge -p '{"spec":{"accept":["OwnersChanged"]}}'`)
	failover := a.reach(app.Settled(dr.PhaseFailedOver), app.Goal{
		Name: "a salvaged point", Holds: func(status *dr.DRPlacementControlStatus) bool { return status.History[0].SalvagedPoint != "" },
	}).Status.History[0]
	a.Expect(failover.Point).NotTo(BeEmpty())
	a.Expect(failover.Loss.After.Time).To(And(BeTemporally(">=", promised.Time), BeTemporally("<=", failover.CompletionTime.Time)))

	a.Expect(a.as("alice").Run("kubectl lifeboat evacuate west -n audit-actions --name leave-west --yes")).To(
		MatchRegexp(`(?s)Result: +PASSED.*Requested by: +alice\n.*audit-actions/shop +Ready +Relocate +east .* nothing\n`))
	a.Expect(a.actions()).To(Equal([]string{
		"Protect Completed alice", "Failover Aborted bob", "Abort Completed carol", "Failover Completed bob", "Relocate Completed alice via DRPlan audit-actions/leave-west",
	}))
	a.Eventually(func() string { return a.sh.Follow("guides/audit.md", "An application's history") }, app.Timeout, time.Second).Should(
		MatchRegexp(`(?s)History:.*salvaged point.*Timeline:.*FailoverCompleted +Failover from east to west, requested by bob .*Lost: writes after`))
}

func TestADrillsReportNamesWhoAskedAndFailsWithItsCheck(t *testing.T) {
	t.Parallel()
	needs.Capability(t, "create a network namespace, in which the lab's node enforces a NetworkPolicy", node.CanIsolate())
	a := newAudited(t, "audit-drills", "standard")
	a.Expect(a.AwaitWrites(t.Context(), lab.East)).NotTo(BeEmpty())
	a.reach(app.SyncedAfter(time.Now()))
	a.Expect(a.Grant(t.Context(), a.Namespace, app.MayExec, lab.West)).To(Succeed())

	a.as("carol").Run("kubectl lifeboat drill shop --name failing --wait=false --image bash:5 -- false")
	a.Expect(a.as("bob").Follow("guides/audit.md", "Reports")).To(MatchRegexp(`(?s)Result: +PASSED.*Requested by: +bob\n.*Check's result: +passed`))
	a.Expect(string(a.sh.Read("drill.html"))).To(ContainSubstring("<td>bob</td>"))
	a.sh.Run("kubectl wait drdrill failing --for condition=Failed --timeout " + app.Timeout.String())
	output, code := a.sh.Try("kubectl lifeboat report drill failing")
	a.Expect(code).To(Equal(1))
	a.Expect(output).To(MatchRegexp(`(?s)Result: +NOT PASSED.*Requested by: +carol\n.*Check: +false\nCheck's result: +failed`))
}

func TestBackupsAndRestoresKeepWhoAsked(t *testing.T) {
	t.Parallel()
	g, sh := NewWithT(t), shell.New(t, fleet.Lab)
	sh.Run("kubectl config set-context --current --namespace lifeboat-system && kubectl --kubeconfig .lab/east.kubeconfig create namespace audit-backups")
	const asAdministrator, contents = " --as-group system:masters --as ", " --from east --bucket east --namespaces audit-backups"
	sh.Run("kubectl lifeboat backup create audit" + contents + asAdministrator + "alice")
	sh.Run("kubectl lifeboat restore create audit --backup audit --dry-run" + asAdministrator + "bob")
	g.Expect(sh.Run("kubectl lifeboat backup describe audit && kubectl lifeboat restore describe audit")).To(MatchRegexp(`(?s)Requested by: +alice\n.*Requested by: +bob\n`))

	sh.Run("kubectl lifeboat schedule create audit --cron '@every 2s'" + contents)
	g.Eventually(func() string {
		return sh.Run("kubectl get backups -l lifeboat.io/schedule=audit -o 'jsonpath={.items[*].status.requestedBy.via}'")
	}, app.Timeout, time.Second).Should(HavePrefix("BackupSchedule lifeboat-system/audit"))
	sh.Run("kubectl delete backupschedule audit")
}

func TestAFailoverGoesThroughWhileNobodyCanBeNamed(t *testing.T) {
	a := newAudited(t, "audit-unknown", "mirrored")
	manager := fleet.Lab.Process(lab.Hub, lab.Lifeboat)
	t.Cleanup(func() { a.Expect(fleet.Lab.Start(context.Background(), lab.Hub)).To(Succeed()) })

	// A manager that hangs is worse than one that is gone. Alice's name is still on the object.
	a.Expect(manager.Freeze()).To(Succeed())
	a.sh.Run(askForFailover + " --as bob")
	a.Expect(manager.Thaw()).To(Succeed())
	a.reach(app.Is(dr.PhaseFailedOver))
	a.Expect(a.actions()).To(Equal([]string{"Protect Completed alice", "Failover Completed unknown"}))
}
