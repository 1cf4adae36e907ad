package volume

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/coverage"
)

func TestWhatVelerosExclusionsDoToReplication(t *testing.T) {
	const velero = "app=shop,velero.io/exclude-from-backup=true"
	for name, c := range map[string]struct {
		labels               string
		annotated, protected bool
		selected             bool
		note                 string
	}{
		"labelled":                  {labels: velero, note: "left out for the label"},
		"labelled, and protected":   {labels: velero, protected: true, selected: true, note: "is replicated although"},
		"and by Lifeboat's label":   {labels: velero + ",lifeboat.io/exclude=true", protected: true},
		"overridden":                {labels: velero + ",lifeboat.io/exclude=false", annotated: true, selected: true},
		"annotated, and selected":   {labels: "app=shop", annotated: true, selected: true, note: "is replicated although"},
		"annotated, and unselected": {annotated: true, note: "left out for the annotation"},
	} {
		t.Run(name, func(t *testing.T) {
			g, group := NewWithT(t), groupSelecting("shop")
			set, err := labels.ConvertSelectorToLabelsMap(c.labels)
			g.Expect(err).NotTo(HaveOccurred())
			claim, pod := boundClaim("cache", set), corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db", Labels: map[string]string{"app": "shop"}}}
			pod.Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "cache"}}}}
			if c.annotated {
				pod.Annotations = map[string]string{coverage.VolumesExcludesAnnotation: "v"}
			}
			all := objects{group: &group, claims: []corev1.PersistentVolumeClaim{claim}, workloads: coverage.Objects{Pods: []corev1.Pod{pod}}.Workloads()}
			if c.protected {
				all.pvs = map[string]*corev1.PersistentVolume{claim.Spec.VolumeName: {ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{LineageLabel: "l"}}}}
			}
			g.Expect(all.selects(&group, &claim)).To(Equal(c.selected))
			g.Expect(all.uncaptured()).To(BeEmpty())
			if c.note == "" {
				g.Expect(all.veleroNotes()).To(BeEmpty())
			} else {
				g.Expect(all.veleroNotes()).To(ConsistOf(ContainSubstring(c.note)))
			}
		})
	}
}
