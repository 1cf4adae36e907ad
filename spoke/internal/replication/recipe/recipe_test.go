package recipe

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// parts is what the tests' workflows refer to.
const parts = `
volumes: {name: data, type: volume, labelSelector: {matchLabels: {keep: "yes"}}}
groups:
- {name: all, type: resource}
- {name: config, type: resource, includedResourceTypes: [ConfigMap, secrets]}
- {name: rest, type: resource, excludedResourceTypes: [deployments.apps], includeClusterResources: false, essential: false}
- {name: web, type: resource, backupRef: config, labelSelector: {matchLabels: {app: web}}}
hooks:
- {name: db, type: exec, namespace: shop, nameSelector: db, ops: [{name: lock, command: lock, inverseOp: unlock}, {name: unlock, command: unlock, onError: Continue}]}
- {name: size, type: scale, namespace: shop, selectResource: deployment, nameSelector: web, essential: false}
`

func application(parameters map[string][]string) *dr.VolumeReplicationGroup {
	group := &dr.VolumeReplicationGroup{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}}
	group.Spec.KubeObjectProtection = &dr.KubeObjectProtection{RecipeParameters: parameters}
	return group
}

func parse(t *testing.T, text string, of *dr.VolumeReplicationGroup) (*Recipe, error) {
	spec, err := yaml.YAMLToJSON([]byte(text))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return Parse(recoverypoint.Recipe{Namespace: "shop", Name: "r", Spec: spec}, of)
}

// flow writes a workflow. A step with a slash is a hook.
func flow(name, failOn, steps string) string {
	var sequence []string
	for _, step := range strings.Fields(steps) {
		sequence = append(sequence, map[bool]string{true: "{hook: ", false: "{group: "}[strings.Contains(step, "/")]+step+"}")
	}
	return "\n- {name: " + name + ", failOn: '" + failOn + "', sequence: [" + strings.Join(sequence, ", ") + "]}"
}

func withFlows(t *testing.T, flows string) *Recipe {
	recipe, err := parse(t, parts+"workflows:"+flows, application(nil))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return recipe
}

func TestWhatIsRefused(t *testing.T) {
	hook := func(fields string) string {
		return "hooks: [{name: h, namespace: shop, nameSelector: x, " + fields + "}]"
	}
	group := func(fields string) string { return "groups: [{name: g, type: resource, " + fields + "}]" }
	flows := parts + "workflows:"
	for text, want := range map[string]string{
		"captureWorkflow: {}":                           `field "captureWorkflow" is not supported`,
		"appType: " + strings.Repeat("x", maxSpecBytes): "larger than 128 KiB",
		"appType: ${TYPE}":                              "give that a value",
		group("parent: p"):                              "parent is not supported",
		group("restoreStatus: {}"):                      "restoreStatus is not supported",
		group("includedNamespacesByLabel: {}"):          "includedNamespacesByLabel is not supported",
		group("nameSelector: x"):                        "nameSelector in a resource group",
		group("backupRef: other"):                       `backupRef "other" is no group`,
		group("includedNamespaces: [bank]"):             `namespace "bank" is not the application's`,
		"volumes: {name: v, selectResource: pod}":       "selectResource pod is not supported",

		"hooks: [{name: h, type: exec, namespace: bank, nameSelector: x}]": `namespace "bank" is not the application's`,
		"hooks: [{name: h, type: exec, namespace: shop}]":                  "selects nothing",
		hook("type: job"):                                              `type "job" is not supported`,
		hook("type: scale"):                                            `selectResource "pod" is not supported`,
		hook("type: check, ops: [{name: o}]"):                          "ops in a hook of type check",
		hook(`type: exec, ops: [{name: o, command: "a 'b"}]`):          "command can't be read",
		hook("type: exec, ops: [{name: o, command: a, timeout: -1}]"):  "its timeout is -1",
		hook("type: exec, ops: [{name: o, command: a, onError: go}]"):  "write fail or continue",
		hook("type: exec, ops: [{name: o, command: a, inverseOp: p}]"): `inverseOp "p" is no operation`,
		hook("type: check, chks: [{name: c}]"):                         "condition can't be read",

		flows + flow("nightly", "", "all"):                             "would never run",
		flows + flow("backup", "", "all") + flow("capture", "", "all"): "second for a backup",
		flows + flow("backup", "", "db/lokc all"):                      `step 1, "db/lokc", names nothing`,
		flows + flow("backup", "", "db/lock"):                          "has no group",
		flows + flow("backup", "", "config db/lock rest"):              "a hook between group config and group rest",
		flows + flow("backup", "", "config db/lock data rest"):         "a hook between group data and group rest",
		flows + flow("restore", "", "db/lock data all"):                "a hook ahead of group data",
		flows + flow("restore", "", "config size/down rest size/up"):   "group rest between a scale hook's down and up",
		flows + flow("restore", "", "all size/down"):                   "leaving a workload scaled down",
	} {
		_, err := parse(t, text, application(nil))
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("Recipe shop/r"), ContainSubstring(want))), "%.200s", text)
	}
}

