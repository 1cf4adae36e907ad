package backup

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/coverage"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

func TestWhichVolumesABackupLacks(t *testing.T) {
	claim := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data", UID: "1"}}
	claim.Spec.VolumeName = "pv"
	set := appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	set.Spec.Template.Spec = corev1.PodSpec{
		Containers: []corev1.Container{{VolumeMounts: []corev1.VolumeMount{{Name: "data"}, {Name: "host"}}}},
		Volumes: []corev1.Volume{
			{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}},
			{Name: "host", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/srv"}}},
		},
	}
	uses := []dataUse{{coverage.Objects{DaemonSets: []appsv1.DaemonSet{set}}.Workloads(), []corev1.PersistentVolumeClaim{claim}}}
	web, saved := []resources.Ref{{Group: "apps", Kind: "DaemonSet", Namespace: "shop", Name: "web"}}, []*corev1.PersistentVolumeClaim{&claim}
	for name, c := range map[string]struct {
		namespace string
		objects   resources.Captured
		want      int
	}{
		"no workload is captured":             {"shop", resources.Captured{}, 0},
		"the workload without its PVC":        {"shop", resources.Captured{Workloads: web}, 2},
		"only its pod":                        {"shop", resources.Captured{Workloads: []resources.Ref{{Kind: "Pod", Namespace: "shop", Name: "web-a"}}}, 2},
		"with its PVC":                        {"shop", resources.Captured{Workloads: web, Claims: saved}, 1},
		"a node's state in the whole cluster": {"*", resources.Captured{Workloads: web, Claims: saved}, 0},
	} {
		if got := uncaptured(lifeboatv1.Filter{IncludedNamespaces: []string{c.namespace}}, uses, c.objects); len(got) != c.want {
			t.Errorf("%s: got %v, want %d", name, got, c.want)
		}
	}
}
