package drill

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/drill/probe"
)

// scratch names and describes the namespaces of one task.
type scratch struct{ task types.UID }

// prefix starts the name of each namespace, so that a PV's claimRef identifies its drill even after the namespace is gone.
func (s scratch) prefix() string {
	return names.Derive(len("drill-")+12, "drill", string(s.task)) + "-"
}

func (s scratch) name(original string) string {
	return s.prefix() + names.Derive(validation.DNS1123LabelMaxLength-len(s.prefix()), original)
}

func (s scratch) owns(namespace string) bool { return strings.HasPrefix(namespace, s.prefix()) }

func (s scratch) labels() map[string]string {
	return map[string]string{lifeboatv1.LabelDrill: string(s.task)}
}

// inherited are the prefixes of the labels and annotations that say what a namespace's pods may do. Any
// other might trigger an operator, or match another namespace's NetworkPolicy.
var inherited = []string{
	"pod-security.kubernetes.io/", identity.SCCPrefix, "openshift.io/node-selector", "scheduler.alpha.kubernetes.io/", identity.PrivilegedAnnotation,
}

func (s scratch) namespace(original metav1.ObjectMeta) *corev1.Namespace {
	keep := func(key string) bool {
		return slices.ContainsFunc(inherited, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: s.name(original.Name), Labels: s.labels(), Annotations: only(original.Annotations, keep),
	}}
	maps.Copy(namespace.Labels, only(original.Labels, keep))
	return namespace
}

func only(all map[string]string, keep func(key string) bool) map[string]string {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(key, _ string) bool { return !keep(key) })
	return kept
}

// policy denies all traffic, but that among the drill's own pods and to the cluster's DNS.
func (s scratch) policy(namespace string) *networkingv1.NetworkPolicy {
	own := []networkingv1.NetworkPolicyPeer{{NamespaceSelector: &metav1.LabelSelector{MatchLabels: s.labels()}}}
	dns := networkingv1.NetworkPolicyEgressRule{To: []networkingv1.NetworkPolicyPeer{{NamespaceSelector: &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: []string{metav1.NamespaceSystem, "openshift-dns"}},
		},
	}}}}
	for _, port := range []int32{53, 5353} {
		for _, protocol := range []corev1.Protocol{corev1.ProtocolUDP, corev1.ProtocolTCP} {
			dns.Ports = append(dns.Ports, networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromInt32(port))})
		}
	}
	return &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "lifeboat-drill"}, Spec: networkingv1.NetworkPolicySpec{
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
		Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: own}},
		Egress:      []networkingv1.NetworkPolicyEgressRule{{To: own}, dns},
	}}
}

// moverEgress lets movers reach the credential broker and the store, and the probes' control too.
// It is deleted before any of the application's objects exist.
func moverEgress(namespace string) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "lifeboat-drill-movers"}, Spec: networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: moverlabels.OwnerLabel, Operator: metav1.LabelSelectorOpExists},
			{Key: probeLabel, Operator: metav1.LabelSelectorOpNotIn, Values: []string{string(probe.Blocked)}},
		}},
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeEgress},
		Egress:      []networkingv1.NetworkPolicyEgressRule{{}},
	}}
}

// namespaces lists the scratch namespaces of the run.
func (r *run) namespaces() (all []string) {
	for _, original := range r.group.Namespaces() {
		all = append(all, r.scratch.name(original))
	}
	return all
}

// createNamespaces creates the scratch namespaces. It never adopts an existing one.
func (r *run) createNamespaces(ctx context.Context) error {
	r.tracker.Step("making the scratch namespaces")
	for _, name := range r.group.Namespaces() {
		original, err := r.original(ctx, name)
		if err != nil {
			return err
		}
		namespace := r.scratch.namespace(original)
		for _, object := range []client.Object{namespace, r.scratch.policy(namespace.Name), moverEgress(namespace.Name)} {
			if err := r.Client.Create(ctx, object); err != nil {
				return fmt.Errorf("making scratch namespace %s: %w", namespace.Name, err)
			}
		}
	}
	for _, name := range r.namespaces() {
		r.tracker.Step("waiting for the default service account of namespace " + name)
		if err := await(ctx, func(ctx context.Context) (bool, error) {
			return r.Live.Get(ctx, client.ObjectKey{Namespace: name, Name: "default"}, &corev1.ServiceAccount{}) == nil, nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// original is the namespace that a failover would use: this cluster's, or else the point's.
func (r *run) original(ctx context.Context, name string) (metav1.ObjectMeta, error) {
	local := &corev1.Namespace{}
	if err := r.Live.Get(ctx, client.ObjectKey{Name: name}, local); !apierrors.IsNotFound(err) {
		return local.ObjectMeta, err
	}
	if r.point.Objects != nil {
		for _, recorded := range r.point.Objects.Namespaces {
			if recorded.Name == name {
				return recorded, nil
			}
		}
	}
	return metav1.ObjectMeta{Name: name}, nil
}

func (r *run) removeMoverEgress(ctx context.Context) error {
	for _, name := range r.namespaces() {
		if err := r.Client.Delete(ctx, moverEgress(name)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("closing the movers' way out of namespace %s: %w", name, err)
		}
	}
	return nil
}