func TestAGroupStaysWithinTheApplication(t *testing.T) {
	for selector, fits := range map[string]bool{"": true, "app in (web,db)": true, "app": true, "app notin (db)": true, "app=db": false, "app=web,tier=a": false} {
		of := application(nil)
		of.Spec.KubeObjectProtection.KubeObjectSelector, _ = metav1.ParseToLabelSelector(selector)
		_, err := parse(t, parts+"workflows:"+flow("backup", "", "web"), of)
		NewWithT(t).Expect(err == nil).To(Equal(fits), "%s: %v", selector, err)
	}
}

// describe marks a step whose failure is tolerated with a question mark.
func describe(phases ...[]step) string {
	var all []string
	for _, steps := range phases {
		var names []string
		for _, s := range steps {
			names = append(names, strings.Fields(s.String())[1]+map[bool]string{true: "?"}[s.tolerated])
		}
		all = append(all, strings.Join(names, " "))
	}
	return strings.Join(all, " | ")
}

func TestWorkflows(t *testing.T) {
	g := NewWithT(t)
	for flows, want := range map[string]string{
		flow("backup", "", "db/lock config rest db/unlock"):                "db/lock |  | db/unlock?",
		flow("Capture", "", "size/sync config db/lock data db/unlock"):     "size/sync | db/lock | db/unlock?",
		flow("backup", "essential-error", "db/lock size/down data config"): "db/lock size/down? |  | ",
		flow("backup", "full-error", "db/lock all"):                        "db/lock? |  | ",
		flow("backup", "full-error", "db/lock rest"):                       "db/lock |  | ",
	} {
		backup := withFlows(t, flows).backup
		g.Expect(describe(backup.before, backup.between, backup.after)).To(Equal(want), flows)
	}
	g.Expect(describe(withFlows(t, flow("recover", "", "config rest")).restore)).To(Equal("config rest"))
	g.Expect(describe(withFlows(t, flow("restore", "full-error", "config rest db/lock")).restore)).To(Equal("config rest? db/lock?"))
}

func TestParametersAreText(t *testing.T) {
	g := NewWithT(t)
	const odd = `a "b"; $(c) ${MANY}`
	values := map[string][]string{"ODD": {odd}, "PLAIN": {"db-1"}, "MANY": {"x", "y"}}
	for command, want := range map[string][]string{
		"dump ${ODD} --to=$ODD\n":            {"dump", odd, "--to=" + odd},
		` ["dump", "${MANY}", "$HOME"] `:     {"dump", "x", "y", "$HOME"},
		`sh -c 'dump ${PLAIN} "$1"' sh $ODD`: {"sh", "-c", `dump db-1 "$1"`, "sh", odd},
		"[ -e file ]\r\n":                    {"[", "-e", "file", "]"},
		`/bin/sh -c "dump ${ODD}"`:           nil,
		`env A=b bash -e -c -- $ODD`:         nil,
		"dump --to=${MANY}":                  nil,
	} {
		got, err := newParameters(values).command(command)
		g.Expect(got).To(Equal(want), command)
		g.Expect(err != nil).To(Equal(want == nil), command)
	}

	recipe, err := parse(t, "groups: [{name: g, type: resource, includedResourceTypes: [a, '${MANY}'], labelSelector: {matchLabels: {$PLAIN: v-$PLAIN}}}]\n"+
		"appType: ${ODD}\nworkflows:"+flow("backup", "", "g"), application(values))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(recipe.backup.groups[0].IncludedResourceTypes).To(Equal([]string{"a", "x", "y"}))
	g.Expect(recipe.backup.groups[0].labels.String()).To(Equal("db-1=v-db-1"))
	g.Expect(parse(t, parts, application(values))).Error().To(MatchError(ContainSubstring(`does not use the parameter "MANY"`)))
}

func TestConditions(t *testing.T) {
	g := NewWithT(t)
	var object map[string]any
	g.Expect(yaml.Unmarshal([]byte(`{spec: {replicas: 2, idle: 0, paused: false},
		status: {ready: 2, phase: Running, conditions: [{type: A, status: "False"}, {type: B, status: "True"}]}}`), &object)).To(Succeed())
	parameters := newParameters(map[string][]string{"N": {"2"}, "ODD": {"x} || {1} == {1"}})
	for text, want := range map[string]bool{
		"{$.spec.replicas} == {$.status.ready}\n":                    true,
		"{$.spec.replicas}>={10}":                                    false,
		"{$.spec.replicas} == {${N}}":                                true,
		"{$.status.phase} == {${ODD}}":                               false,
		`{$.status.phase} == {"Running"}`:                            true,
		"{$.spec.paused} != {True}":                                  true,
		`{$.status.conditions[?(@.type=="B")].status} == {true}`:     true,
		"{$.spec.replicas} == {$.status.missing}":                    false,
		"{$.spec.idle} == {$.status.missing}":                        true,
		"{$.status.missing} != {1}":                                  false,
		"{$.status.missing} == {$.status.absent}":                    false,
		"({1} == {2} || {$.status.phase} == {Running}) && {1} < {2}": true,
		"{1} == {1} && {1} == {2}":                                   false,
	} {
		holds, err := parseCondition(text, parameters)
		g.Expect(err).NotTo(HaveOccurred(), text)
		g.Expect(holds(object)).To(Equal(want), text)
	}
	for _, text := range []string{"{$.a}", "{$.a} = {1}", "{$.a} == 1", "{$.a == {1}", "({1} == {1}", "{1} == {1} x", "{$.a[} == {1}", "{1}=={1} && {1}=={1} || {1}=={1}", strings.Repeat("(", 1e6)} {
		g.Expect(parseCondition(text, parameters)).Error().To(HaveOccurred(), "%.40s", text)
	}
}

