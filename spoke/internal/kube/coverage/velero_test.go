package coverage

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

var expandOptOut = strings.NewReplacer(
	"CLAIM", podWith("persistentVolumeClaim: {claimName: v-db-0}", ""), "NFS", podWith("nfs: {server: a, path: /}", ""),
	"OUT", `annotations: {`+VolumesExcludesAnnotation+`: "tmp, v\n"}`, "OTHER", `annotations: {`+VolumesExcludesAnnotation+`: "v2"}`,
	"OFDB", `name: db-0, ownerReferences: [{kind: StatefulSet, name: db, controller: true}]`, "TEMPLATES", `volumeClaimTemplates: [{metadata: {name: v}}]`)

func TestWhichPVCsAreOptedOut(t *testing.T) {
	for manifest, want := range map[string]bool{
		`{}`:                                     false,
		`pods: [{metadata: {OUT}, spec: CLAIM}]`: true,
		`pods: [{metadata: {OTHER}, spec: CLAIM}]`:                                                                                          false,
		`pods: [{metadata: {name: a, OUT}, spec: CLAIM}, {metadata: {name: b}, spec: CLAIM}]`:                                               false,
		`{pods: [{metadata: {OUT}, spec: CLAIM}], deployments: [{spec: {replicas: 0, template: {spec: CLAIM}}}]}`:                           false,
		`statefulSets: [{metadata: {name: db}, spec: {replicas: 0, TEMPLATES, template: {metadata: {OUT}}}}]`:                               true,
		`{statefulSets: [{metadata: {name: db}, spec: {TEMPLATES}}], pods: [{metadata: {OFDB, OUT}, spec: CLAIM}]}`:                         true,
		`{statefulSets: [{metadata: {name: db}, spec: {TEMPLATES, template: {metadata: {OUT}}}}], pods: [{metadata: {OFDB}, spec: CLAIM}]}`: false,
	} {
		g, objects := NewWithT(t), Objects{}
		g.Expect(yaml.UnmarshalStrict([]byte(expandOptOut.Replace(manifest)), &objects)).To(Succeed())
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "v-db-0"}}
		g.Expect(OptedOut(objects.Workloads(), claim)).To(Equal(want), manifest)
		claim.Labels = map[string]string{"lifeboat.io/exclude": "false"}
		g.Expect(OptedOut(objects.Workloads(), claim)).To(BeFalse(), manifest)
	}
}

func TestAnOptedOutVolumeWithoutAPVCIsNamedAndNoFault(t *testing.T) {
	g, objects := NewWithT(t), Objects{}
	g.Expect(yaml.UnmarshalStrict([]byte(expandOptOut.Replace(`pods: [{metadata: {name: a, OUT}, spec: NFS}, {metadata: {name: b, OTHER}, spec: NFS}]`)), &objects)).To(Succeed())
	g.Expect(Check(objects.Workloads(), nil, nil)).To(ConsistOf(HaveField("Workload", "Pod /b")))
	g.Expect(OptedOutInline(objects.Workloads())).To(ConsistOf("nfs volume v of Pod /a"))
}
