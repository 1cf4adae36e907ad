package scheduling_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
)

const selectedNode = "volume.kubernetes.io/selected-node"

// nodes are two in each of the zones a, b and c, and one of the control plane. Only c2 is in the pool db, which is tainted.
func nodes() (all []corev1.Node) {
	for _, name := range []string{"a0", "a1", "a2", "b1", "b2", "c1", "c2"} {
		all = append(all, corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelTopologyZone: name[:1],
		}}})
	}
	all[0].Spec.Taints = []corev1.Taint{{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}}
	all[6].Labels["pool"], all[6].Spec.Taints = "db", []corev1.Taint{{Key: "db", Effect: corev1.TaintEffectNoSchedule}}
	return all
}

func parse[T any](t *testing.T, text string) (value T) {
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(text), &value)).To(Succeed())
	return value
}

func of(t *testing.T, spec string) scheduling.Constraints {
	return scheduling.Of(&corev1.Pod{Spec: parse[corev1.PodSpec](t, spec)})
}

func affinity(terms string) string {
	return `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [` + terms + `]}}}`
}

func inZone(zone string) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}},
		}}},
	}}}}
}

func TestAWorkloadsConstraintsHoldWhereTheClusterCanMeetThem(t *testing.T) {
	const (
		tolerant  = `tolerations: [{key: db, operator: Exists}], `
		zoneB     = `{key: topology.kubernetes.io/zone, operator: In, values: [b]}`
		elsewhere = `{key: topology.kubernetes.io/zone, operator: In, values: [east-1]}`
		poolDB    = `{key: pool, operator: In, values: [db]}`
	)
	untainted := []string{"a1", "a2", "b1", "b2", "c1"}
	for name, c := range map[string]struct {
		spec string
		want []string
	}{
		"none":                    {``, untainted},
		"a pool":                  {tolerant + `nodeSelector: {pool: db}`, []string{"c2"}},
		"a pool, not tolerated":   {`nodeSelector: {pool: db}`, nil},
		"another site's host":     {tolerant + `nodeSelector: {pool: db, kubernetes.io/hostname: east-7}`, []string{"c2"}},
		"a zone":                  {affinity(`{matchExpressions: [` + zoneB + `]}`), []string{"b1", "b2"}},
		"a zone on each site":     {affinity(`{matchExpressions: [` + elsewhere + `]}, {matchExpressions: [` + zoneB + `]}`), []string{"b1", "b2"}},
		"another site's zone":     {tolerant + affinity(`{matchExpressions: [`+elsewhere+`, `+poolDB+`]}`), []string{"c2"}},
		"a DaemonSet's own node":  {affinity(`{matchFields: [{key: metadata.name, operator: In, values: [east-7]}]}`), untainted},
		"a foreign selector only": {`nodeSelector: {rack: east-3}, ` + affinity(`{matchExpressions: [`+zoneB+`]}`), []string{"b1", "b2"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, node := range of(t, "{"+c.spec+"}").Among(nodes()).Eligible(nodes()) {
				got = append(got, node.Name)
			}
			NewWithT(t).Expect(got).To(Equal(c.want))
		})
	}
}

func TestAVolumeInAZoneThatTheWorkloadAvoidsIsStranded(t *testing.T) {
	g, db := NewWithT(t), of(t, `{nodeSelector: {pool: db}}`)
	g.Expect(pvc.ZoneOf(inZone("a"))).To(Equal("a"))
	g.Expect(db.Strands(inZone("a"), nodes())).To(BeTrue())
	g.Expect(db.Strands(inZone("c"), nodes())).To(BeFalse())
	g.Expect(db.Strands(&corev1.PersistentVolume{}, nodes())).To(BeFalse())
	g.Expect(db.Strands(inZone("a"), nodes()[:3])).To(BeFalse(), "the pool is of another cluster")
	g.Expect(db.Require(inZone("c").Spec.NodeAffinity.Required).Selected(nodes())).To(HaveExactElements(HaveField("Name", "c2")))
}

func TestVolumesKeepTheirLayoutAcrossZonesAndNodes(t *testing.T) {
	for _, namespace := range []string{"shop", "wiki", "mail", "db"} {
		g := NewWithT(t)
		from := func(zone, node string) scheduling.Volume {
			return scheduling.Volume{Namespace: namespace, Zone: zone, Node: node}
		}
		volumes := []scheduling.Volume{from("x", "x1"), from("y", "y1"), from("x", "x1"), from("z", "z1")}
		chosen := scheduling.Spread(volumes, nodes())
		g.Expect(chosen[2]).To(Equal(chosen[0]), "one pod mounts both")
		g.Expect([]string{chosen[0][:1], chosen[1][:1], chosen[3][:1]}).To(ConsistOf("a", "b", "c"))
		g.Expect(chosen).NotTo(ContainElement(BeElementOf("a0", "c2")))

		// Replicas that are added later take the zones and nodes that are left.
		volumes = []scheduling.Volume{from("w", "w1"), from("x", "x1"), from("x", "x2"), from("y", "y1")}
		volumes[1].Placed, volumes[3].Placed = "a2", "b1"
		g.Expect(scheduling.Spread(volumes, nodes())).To(Equal([]string{"c1", "a2", "a1", "b1"}))

		g.Expect(scheduling.Spread([]scheduling.Volume{from("x", "x1"), from("x", "x1")}, nodes())).To(HaveEach(""))
	}
}

func TestAClassThatBindsAtOnceIsToldTheWorkloadsNode(t *testing.T) {
	g := NewWithT(t)
	steered := func(class, spec string) map[string]string {
		v := scheduling.Volume{Constraints: of(t, spec), Class: new(parse[storagev1.StorageClass](t, class))}
		claim := &corev1.PersistentVolumeClaim{}
		v.Steer(claim, scheduling.Spread([]scheduling.Volume{v}, nodes())[0])
		return claim.Annotations
	}
	const db = `{nodeSelector: {pool: db}, tolerations: [{operator: Exists}]}`
	g.Expect(steered(`{}`, db)).To(Equal(map[string]string{selectedNode: "c2"}))
	g.Expect(steered(`{volumeBindingMode: WaitForFirstConsumer}`, db)).To(Equal(map[string]string{scheduling.PreferredNodeAnnotation: "c2"}))
	g.Expect(steered(`{}`, `{}`)).To(BeEmpty())
	g.Expect(steered(`{allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [a]}]}]}`, db)).To(BeEmpty())
}
