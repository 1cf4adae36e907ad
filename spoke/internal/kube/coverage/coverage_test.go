package coverage

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// podWith is the spec of a pod that mounts one volume.
func podWith(source, mount string) string {
	return `{volumes: [{name: v, ` + source + `}], containers: [{name: c, volumeMounts: [{name: v, ` + mount + `}]}]}`
}

func faultsOf(t *testing.T, manifest string) (faults []Fault) {
	t.Helper()
	var (
		objects Objects
		claims  []corev1.PersistentVolumeClaim
	)
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(manifest), &objects)).To(Succeed())
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(`
- {metadata: {name: captured}, spec: {volumeName: a}}
- {metadata: {name: missed}, spec: {volumeName: b}}
- {metadata: {name: excluded, labels: {lifeboat.io/exclude: "True"}}, spec: {volumeName: c}}
- {metadata: {name: included, labels: {lifeboat.io/exclude: "false"}}, spec: {volumeName: d}}
- {metadata: {name: unbound}}
- {metadata: {name: data-db-7}, spec: {volumeName: e}}
- {metadata: {name: data-db-other-0}, spec: {volumeName: f}}`), &claims)).To(Succeed())
	return Check(objects.Workloads(), claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim.Name == "captured" })
}

func TestWhichVolumesHoldData(t *testing.T) {
	for _, test := range []struct {
		source, mount string
		fault         bool
	}{
		{"persistentVolumeClaim: {claimName: captured}", "", false},
		{"persistentVolumeClaim: {claimName: missed}", "", true},
		{"persistentVolumeClaim: {claimName: missed}", "readOnly: true", true},
		{"persistentVolumeClaim: {claimName: excluded}", "", false},
		{"persistentVolumeClaim: {claimName: included}", "", true},
		{"persistentVolumeClaim: {claimName: unbound}", "", false},
		{"persistentVolumeClaim: {claimName: absent}", "", false},
		{"emptyDir: {}", "", false},
		{"ephemeral: {}", "", false},
		{"configMap: {name: a}", "", false},
		{"projected: {}", "", false},
		{"hostPath: {path: /srv/data}", "", true},
		{"hostPath: {path: /devices}", "", true},
		{"hostPath: {path: /run/media/disk}", "", true},
		{"hostPath: {path: /srv/data}", "readOnly: true", false},
		{"hostPath: {path: /etc/localtime}", "", false},
		{"hostPath: {path: /var/run/}", "", false},
		{"hostPath: {path: /opt/agent.sock}", "", false},
		{"hostPath: {path: /opt/agent, type: Socket}", "", false},
		{"nfs: {server: a, path: /}", "", true},
		{"nfs: {server: a, path: /, readOnly: true}", "", false},
		{"iscsi: {}", "", true},
		{"rbd: {}", "", true},
		{"csi: {driver: smb}", "", true},
		{"csi: {driver: secrets-store, readOnly: true}", "", false},
	} {
		if got := faultsOf(t, `{pods: [{spec: `+podWith(test.source, test.mount)+`}]}`); (len(got) > 0) != test.fault {
			t.Errorf("%s, %s: got %v", test.source, test.mount, got)
		}
	}
}

func TestWhichWorkloadsAreAtFault(t *testing.T) {
	expand := strings.NewReplacer(
		"CLAIM", podWith("persistentVolumeClaim: {claimName: missed}", ""), "NFS", podWith("nfs: {server: a, path: /}", ""),
		"EXCLUDED", `labels: {lifeboat.io/exclude: "true"}`,
		"OFWEB", `name: web-abc-x, labels: {pod-template-hash: abc}, ownerReferences: [{kind: ReplicaSet, name: web-abc, controller: true}]`)
	for name, test := range map[string]struct {
		objects string
		want    []Fault
	}{
		"scaled to zero": {`deployments: [{metadata: {name: web}, spec: {replicas: 0, template: {spec: CLAIM}}}]`, []Fault{{Workload: "Deployment /web", Claim: "missed"}}},
		"between runs":   {`cronJobs: [{metadata: {name: j}, spec: {jobTemplate: {spec: {template: {spec: CLAIM}}}}}]`, []Fault{{Workload: "CronJob /j", Claim: "missed"}}},
		"scaled down":    {`statefulSets: [{metadata: {name: db}, spec: {volumeClaimTemplates: [{metadata: {name: data}}]}}]`, []Fault{{Workload: "StatefulSet /db", Claim: "data-db-7"}}},
		"a finished pod": {`pods: [{spec: CLAIM, status: {phase: Succeeded}}]`, nil},
		"a finished Job": {`jobs: [{spec: {template: {spec: CLAIM}}, status: {conditions: [{type: Complete, status: "True"}]}}]`, nil},
		"a mover":        {`pods: [{metadata: {labels: {lifeboat.io/mover: a}}, spec: CLAIM}]`, nil},
		"a pod is named by its controller, once": {
			`{deployments: [{metadata: {name: web}, spec: {template: {spec: NFS}}}], pods: [{metadata: {OFWEB}, spec: NFS}]}`,
			[]Fault{{Workload: "Deployment /web", Volume: "v", Source: "nfs"}}},
		"an excluded workload":               {`{deployments: [{metadata: {name: web, EXCLUDED}, spec: {template: {spec: NFS}}}], pods: [{metadata: {OFWEB}, spec: NFS}]}`, nil},
		"an excluded template":               {`daemonSets: [{spec: {template: {metadata: {EXCLUDED}, spec: NFS}}}]`, nil},
		"a pod's label is not that of a PVC": {`pods: [{metadata: {name: p, EXCLUDED}, spec: CLAIM}]`, []Fault{{Workload: "Pod /p", Claim: "missed"}}},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(faultsOf(t, expand.Replace(test.objects))).To(Equal(test.want)) })
	}
}

func TestEachKindOfFaultHasItsRemedy(t *testing.T) {
	NewWithT(t).Expect(Describe([]Fault{{Workload: "Pod a/p", Claim: "uploads"}, {Workload: "Pod a/p", Volume: "v", Source: "nfs"}}, "spec.pvcSelector")).To(And(
		ContainSubstring("PVC uploads of Pod a/p, nfs volume v of Pod a/p"), ContainSubstring("make spec.pvcSelector pick"), ContainSubstring("label the pod template")))
}