func item(group, kind, name string, controller *resources.Item) resources.Item {
	made := resources.Item{Ref: resources.Ref{Group: group, Kind: kind, Namespace: "shop", Name: name}, Resource: word(kind) + "s", UID: types.UID(name)}
	if controller != nil {
		made.Owners = []metav1.OwnerReference{{APIVersion: controller.Group + "/v1", Kind: controller.Kind, UID: controller.UID, Controller: new(true)}}
	}
	return made
}

func TestWhichStepRestoresAnObject(t *testing.T) {
	deployment := item("apps", "Deployment", "web", nil)
	replicas, stash, crd := item("apps", "ReplicaSet", "web-1", &deployment), item("", "Secret", "stopped", nil), item("apiextensions.k8s.io", "CustomResourceDefinition", "crd", nil)
	stash.Labels, crd.Namespace = map[string]string{workload.StashLabel: "l"}, ""
	recipe := withFlows(t, flow("restore", "", "config rest all"))
	got := map[string][]int{}
	for _, object := range []resources.Item{deployment, replicas, stash, crd, item("", "Pod", "web-1-a", &replicas), item("", "Secret", "key", nil), item("", "PersistentVolumeClaim", "blank", nil)} {
		for i := range recipe.restore {
			if !recipe.skipAt(i)(object) {
				got[object.Name] = append(got[object.Name], i)
			}
		}
	}
	NewWithT(t).Expect(got).To(Equal(map[string][]int{"key": {0}, "stopped": {1}, "web": {2}, "web-1": {2}, "crd": {0, 2}, "blank": {0, 1, 2}}))
}

func TestAGroupTakesWhatAnOperatorMadeAndKnowsShortNames(t *testing.T) {
	g, recipe := NewWithT(t), withFlows(t, "")
	database := item("db.example.com", "Database", "db", nil)
	g.Expect(recipe.groups["web"].captures(item("", "Secret", "password", &database))).To(BeTrue())
	g.Expect(recipe.groups["web"].captures(item("", "Secret", "stranger", nil))).To(BeFalse())

	recipe.groups["config"].IncludedResourceTypes = []string{"db"}
	g.Expect(recipe.groups["config"].captures(database)).To(BeFalse())
	database.Aliases = []string{"db"}
	g.Expect(recipe.groups["config"].captures(database)).To(BeTrue())
}

func TestWhatDoesNotFitTheApplication(t *testing.T) {
	g := NewWithT(t)
	database := item("example.com", "Database", "db", nil)
	leftOut := func(flows string, objects ...resources.Item) error {
		recipe, selection := withFlows(t, flows), resources.Selection{}
		seen := recipe.Narrow(&selection)
		for _, object := range objects {
			selection.Skip(object)
		}
		return recipe.checkWorkloads(seen)
	}
	web := item("apps", "Deployment", "web", nil)
	g.Expect(leftOut(flow("backup", "", "all"), web)).To(Succeed())
	g.Expect(leftOut(flow("backup", "", "rest"), web)).To(MatchError(ContainSubstring("stop Deployment.apps shop/web")))
	g.Expect(leftOut(flow("restore", "", "rest"), web)).To(MatchError(ContainSubstring("stop Deployment.apps shop/web")))
	g.Expect(leftOut(flow("backup", "", "rest"), database, item("apps", "Deployment", "db-0", &database))).To(Succeed())
	g.Expect(leftOut(flow("backup", "", "config"), database, item("apps", "Deployment", "db-0", &database))).To(MatchError(ContainSubstring("stop Database.example.com")))

	recipe, of := withFlows(t, flow("backup", "", "config")), application(nil)
	claims := []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "logs", Labels: map[string]string{"keep": "yes"}}}}
	g.Expect(recipe.checkVolumes(of, claims)).To(Succeed())
	of.Spec.PVCSelector.MatchLabels = map[string]string{"app": "web"}
	g.Expect(recipe.checkVolumes(of, claims)).To(MatchError(ContainSubstring("PVC shop/logs")))

	served := []kube.Kind{{GroupVersionKind: schema.GroupVersionKind{Kind: "ConfigMap"}, Resource: "configmaps", Namespaced: true}}
	g.Expect(recipe.checkKinds(served)).To(MatchError(ContainSubstring(`"secrets" is no kind`)))
}
