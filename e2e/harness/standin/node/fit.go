package node

import (
	"context"
	"fmt"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// placementMismatch says why the node's labels or taints keep the pod away, or is empty.
func (s scheduler) placementMismatch(ctx context.Context, pod *corev1.Pod) (string, error) {
	var node corev1.Node
	if err := s.Get(ctx, client.ObjectKey{Name: s.node}, &node); err != nil {
		return "", err
	}
	if matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(&node); !matches {
		return "the node does not match the pod's nodeSelector or affinity", nil
	}
	if taint, repelled := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations,
		func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }, false); repelled {
		return fmt.Sprintf("the node has the untolerated taint %s", taint.Key), nil
	}
	return "", nil
}
