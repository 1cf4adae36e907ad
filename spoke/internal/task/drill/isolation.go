package drill

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/drill/probe"
)

const probeContainer = "lifeboat-probe"

// isolation is the proof that the NetworkPolicy of one scratch namespace is enforced.
type isolation struct {
	agent     runner.Agent
	namespace metav1.ObjectMeta
	// hostnames are those of the nodes on which it is proved.
	hostnames []string
}

// probed is what the probes found on one node.
type probed struct {
	node, hostname string
	// leaks means that a pod under the policy reached the agent.
	leaks bool
	// err says why they showed nothing.
	err error
}

// isolatedHosts returns the hostnames of the nodes that enforce the policy. It fails if there is none, or if any node ignores it.
func isolatedHosts(nodes []probed) (hostnames []string, _ error) {
	var unproved error
	for _, node := range nodes {
		switch {
		case node.leaks:
			return nil, fmt.Errorf("node %s does not enforce the drill's NetworkPolicy, so the restored pods could reach production with its Secrets, and none was started: "+
				"use a network plugin that enforces NetworkPolicies, and exempt the namespaces drill-* from any cluster-wide policy that lets them out", node.node)
		case node.err != nil:
			unproved = cmp.Or(unproved, fmt.Errorf("on node %s %w", node.node, node.err))
		default:
			hostnames = append(hostnames, node.hostname)
		}
	}
	if len(hostnames) == 0 {
		return nil, fmt.Errorf("no probe could prove that the drill's NetworkPolicy is enforced, so nothing was started: %w",
			cmp.Or(unproved, errors.New("no Linux node is ready and schedulable: add or uncordon one")))
	}
	return hostnames, nil
}

// hold keeps a pod on the nodes that were probed. Some network plugins let a new pod out until they have programmed its
// policy, so the pod also begins with a probe that waits for that.
func (i isolation) hold(pod *corev1.PodSpec) {
	pod.NodeName, pod.Affinity = "", cmp.Or(pod.Affinity, &corev1.Affinity{})
	affinity := cmp.Or(pod.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	affinity.RequiredDuringSchedulingIgnoredDuringExecution = scheduling.Constraints{NodeAffinity: affinity.RequiredDuringSchedulingIgnoredDuringExecution}.
		Require(&corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: i.hostnames},
		}}}}).NodeAffinity
	pod.Affinity.NodeAffinity = affinity

	first := i.container(probe.Blocked)
	// Resources that the application asks for anyway fit its LimitRange, and add nothing to its quota.
	if first.Resources = (corev1.ResourceRequirements{}); len(pod.Containers) > 0 {
		first.Resources = *pod.Containers[0].Resources.DeepCopy()
	}
	pod.InitContainers = slices.Insert(pod.InitContainers, 0, first)
}

func (i isolation) user() identity.Choice {
	return identity.RunAs{}.Unprivileged(i.namespace, snapshot.Owner{})
}

// container fits the restricted Pod Security level, in any pod that does.
func (i isolation) container(expect probe.Expectation) corev1.Container {
	as := i.user()
	security := as.ContainerSecurity(false)
	security.RunAsUser, security.RunAsNonRoot, security.ReadOnlyRootFilesystem = &as.User, new(true), new(true)
	security.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	return corev1.Container{
		Name: probeContainer, Image: i.agent.Image, ImagePullPolicy: corev1.PullIfNotPresent, Command: probe.Command(expect, i.agent.Address),
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("128Mi")},
		},
		SecurityContext: security, TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
}
