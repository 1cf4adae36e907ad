package primary

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/hook"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

// annotatedHooks picks the pods that a point has as objects, and those that mount one of its volumes.
func annotatedHooks(cache client.Reader, group *dr.VolumeReplicationGroup, volumes []*volume.Volume) hook.Annotated {
	application := workload.CopyOf(group, volume.Set{Volumes: volumes})
	return hook.Annotated{Pods: cache, Captured: func(pod *corev1.Pod) bool {
		protected := func(claim string) bool {
			return application.Claims.Has(types.NamespacedName{Namespace: pod.Namespace, Name: claim})
		}
		return slices.ContainsFunc(volume.ClaimsOf(pod), protected) ||
			(application.Selector != nil && application.Selector.Matches(labels.Set(pod.Labels)) && !lifeboatv1.Stays(pod))
	}}
}
