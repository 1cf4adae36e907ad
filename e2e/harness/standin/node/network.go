package node

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// IgnoreNetworkPolicies is an annotation. With the value "true" on the Node, it accepts policies and enforces none, as flannel does.
const IgnoreNetworkPolicies = "lab.lifeboat.io/ignore-network-policies"

// isolated reports whether a process that the pod starts now must be kept from the host's network. It reads past the cache,
// since the answer holds for the life of the process.
func (w *worker) isolated(ctx context.Context) (bool, error) {
	var policies networkingv1.NetworkPolicyList
	if err := w.node.live.List(ctx, &policies, client.InNamespace(w.pod.Namespace)); err != nil || !deniesEgress(policies.Items, w.pod) {
		return false, err
	}
	var node corev1.Node
	err := w.node.live.Get(ctx, client.ObjectKey{Name: w.node.Name}, &node)
	return node.Annotations[IgnoreNetworkPolicies] != "true" && CanIsolate() == nil, err
}

// deniesEgress reports whether the policies keep a pod from everything that is not a pod. They add up, so one rule that
// allows every destination lets it out.
func deniesEgress(policies []networkingv1.NetworkPolicy, pod *corev1.Pod) (denied bool) {
	for _, policy := range policies {
		selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector)
		if err != nil || !selector.Matches(labels.Set(pod.Labels)) || !slices.Contains(policy.Spec.PolicyTypes, networkingv1.PolicyTypeEgress) {
			continue
		}
		if slices.ContainsFunc(policy.Spec.Egress, func(rule networkingv1.NetworkPolicyEgressRule) bool { return len(rule.To)+len(rule.Ports) == 0 }) {
			return false
		}
		denied = true
	}
	return denied && !pod.Spec.HostNetwork
}

// CanIsolate returns an error if the host lets this user create no network namespace. The node then enforces no NetworkPolicy.
var CanIsolate = sync.OnceValue(func() error {
	cmd := exec.Command("true")
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if err := startIsolated(cmd); err != nil {
		return err
	}
	return cmd.Wait()
})

// startIsolated starts a process in the network namespace that the node's isolated pods share. Without the privilege for that,
// the process gets an empty one inside a user namespace.
func startIsolated(cmd *exec.Cmd) error {
	if inside, err := isolatedThread(); err == nil {
		started := make(chan error)
		inside <- func() { started <- cmd.Start() }
		return <-started
	} else if os.Geteuid() == 0 {
		return err // In a user namespace, root would lose its power over other users' files.
	}
	cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET
	cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	return cmd.Start()
}

// isolatedThread runs functions on a thread that has a network namespace of its own, which its children inherit.
var isolatedThread = sync.OnceValues(func() (chan<- func(), error) {
	calls, entered := make(chan func()), make(chan error)
	go func() {
		runtime.LockOSThread() // It is never unlocked, so no other goroutine gets the thread.
		err := enterNewNetwork()
		if entered <- err; err != nil {
			return
		}
		for call := range calls {
			call()
		}
	}()
	return calls, <-entered
})

// enterNewNetwork moves the calling thread to a network that has only a loopback interface.
func enterNewNetwork() error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request), unix.Close(socket))
}
