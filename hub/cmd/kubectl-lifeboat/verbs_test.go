package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

func lines(lines ...string) (scenes []scene) {
	for _, line := range lines {
		scenes = append(scenes, scene{line: line})
	}
	return scenes
}

func underWay(name string, generation int, message, more string) string {
	return fmt.Sprintf(`drpc shop/%s {status: {observedGeneration: %d, conditions: [{type: Available, status: "False", message: %s}], %s}}`, name, generation, message, more)
}

func arrived(name string, generation int, cluster string) string {
	return fmt.Sprintf(`drpc shop/%s {status: {observedGeneration: %d, actionDuration: 2.6s, protection: {live: {cluster: %s}, pending: null, clusters: [{name: east}, {name: west}]}, `+
		`conditions: [{type: Available, status: "True"}, {type: PeerReady, status: "True"}, {type: Protected, status: "True"}]}}`, name, generation, cluster)
}

// starting has the application placed on west, with the given WorkloadsReady.
func starting(name, status, reason string) string {
	return strings.Replace(arrived(name, 2, "west"), "conditions: [", fmt.Sprintf("conditions: [{type: WorkloadsReady, status: %q, reason: %s, message: see the pods}, ", status, reason), 1)
}

func TestStatus(t *testing.T) {
	golden(t, lines("status", "status -A -o wide", "status moving -o json", "status ledger -A -o yaml", "status -n empty", "status -n empty -o json",
		"status wiki", "status stranded", "describe short -n attic", "describe wiki", "describe moving", "describe moved -o yaml", "doctor")...)
}

func TestMistakes(t *testing.T) {
	golden(t, lines("describe wkii", "failover ledger", "failover legder", "describe zzzzzzzzzz", "describe a/b", "failover", "failover wiki west", "falover wiki",
		"backup crate", "status -o xml", "status --bogus", "failover wiki --to wets", "backup create --from eats", "backup create --from east --ttl 3y",
		"__complete failover mo", "__complete relocate wiki --to w")...)
}

func TestFailover(t *testing.T) {
	golden(t, append(lines(
		"failover wiki", "failover wiki --to north -y", "failover wiki --to north -y --force --wait=false", "failover stranded -y --wait=false",
		"failover wiki --point 1-ab-9", "failover wiki --point 1-ab-2", "failover wiki --point 1-ab-1 -y --wait=false", "failover ledger -n bank -y --wait=false", "failover rehearsed -y --wait=false",
		"failover moved -y", "failover moved --to west -y", "failover moved --to east -y --wait=false", "failover moving --to east -y", "failover wiki -y --timeout 3s"),
		scene{line: "failover wiki", typed: "\n"},
		scene{line: "failover wiki", typed: "y\n", manager: []string{
			underWay("wiki", 2, "filling volumes", "phase: FailingOver, transfer: {bytesDone: 1048576, bytesTotal: 4194304}"),
			underWay("wiki", 2, "filling volumes", "transfer: {bytesDone: 2097152}"), underWay("wiki", 2, "filling volumes", "transfer: {bytesDone: 4194304}"), arrived("wiki", 2, "west"),
		}},
		scene{line: "failover moved --to east --point 1-ab-1 -y", manager: []string{arrived("moved", 2, "west"), arrived("moved", 3, "east")}},
		scene{line: "failover wiki -y", manager: []string{underWay("wiki", 2, "no store has a point", "phase: WaitForUser, progression: Paused")}},
		scene{line: "failover wiki -y", manager: []string{
			starting("wiki", "False", "NotDeployed"), starting("wiki", "False", "CrashLoopBackOff"), starting("wiki", "True", "Ready"),
		}},
		scene{line: "failover wiki -y", manager: []string{starting("wiki", "False", "CrashLoopBackOff")}},
		scene{line: "failover wiki -y --timeout 3m", manager: []string{starting("wiki", "False", "NotDeployed")}},
		scene{line: "failover short -n attic --to west --point 1-AB-7", manager: []string{"drpc attic" + strings.TrimPrefix(arrived("short", 2, "west"), "drpc shop")}},
		scene{line: "failover short -n attic --to west --point 1-ab-70"},
		scene{line: "failover short -n attic --point 1-ab-8"},
		scene{line: "failover wiki -y", manager: []string{"drpc shop/wiki {spec: {action: null}}"}},
	)...)
}

