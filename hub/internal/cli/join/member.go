// Package join joins a cluster to a hub by a direct link, and undoes that.
// Both are safe to run again after they were interrupted.
package join

import (
	"context"
	"fmt"
	"io"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/uninstall"
)

const (
	// ClusterIDAnnotation on the ManagedCluster is the UID of the cluster's kube-system.
	ClusterIDAnnotation = "lifeboat.io/cluster-id"
	// joinedAsAnnotation on the account lifeboat-link is the cluster's name on the hub.
	joinedAsAnnotation = "lifeboat.io/joined-as"
	// LinkLabel keeps the add-on off a joined cluster.
	LinkLabel = "lifeboat.io/link"

	owner = client.FieldOwner("kubectl-lifeboat")
)

// Member is a cluster and its hub, with an administrator's access to each.
type Member struct {
	Name string
	// Spoke is nil for leaving with the hub alone.
	Hub, Spoke *rest.Config
	// Progress gets a line a step.
	Progress io.Writer
}

// session is a Member that is connected, with what was found at the start.
type session struct {
	Member
	hub, spoke client.Client
	// registered is nil if the hub has no such cluster.
	registered          *clusterv1.ManagedCluster
	clusterID, joinedAs string
	// foreignAgent means that Helm or the like installed the agent, and looks after it.
	foreignAgent bool
	// agentEnv is the environment of the agent that is installed, if any, and agentPod the metadata of its pod.
	agentEnv []corev1.EnvVar
	agentPod metav1.ObjectMeta
}

func (m Member) open(ctx context.Context) (s *session, err error) {
	if faults := validation.IsDNS1123Label(m.Name); len(faults) > 0 {
		return nil, fmt.Errorf("%q can't name a cluster: %s", m.Name, strings.Join(faults, ", "))
	}
	s = &session{Member: m}
	if err := s.openHub(ctx); err != nil {
		return nil, err
	}
	if m.Spoke != nil {
		if err := s.openSpoke(ctx); err != nil {
			return nil, fmt.Errorf("read the cluster at %s: %w", m.Spoke.Host, err)
		}
	}
	return s, nil
}

func (s *session) openHub(ctx context.Context) (err error) {
	if s.hub, err = uninstall.Connect(s.Hub, clusterv1.Install, workv1.Install, rbacv1.AddToScheme); err != nil {
		return err
	}
	for _, kind := range deploy.HubCRDs().Kinds() {
		if _, err := s.hub.RESTMapper().RESTMapping(kind); meta.IsNoMatchError(err) {
			return fmt.Errorf("the cluster at %s has no %s: choose the hub with --hub-context, or install the hub's chart of this version there", s.Hub.Host, kind.Kind)
		} else if err != nil {
			return fmt.Errorf("read the hub at %s: %w", s.Hub.Host, err)
		}
	}
	managed := &clusterv1.ManagedCluster{}
	if err := s.hub.Get(ctx, client.ObjectKey{Name: s.Name}, managed); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !fleet.HasDirectLink(managed) {
		return fmt.Errorf("ManagedCluster %s has no direct link, so it belongs to OCM, whose add-on installs and removes its agent", s.Name)
	}
	s.registered = managed
	return nil
}

func (s *session) openSpoke(ctx context.Context) (err error) {
	if s.spoke, err = uninstall.Connect(s.Spoke, rbacv1.AddToScheme); err != nil {
		return err
	}
	var system corev1.Namespace
	if err := s.spoke.Get(ctx, client.ObjectKey{Name: "kube-system"}, &system); err != nil {
		return err
	}
	var account corev1.ServiceAccount
	if err := s.spoke.Get(ctx, own(deploy.Link), &account); client.IgnoreNotFound(err) != nil {
		return err
	}
	var agent appsv1.Deployment
	if err := s.spoke.Get(ctx, own(deploy.Agent), &agent); client.IgnoreNotFound(err) != nil {
		return err
	}
	s.clusterID, s.joinedAs = string(system.UID), account.Annotations[joinedAsAnnotation]
	if containers := agent.Spec.Template.Spec.Containers; len(containers) > 0 {
		s.agentEnv, s.agentPod = containers[0].Env, agent.Spec.Template.ObjectMeta
	}
	s.foreignAgent = agent.UID != "" && agent.Annotations[joinedAsAnnotation] == ""
	return nil
}

// registeredID is empty if the cluster was registered by hand, or not at all.
func (s *session) registeredID() string {
	if s.registered == nil {
		return ""
	}
	return s.registered.Annotations[ClusterIDAnnotation]
}

func (s *session) say(format string, args ...any) {
	_, _ = fmt.Fprintf(s.Progress, format+"\n", args...)
}

func own(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: deploy.Namespace, Name: name}
}
