// Package node is the stand-in for a scheduler and a kubelet. It runs pods as
// local processes, ignoring their images, all probes but a command for readiness,
// and all of their security contexts but the capability CHOWN. Of NetworkPolicies it enforces only the denial of egress.
package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"runtime"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/control"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/disk"
)

const (
	loopback   = "127.0.0.1"
	leaseEvery = 10 * time.Second
)

// Config describes a site's one node.
type Config struct {
	// Name is the Node's name, from which a pod can tell its site.
	Name, SiteDir, BinDir string
	// Address is what shared storage sees of the node. It is only reported, after the loopback address, and never dialled.
	Address netip.Addr
	// Addr is where logs and exec are served, to clients with a certificate from ClientCAFile.
	Addr, CertFile, KeyFile, ClientCAFile string
}

func podsDir(siteDir string) string { return filepath.Join(siteDir, "pods") }

// Setup ends the processes that an earlier run left, and adds the node to mgr.
func Setup(mgr ctrl.Manager, config Config, volumes *disk.Disk) error {
	if err := KillPods(config.SiteDir); err != nil {
		return err
	}
	k := newKubelet(mgr, config, volumes)
	return errors.Join(setupScheduler(mgr, config.Name), k.setup(mgr), mgr.Add(manager.RunnableFunc(k.run)))
}

// run registers the node and serves it until ctx ends.
func (k *kubelet) run(ctx context.Context) error {
	listener, err := k.listen()
	if err != nil {
		return err
	}
	address, _ := listener.Addr().(*net.TCPAddr)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := k.heartbeat(ctx, address); err != nil {
			ctrl.Log.Error(err, "The node's heartbeat failed")
		}
	}, leaseEvery)
	return errors.Join(k.sweep(ctx), k.serve(ctx, listener), KillPods(k.SiteDir))
}

func (k *kubelet) heartbeat(ctx context.Context, address *net.TCPAddr) error {
	node := &corev1.Node{}
	if err := k.cluster.Get(ctx, client.ObjectKey{Name: k.Name}, node); client.IgnoreNotFound(err) != nil {
		return err
	}
	if status := k.nodeStatus(address); node.Name == "" {
		node.Name, node.Labels, node.Status = k.Name, labelsOf(k.Name), status
		if err := k.cluster.Create(ctx, node); err != nil {
			return err
		}
	} else if !isReady(node) || node.Status.DaemonEndpoints != status.DaemonEndpoints {
		node.Status = status
		if err := k.cluster.Status().Update(ctx, node); err != nil {
			return err
		}
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: k.Name}}
	renewal := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
	if err := k.cluster.Patch(ctx, lease, client.RawPatch(types.MergePatchType, renewal)); client.IgnoreNotFound(err) != nil || err == nil {
		return err
	}
	return control.Ensure(ctx, k.cluster, lease)
}

func labelsOf(name string) map[string]string {
	return map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: runtime.GOOS, corev1.LabelArchStable: runtime.GOARCH}
}

func (k *kubelet) nodeStatus(address *net.TCPAddr) corev1.NodeStatus {
	now, addresses := metav1.Now(), []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.IP.String()}}
	if k.Address.IsValid() {
		addresses = append(addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: k.Address.String()})
	}
	return corev1.NodeStatus{
		Addresses:       addresses,
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(address.Port)}},
		NodeInfo:        corev1.NodeSystemInfo{OperatingSystem: runtime.GOOS, Architecture: runtime.GOARCH, KubeletVersion: "stand-in"},
		Conditions: []corev1.NodeCondition{{
			Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastHeartbeatTime: now, LastTransitionTime: now,
		}},
	}
}

func isReady(node *corev1.Node) bool {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return false
}

// Ready returns an error unless the cluster has a node that is ready and listens.
func Ready(ctx context.Context, c client.Reader) error {
	var nodes corev1.NodeList
	if err := c.List(ctx, &nodes); err != nil {
		return err
	}
	if len(nodes.Items) == 0 || !isReady(&nodes.Items[0]) {
		return errors.New("the stand-in node is not ready")
	}
	status := nodes.Items[0].Status
	address := net.JoinHostPort(status.Addresses[0].Address, fmt.Sprint(status.DaemonEndpoints.KubeletEndpoint.Port))
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("the stand-in node does not listen: %w", err)
	}
	return conn.Close()
}