func TestRelocate(t *testing.T) {
	golden(t, append(lines("relocate wiki", "relocate wiki --to north", "relocate stranded", "relocate doubted -n attic", "relocate moving --to west", "relocate wiki --to west --wait=false"),
		scene{line: "relocate moved", manager: []string{underWay("moved", 2, "shipping the last writes", "phase: Relocating"), arrived("moved", 2, "east")}})...)
}

func TestAbort(t *testing.T) {
	golden(t, append(lines("abort moved", "abort wiki", "abort rehearsed --wait=false"),
		scene{line: "abort moving", manager: []string{arrived("moving", 2, "east")}})...)
}

func TestProtect(t *testing.T) {
	golden(t, append(lines("protect blog", "protect Blog --gitops", "protect blog --gitops --policy east-wset", "protect cart --gitops",
		"protect cart --gitops --placement cart --wait=false", "protect blog --gitops -l tier!=cache --dry-run", "protect blog --gitops --accept notcrashconsistent --wait=false", "protect blog --gitops --accept torn", "unprotect wiki", "unprotect wiki -y"),
		scene{line: "protect blog --namespaces shop --on east", manager: []string{underWay("blog", 1, "taking the first point", "phase: Deploying"), arrived("blog", 1, "east")}})...)
}

func TestBackups(t *testing.T) {
	golden(t, append(lines("backup get", "backup get -A -o wide", "backup get queued -o yaml", "backup describe done", "backup create", "backup cancel done",
		"backup delete done", "backup delete done --with-data", "backup delete done --with-data -y", "backup delete queued", "backup delete queued --keep-data",
		"backup download queued", "backup download done --agent lifeboat-agent"),
		scene{line: "backup create --application wiki --ttl 720h", manager: []string{
			"Backup shop/wiki-x {status: {phase: Queued, queuePosition: 1, waitingFor: a free slot}}",
			"Backup shop/wiki-x {status: {phase: InProgress, progress: {step: copying volumes, objects: 3, bytesDone: 1024, bytesTotal: 2048}}}",
			"Backup shop/wiki-x {status: {phase: Completed, warnings: [a hook picks no pod]}}",
		}},
		scene{line: "backup create b --from east", manager: []string{"Backup shop/b {status: {phase: PartiallyFailed, message: a volume is missing}}"}},
		scene{line: "backup cancel queued", manager: []string{"Backup shop/queued {status: {phase: Cancelled}}"}},
		scene{line: "restore create --backup dnoe"},
		scene{line: "restore create --backup done --to west --map-namespace shop=copy --dry-run", manager: []string{
			"Restore shop/done-x {status: {phase: Completed, result: {created: 1, items: [{kind: Secret, namespace: copy, name: key, verdict: Created}]}}}",
		}},
		scene{line: "schedule create nightly --cron @daily --from east --keep 7", manager: []string{
			`BackupSchedule shop/nightly {status: {nextScheduleTime: "2000-01-02T00:00:00Z", conditions: [{type: Ready, status: "True", observedGeneration: 1}]}}`,
		}},
	)...)
}

func TestDrill(t *testing.T) {
	golden(t, append(lines("drill wiki -- true", "drill wiki --pod app=wiki", "drill wiki true"),
		scene{line: "drill wiki --pod app=wiki -- test -s /data/log", manager: []string{
			"DRDrill shop/wiki-x {status: {observedGeneration: 1, phase: InProgress, progress: {step: restoring volumes}}}",
			"DRDrill shop/wiki-x {status: {phase: Completed, cluster: west, recoveryTime: 4.2s, dataAge: 9s, point: 1-ab-2, command: test -s /data/log, proved: [the check passes], notProved: [Ingress web]}}",
		}})...)
}

