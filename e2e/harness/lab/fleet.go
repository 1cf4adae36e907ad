package lab

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"net/netip"
	"text/template"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
)

//go:embed fleet.yaml.tmpl
var fleetTemplate string

// addresses are only names for the shared storage to fence: nothing listens on them or dials them.
var addresses = map[string]netip.Addr{East: netip.MustParseAddr("192.0.2.1"), West: netip.MustParseAddr("192.0.2.2")}

// member is what the template says of one site.
type member struct {
	Name, Region, Bucket string
	Address              netip.Addr
	Kubeconfig           []byte
	Store                *s3server.Server
}

// registerFleet tells the hub of both sites, as an administrator would.
func (l *Lab) registerFleet(ctx context.Context) error {
	var members []member
	for _, name := range l.Spokes() {
		s := l.state.Sites[name]
		config, err := s.Cluster.ServiceAccountConfig(ctx, Namespace, "lifeboat-link")
		if err != nil {
			return err
		}
		config.Host = "https://" + s.ToSitePort.Addr()
		kubeconfig, err := cluster.EncodeKubeconfig(name, config)
		if err != nil {
			return err
		}
		if l.Pulls() {
			kubeconfig = nil
		}
		members = append(members, member{Name: name, Region: s3server.Region, Bucket: Bucket, Address: addresses[name], Kubeconfig: kubeconfig, Store: s.Store})
	}
	var documents bytes.Buffer
	if err := template.Must(template.New("fleet").Parse(fleetTemplate)).Execute(&documents, members); err != nil {
		return err
	}
	return l.Cluster(Hub).ApplyYAML(ctx, documents.Bytes())
}

// awaited is a condition that is True in a lab that is up.
type awaited struct {
	resource        schema.GroupVersionResource
	name, condition string
}

func (l *Lab) awaitFleet(ctx context.Context) error {
	hub, err := dynamic.NewForConfig(l.Config(Hub))
	if err != nil {
		return err
	}
	clusters := schema.GroupVersionResource{Group: "cluster.open-cluster-management.io", Version: "v1", Resource: "managedclusters"}
	buckets := schema.GroupVersionResource{Group: "lifeboat.io", Version: "v1alpha1", Resource: "backupbuckets"}
	policies := schema.GroupVersionResource{Group: "ramendr.openshift.io", Version: "v1alpha1", Resource: "drpolicies"}
	for _, want := range []awaited{
		{clusters, East, "LifeboatAgentReady"}, {clusters, West, "LifeboatAgentReady"},
		{buckets, East, "Ready"}, {buckets, West, "Ready"},
		{policies, Policy, "Validated"},
	} {
		what := fmt.Sprintf("%s/%s to be %s", want.resource.Resource, want.name, want.condition)
		if err := process.Await(ctx, what, want.probe(hub), l.processes()...); err != nil {
			return err
		}
	}
	return nil
}

func (a awaited) probe(hub dynamic.Interface) process.Probe {
	return func(ctx context.Context) error {
		found, err := hub.Resource(a.resource).Get(ctx, a.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		var object struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, &object); err != nil {
			return err
		}
		if !meta.IsStatusConditionTrue(object.Status.Conditions, a.condition) {
			return fmt.Errorf("its conditions are %v", object.Status.Conditions)
		}
		return nil
	}
}
