package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/drill/probe"
)

const (
	// probeLabel has what a probe pod expects. The movers' way out is closed to one that expects to be blocked.
	probeLabel   = "lifeboat.io/probe"
	probesAtOnce = 16
	// probeTimeout includes pulling the agent's image.
	probeTimeout = 2 * time.Minute
)

// proveIsolation probes each scratch namespace on each node, since every node enforces policies by itself.
func (r *run) proveIsolation(ctx context.Context) error {
	r.tracker.Step("probing whether the NetworkPolicy is enforced")
	agent, err := r.Movers.Agent(ctx)
	if err != nil {
		return err
	}
	var list corev1.NodeList
	if err := r.Client.List(ctx, &list); err != nil {
		return err
	}
	nodes := slices.DeleteFunc(list.Items, func(node corev1.Node) bool { return !takesPods(&node) })
	slices.SortFunc(nodes, func(a, b corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	for _, name := range r.namespaces() {
		var namespace corev1.Namespace
		if err := r.Live.Get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
			return err
		}
		proof := isolation{agent: agent, namespace: namespace.ObjectMeta}
		if proof.hostnames, err = r.probeNodes(ctx, proof, nodes); err != nil {
			return err
		}
		r.isolated[name] = proof
	}
	r.proved("the NetworkPolicy that isolates the drill is enforced on every node that its pods may use")
	return nil
}

func takesPods(node *corev1.Node) bool {
	return !node.Spec.Unschedulable && node.Labels[corev1.LabelOSStable] == string(corev1.Linux) && node.Labels[corev1.LabelHostname] != "" &&
		slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		})
}

func (r *run) probeNodes(ctx context.Context, proof isolation, nodes []corev1.Node) (hostnames []string, err error) {
	found := make([]probed, len(nodes))
	err = r.withPullSecrets(ctx, proof, func(proof isolation) error {
		var probes errgroup.Group
		probes.SetLimit(probesAtOnce)
		for i := range nodes {
			probes.Go(func() error { found[i] = r.probeNode(ctx, proof, &nodes[i]); return nil })
		}
		return probes.Wait()
	})
	if err != nil {
		return nil, err
	}
	return isolatedHosts(found)
}

// withPullSecrets lends the agent's pull secrets to a scratch namespace while use runs.
func (r *run) withPullSecrets(ctx context.Context, proof isolation, use func(isolation) error) (err error) {
	originals := proof.agent.PullSecrets
	proof.agent.PullSecrets = nil
	for _, reference := range originals {
		var original corev1.Secret
		if err := r.Live.Get(ctx, client.ObjectKey{Namespace: r.Movers.Namespace(), Name: reference.Name}, &original); client.IgnoreNotFound(err) != nil {
			return err
		} else if err != nil {
			continue // A kubelet passes over it too.
		}
		lent := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: proof.namespace.Name, GenerateName: "lifeboat-probe-"}, Type: original.Type, Data: original.Data}
		if err := r.Client.Create(ctx, lent); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.Client.Delete(ctx, lent)) }()
		proof.agent.PullSecrets = append(proof.agent.PullSecrets, corev1.LocalObjectReference{Name: lent.Name})
	}
	return use(proof)
}

// probeNode runs a control first: a pod that is let out must reach the agent. Otherwise a blocked one would prove nothing.
func (r *run) probeNode(ctx context.Context, proof isolation, node *corev1.Node) probed {
	found := probed{node: node.Name, hostname: node.Labels[corev1.LabelHostname]}
	held, err := r.runProbe(ctx, proof.pod(probe.Reachable, node.Name))
	if err == nil && !held {
		err = fmt.Errorf("even a pod that is let out cannot reach the agent at %s: let the namespaces drill-* reach it, as movers must", proof.agent.Address)
	}
	if err == nil {
		held, err = r.runProbe(ctx, proof.pod(probe.Blocked, node.Name))
		found.leaks = err == nil && !held
	}
	found.err = err
	return found
}

// runProbe reports whether the pod found what it expects, and deletes it.
func (r *run) runProbe(ctx context.Context, pod *corev1.Pod) (held bool, err error) {
	timed, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err = r.waiter().CreateUntil(timed, pod, func() (bool, error) {
		return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed, nil
	})
	if pod.UID != "" {
		err = errors.Join(err, client.IgnoreNotFound(r.Client.Delete(ctx, pod, client.GracePeriodSeconds(0))))
	}
	if err == nil {
		held, err = outcomeOf(pod)
	}
	if err != nil {
		return false, fmt.Errorf("the probe did not run%s: %w: let pods of the agent's image run in the namespaces drill-*", podProblem([]corev1.Pod{*pod}), err)
	}
	return held, nil
}

// outcomeOf reads a probe pod that has ended. One that was refused or killed shows nothing.
func outcomeOf(pod *corev1.Pod) (held bool, _ error) {
	for _, container := range pod.Status.ContainerStatuses {
		if end := container.State.Terminated; end != nil && container.Name == probeContainer {
			if end.ExitCode == 0 || end.ExitCode == probe.ExitUnexpected {
				return end.ExitCode == 0, nil
			}
			return false, errors.New(strings.TrimSpace(fmt.Sprintf("exit code %d %s %s", end.ExitCode, end.Reason, end.Message)))
		}
	}
	return false, errors.New(strings.TrimSpace(pod.Status.Reason + " " + pod.Status.Message))
}

// pod describes a probe. The control differs from the other only in probeLabel, so that no policy but the drill's tells them apart.
func (i isolation) pod(expect probe.Expectation, node string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: i.namespace.Name, GenerateName: "lifeboat-probe-",
			// A service mesh's sidecar would accept every connection itself.
			Labels:      map[string]string{moverlabels.OwnerLabel: "probe", probeLabel: string(expect), "sidecar.istio.io/inject": "false"},
			Annotations: map[string]string{"linkerd.io/inject": "disabled"},
		},
		Spec: corev1.PodSpec{
			NodeName: node, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			RestartPolicy: corev1.RestartPolicyNever, AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			ImagePullSecrets: i.agent.PullSecrets, SecurityContext: i.user().PodSecurity(), Containers: []corev1.Container{i.container(expect)},
		},
	}
}
