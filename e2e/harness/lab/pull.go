package lab

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"path/filepath"
	"text/template"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
)

var (
	//go:embed pull-site.yaml
	pullSite []byte
	//go:embed pull-hub.yaml.tmpl
	pullHub string
)

const klusterletNamespace = "open-cluster-management-agent"

// HubKubeconfig is the file with which a site's agent reaches the hub on the pull link.
func (l *Lab) HubKubeconfig(name string) string { return must(l.findSpoke(name)).addOnKubeconfig() }

func (s *site) addOnKubeconfig() string { return filepath.Join(s.Dir, "lifeboat-hub.kubeconfig") }

func (s *site) klusterletKubeconfigs() (hub, own string) {
	return filepath.Join(s.Dir, "klusterlet-hub.kubeconfig"), filepath.Join(s.Dir, "klusterlet.kubeconfig")
}

// enroll gives the sites the credentials that OCM would, once all clusters are installed.
func (l *Lab) enroll(ctx context.Context) error {
	return errors.Join(l.eachPulling(ctx, l.installKlusterlet), l.admitSites(ctx))
}

// admitSites needs only the hub, so a new one can admit a site that is dead.
func (l *Lab) admitSites(ctx context.Context) error {
	if !l.Pulls() {
		return nil
	}
	if err := l.Cluster(Hub).Apply(ctx, l.state.Root.Deploy("rbac", "addon", "role.yaml")); err != nil {
		return err
	}
	return l.eachPulling(ctx, l.admit)
}

func (l *Lab) eachPulling(ctx context.Context, do func(context.Context, *site) error) error {
	return l.eachSite(ctx, func(ctx context.Context, s *site) error {
		if s.Name == Hub || !l.Pulls() {
			return nil
		}
		return do(ctx, s)
	})
}

func (l *Lab) installKlusterlet(ctx context.Context, s *site) error {
	if err := errors.Join(s.Cluster.ApplyYAML(ctx, pullSite), s.Cluster.Apply(ctx, l.state.Root.Bin("crds", "klusterlet"))); err != nil {
		return err
	}
	config, err := s.Cluster.ServiceAccountConfig(ctx, klusterletNamespace, "klusterlet")
	if err != nil {
		return err
	}
	_, own := s.klusterletKubeconfigs()
	return cluster.WriteKubeconfig(own, s.Name, config)
}

// admit lets a site into its own namespace on the hub, by way of its link.
func (l *Lab) admit(ctx context.Context, s *site) error {
	var documents bytes.Buffer
	if err := template.Must(template.New("hub").Parse(pullHub)).Execute(&documents, s.Name); err != nil {
		return err
	}
	if err := l.Cluster(Hub).ApplyYAML(ctx, documents.Bytes()); err != nil {
		return err
	}
	ofKlusterlet, _ := s.klusterletKubeconfigs()
	for account, path := range map[string]string{"lifeboat-addon": s.addOnKubeconfig(), "klusterlet": ofKlusterlet} {
		config, err := l.Cluster(Hub).ServiceAccountConfig(ctx, s.Name, account)
		if err != nil {
			return err
		}
		config.Host = "https://" + s.ToHubPort.Addr()
		if err := cluster.WriteKubeconfig(path, Hub, config); err != nil {
			return err
		}
	}
	return nil
}

// markAvailable marks the clusters available for good. OCM's registration, for which it stands in, takes minutes to notice an outage.
func (l *Lab) markAvailable(ctx context.Context) error {
	if !l.Pulls() {
		return nil
	}
	scheme := runtime.NewScheme()
	if err := clusterv1.Install(scheme); err != nil {
		return err
	}
	hub, err := client.New(l.Config(Hub), client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	mark := func(ctx context.Context, name string) error {
		var managed clusterv1.ManagedCluster
		if err := hub.Get(ctx, client.ObjectKey{Name: name}, &managed); err != nil {
			return err
		}
		meta.SetStatusCondition(&managed.Status.Conditions, metav1.Condition{
			Type: clusterv1.ManagedClusterConditionAvailable, Status: metav1.ConditionTrue, Reason: "ManagedClusterAvailable", Message: "The lab says so",
		})
		return hub.Status().Update(ctx, &managed)
	}
	// The hub manager writes to the same status meanwhile.
	return process.Await(ctx, "the sites to be marked available", func(ctx context.Context) error {
		return errors.Join(mark(ctx, East), mark(ctx, West))
	})
}

// klusterlet applies a site's works on the pull link.
func (l *Lab) klusterlet(s *site) process.Process {
	p := l.helper(s.Dir, roleKlusterlet, s.Name)
	if l.state.Wiring.WorkAgent == "" {
		return p
	}
	hub, own := s.klusterletKubeconfigs()
	p.Program, p.Env = l.state.Wiring.WorkAgent, []string{"TMPDIR=" + s.Dir}
	// The administrator's kubeconfig serves only its housekeeping. Works are applied with the other.
	p.Args = []string{
		"agent", "--spoke-cluster-name=" + s.Name, "--agent-id=" + s.Name, "--namespace=" + klusterletNamespace,
		"--kubeconfig=" + l.Kubeconfig(s.Name), "--spoke-kubeconfig=" + own,
		"--workload-source-driver=kube", "--workload-source-config=" + hub,
		"--disable-leader-election", "--listen=" + s.KlusterletPort.Addr(),
	}
	return p
}
