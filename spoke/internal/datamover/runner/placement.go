package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
)

// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch

// nodes lists the cluster's nodes from the cache. They are read-only.
func (r *Runner) nodes(ctx context.Context) ([]corev1.Node, error) {
	var nodes corev1.NodeList
	if err := r.client.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	return nodes.Items, nil
}

// Steer annotates a PVC that is about to be created, so that its volume is provisioned on the node that
// scheduling.Spread picks for layout[own]. The layout lists all the application's volumes.
func (r *Runner) Steer(ctx context.Context, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass, layout []scheduling.Volume, own int) error {
	nodes, err := r.nodes(ctx)
	layout[own].Class = class
	layout[own].Steer(claim, scheduling.Spread(layout, nodes)[own])
	return err
}

// place works out the required and the preferred nodes of the job's pod.
func (r *Runner) place(ctx context.Context, p *plan) error {
	var required *corev1.NodeSelector
	if p.Clone != nil {
		required = p.Clone.topology
	} else if p.Node != "" {
		required = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{named(p.Node)}}
	}
	p.constraints = p.Scheduling.Require(required)
	preferred := p.claim.Annotations[scheduling.PreferredNodeAnnotation]
	if p.claim.Spec.VolumeName != "" {
		preferred = ""
	}
	if !p.Scheduling.Selective() && preferred == "" {
		return nil
	}
	nodes, err := r.nodes(ctx)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(nodes, func(node corev1.Node) bool { return node.Name == preferred }); at >= 0 {
		p.preferences = near(&nodes[at])
	}
	if p.claim.Spec.VolumeName != "" {
		var pv corev1.PersistentVolume
		if err := r.get(ctx, client.ObjectKey{Name: p.claim.Spec.VolumeName}, &pv); err != nil {
			return err
		}
		nodes = scheduling.Reaching(&pv, nodes)
	}
	p.constraints = p.Scheduling.Among(scheduling.Constraints{NodeAffinity: required}.Selected(nodes)).Require(required)
	return nil
}

func named(node string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
		{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}},
	}}
}

// near returns scheduling preferences for a node and its zone.
func near(node *corev1.Node) []corev1.PreferredSchedulingTerm {
	terms := []corev1.PreferredSchedulingTerm{{Weight: 10, Preference: named(node.Name)}}
	if zone := node.Labels[corev1.LabelTopologyZone]; zone != "" {
		terms = append(terms, corev1.PreferredSchedulingTerm{Weight: 100, Preference: corev1.NodeSelectorTerm{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
		}})
	}
	return terms
}

func (p plan) schedule(pod *corev1.PodSpec) {
	pod.NodeSelector = map[string]string{}
	maps.Copy(pod.NodeSelector, p.constraints.NodeSelector)
	pod.NodeSelector[corev1.LabelOSStable] = string(corev1.Linux)
	if pod.Tolerations = slices.Clone(p.constraints.Tolerations); p.Node != "" || p.NodeBound {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists})
	}
	if p.constraints.NodeAffinity != nil || len(p.preferences) > 0 {
		pod.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: p.constraints.NodeAffinity, PreferredDuringSchedulingIgnoredDuringExecution: p.preferences,
		}}
	}
}

// +kubebuilder:rbac:groups="",resources=resourcequotas;limitranges,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get

const (
	// serviceAccount is that of movers in the agent's namespace. On OpenShift it allows them to run as the workload's user.
	serviceAccount = "lifeboat-mover"

	// unpullableTTL is how long to remember that a namespace cannot pull the mover's image while the agent's can.
	unpullableTTL = time.Hour
)

// noRoom matches the messages of the ResourceQuota and LimitRange admission plugins, which set no reason of their own.
var noRoom = regexp.MustCompile(`(exceeded|failed|insufficient|status unknown for) quota|(usage|request ratio) per (Container|Pod)|must be less than or equal to \S+ limit`)

// NoRoom reports whether a ResourceQuota or a LimitRange refused a creation.
func NoRoom(err error) bool { return err != nil && noRoom.MatchString(err.Error()) }

// Namespace is the agent's own.
func (r *Runner) Namespace() string { return r.options.Namespace }

// limited reports whether a namespace has a ResourceQuota or a LimitRange.
func (r *Runner) limited(ctx context.Context, namespace string) (bool, error) {
	var (
		quotas corev1.ResourceQuotaList
		ranges corev1.LimitRangeList
	)
	err := errors.Join(r.client.List(ctx, &quotas, client.InNamespace(namespace)), r.client.List(ctx, &ranges, client.InNamespace(namespace)))
	return len(quotas.Items)+len(ranges.Items) > 0, err
}

// cannotPull reports whether the namespace recently lacked a pull secret for the mover's image.
func (r *Runner) cannotPull(namespace string) bool {
	_, found := r.unpullable.Get(namespace)
	return found
}

// pullSecrets returns the workload's pull secrets for a pod in the application's namespace, and otherwise the agent's.
func (r *Runner) pullSecrets(ctx context.Context, p plan) ([]corev1.LocalObjectReference, error) {
	if p.host != p.Namespace {
		var pods corev1.PodList
		err := r.client.List(ctx, &pods, client.InNamespace(p.host), client.UnsafeDisableDeepCopy)
		if at := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return string(pod.UID) == os.Getenv("POD_UID") }); at >= 0 {
			return slices.Clone(pods.Items[at].Spec.ImagePullSecrets), nil
		}
		return nil, err
	}
	if len(p.RunAs.PullSecrets) == 0 {
		return nil, nil
	}
	// Admission adds the service account's secrets only to a pod that has none.
	var account corev1.ServiceAccount
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: p.host, Name: "default"}, &account); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the default service account: %w", err)
	}
	secrets := account.ImagePullSecrets
	for _, name := range p.RunAs.PullSecrets {
		if secret := (corev1.LocalObjectReference{Name: name}); !slices.Contains(secrets, secret) {
			secrets = append(secrets, secret)
		}
	}
	return secrets, nil
}