func TestEvacuate(t *testing.T) {
	move := func(status, state string) string {
		return fmt.Sprintf("DRPlan lifeboat-system/evacuate-north-x {status: {observedGeneration: 1, total: 1, %s, applications: [{namespace: shop, name: stranded, state: %s}]}}", status, state)
	}
	golden(t, append(lines("evacuate est", "evacuate east", "evacuate east --failover", "evacuate north", "evacuate west -n bank", "evacuate east -n bank --wave tier=db -y --wait=false"),
		scene{line: "evacuate north --failover -y", manager: []string{move("phase: InProgress", "Moving"), move("phase: Completed, ready: 1", "Ready")}},
		scene{line: "evacuate north --failover -y", manager: []string{move("phase: Failed, message: none arrived", "Failed, message: out of time")}})...)
}

func TestAnUnreachableHubGetsOneLine(t *testing.T) {
	g, server := NewWithT(t), httptest.NewServer(nil)
	server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	g.Expect(os.WriteFile(kubeconfig, nil, 0o600)).To(Succeed())
	var screen strings.Builder
	root := newRootCommand(plugin{flags: genericclioptions.NewConfigFlags(false), connect: connect, isTerminal: printer.IsTerminal})
	root.SetArgs([]string{"status", "--kubeconfig", kubeconfig, "--server", server.URL})
	root.SetOut(&screen)
	root.SetErr(&screen)
	g.Expect(execute(t.Context(), root)).To(Equal(exitUnreachable))
	g.Expect(screen.String()).To(Equal("error: can't reach the hub at " + server.Listener.Addr().String() +
		" (connection refused): check that it is up, and that --context or --kubeconfig names it\n"))
}

func TestAbortLosesToAnActionThatGoesLiveFirst(t *testing.T) {
	g, hub := NewWithT(t), newHub(t)
	goLive := []byte(`{"status":{"protection":{"live":{"cluster":"west"},"pending":null}}}`)
	racing := interceptor.NewClient(hub, interceptor.Funcs{
		Patch: func(ctx context.Context, hub client.WithWatch, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
			g.Expect(hub.Patch(ctx, object.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, goLive))).To(Succeed())
			return hub.Patch(ctx, object, patch)
		},
	})
	command := newAbortCommand(plugin{connect: func(*genericclioptions.ConfigFlags) (client.Client, string, error) { return racing, "shop", nil }})
	command.SetContext(t.Context())
	g.Expect(command.RunE(command, []string{"moving"})).To(MatchError(ContainSubstring("it is live on west")))
	var drpc dr.DRPlacementControl
	g.Expect(hub.Get(t.Context(), client.ObjectKey{Namespace: "shop", Name: "moving"}, &drpc)).To(Succeed())
	g.Expect(drpc.Spec.Action).To(Equal(dr.ActionFailover))
}

func TestOnlyAWholeDownloadGetsItsName(t *testing.T) {
	g, dir, s := NewWithT(t), t.TempDir(), &session{plugin: plugin{isTerminal: printer.IsTerminal}, log: io.Discard}
	save := func(text string, failure error) error {
		return s.save(filepath.Join(dir, "dump"), func(out io.Writer) error {
			_, err := io.WriteString(out, text)
			return cmp.Or(err, failure)
		})
	}
	g.Expect(save("half", io.ErrUnexpectedEOF)).To(MatchError(io.ErrUnexpectedEOF))
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
	g.Expect(save("whole", nil)).To(Succeed())
	g.Expect(save("other", nil)).To(MatchError(ContainSubstring("exists")))
	g.Expect(os.ReadFile(filepath.Join(dir, "dump"))).To(BeEquivalentTo("whole"))
}
