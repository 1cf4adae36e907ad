package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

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
