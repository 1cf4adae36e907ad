package drill

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

var ours, theirs = scratch{"task-1"}, scratch{"task-2"}

func TestNothingThatIsRestoredReachesOutside(t *testing.T) {
	deployment := func(template string) string {
		return "{apiVersion: apps/v1, kind: Deployment, spec: {template: " + template + "}}"
	}
	binding := func(role string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: ClusterRole, name: '" + role + "'}, subjects: [" +
			"{kind: ServiceAccount, name: own, namespace: " + ours.name("shop") + "}, {kind: ServiceAccount, name: other, namespace: shop}, {kind: User, name: other}]}"
	}
	for name, test := range map[string]struct{ object, kept, gone, refusal string }{
		"a load balancer": {object: "{apiVersion: v1, kind: Service, metadata: {annotations: {dns: shop.example}}, spec: {type: LoadBalancer, " +
			"externalIPs: [192.0.2.1], ports: [{port: 80, nodePort: 30080}]}}", kept: "80", gone: "LoadBalancer 192.0.2.1 30080 shop.example"},
		"a headless service": {object: "{apiVersion: v1, kind: Service, spec: {clusterIP: None}}", kept: "None"},
		"a mirrored secret":  {object: "{apiVersion: v1, kind: Secret, metadata: {annotations: {copy-to: all}, finalizers: [a/b]}, data: {k: dg==}}", kept: "dg==", gone: "copy-to a/b"},
		"a stopped workload": {object: "{apiVersion: apps/v1, kind: Deployment, metadata: {annotations: {stopped.lifeboat.io/was: '3'}}}", kept: "stopped.lifeboat.io/was"},
		"a pod's ways out": {object: deployment("{metadata: {labels: {lifeboat.io/mover: x}, annotations: {k8s.v1.cni.cncf.io/networks: lan}}, " +
			"spec: {priorityClassName: top, containers: [{name: web, ports: [{containerPort: 80, hostPort: 8080}]}]}}"), kept: "web", gone: "mover lan top 8080"},
		"a pod on any node":         {object: "{apiVersion: v1, kind: Pod, spec: {nodeName: unprobed}}", kept: "node-1", gone: "unprobed"},
		"a new pod's first moments": {object: "{apiVersion: apps/v1, kind: StatefulSet, spec: {}}", kept: "probe blocked"},
		"a pod's own volumes":       {object: deployment("{spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}}"), kept: "claimName"},
		"a volume that is there": {object: "{apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 7, volumeClaimTemplates: [{spec: {storageClassName: '', selector: {matchLabels: {is: share}}}}], " +
			"template: {spec: {volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {volumeName: ledger}}}}]}}}}", kept: "replicas:7", gone: "share ledger storageClassName"},
		"a claim to the nodes": {object: deployment("{spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"[{topologyKey: zone, namespaces: [shop], namespaceSelector: {}}]}}}}"), kept: "zone", gone: "shop namespaceSelector"},
		"the host's network": {object: "{apiVersion: v1, kind: Pod, spec: {hostNetwork: true}}", refusal: "node's network"},
		"a share":            {object: deployment("{spec: {volumes: [{name: files, nfs: {server: nas, path: /}}]}}"), refusal: "volume files"},
		"the host's files":   {object: deployment("{spec: {volumes: [{name: files, hostPath: {path: /srv}}]}}"), refusal: "volume files"},
		"privilege":          {object: deployment("{spec: {initContainers: [{name: init, securityContext: {privileged: true}}]}}"), refusal: "container init"},
		"rights on the API":  {object: binding("admin"), gone: "own other"},
		"an SCC":             {object: binding("system:openshift:scc:anyuid"), kept: "own", gone: "other"},
	} {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(test.object), &object.Object); err != nil {
			t.Fatal(name, err)
		}
		if err := ours.confine(object, proof); (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%s: got %v, want the refusal %q", name, err, test.refusal)
		}
		text := fmt.Sprint(object.Object)
		for _, word := range strings.Fields(test.gone) {
			if strings.Contains(text, word) {
				t.Errorf("%s: %s is still in %s", name, word, text)
			}
		}
		if !strings.Contains(text, test.kept) {
			t.Errorf("%s: %s is missing from %s", name, test.kept, text)
		}
	}
}

func TestAScratchNamespaceInheritsOnlyItsLimits(t *testing.T) {
	const level = "pod-security.kubernetes.io/enforce"
	made := ours.namespace(metav1.ObjectMeta{Name: strings.Repeat("a", 63), Labels: map[string]string{level: "restricted", "trusted": "yes"}})
	if len(made.Labels) != 2 || made.Labels[level] != "restricted" || len(validation.IsDNS1123Label(made.Name)) > 0 || !ours.owns(made.Name) || theirs.owns(made.Name) {
		t.Errorf("got %+v", made.ObjectMeta)
	}
}

func TestOnlyTheDrillsOwnDisksAreDeleted(t *testing.T) {
	provisioned := func(namespace string) *corev1.PersistentVolume {
		return &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": "driver"}},
			Spec:       corev1.PersistentVolumeSpec{ClaimRef: &corev1.ObjectReference{Namespace: namespace}, PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete},
		}
	}
	scratched := ours.name("shop")
	alias, _ := ours.alias(provisioned("shop"), &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: scratched}})
	tampered, found := alias.DeepCopy(), provisioned(scratched)
	tampered.Spec.PersistentVolumeReclaimPolicy, tampered.Annotations = corev1.PersistentVolumeReclaimDelete, provisioned("").Annotations
	found.Annotations["pv.kubernetes.io/bound-by-controller"] = "yes"
	for name, test := range map[string]struct {
		pv   *corev1.PersistentVolume
		want pvAction
	}{
		"made for it":                  {provisioned(scratched), deleteDisk},
		"the application's":            {provisioned("shop"), keepPV},
		"another drill's":              {provisioned(theirs.name("shop")), keepPV},
		"there before":                 {found, keepPV},
		"an alias":                     {alias, deleteAlias},
		"an alias that takes its disk": {tampered, keepPV},
	} {
		if got := ours.actionFor(test.pv); got != test.want {
			t.Errorf("%s: got fate %d, want %d", name, got, test.want)
		}
	}
	if len(alias.Annotations) > 0 {
		t.Errorf("a provisioner would take the alias for its own: %v", alias.Annotations)
	}
}
