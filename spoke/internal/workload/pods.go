package workload

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/pkg/names"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/podexec"
)

const (
	// StashLabel names the copy whose bare pod a Secret holds.
	StashLabel = domain + "pod"
	stashKey   = "pod"
	sealKey    = "seal"
)

func ended(p *corev1.Pod) bool {
	return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
}

// end deletes a pod that no built-in controller will.
func (s Stopper) end(ctx context.Context, c Copy, p pod) error {
	owner := metav1.GetControllerOf(p)
	switch {
	case p.DeletionTimestamp != nil:
		return nil
	case owner == nil:
		if err := s.stash(ctx, c, p.Pod); err != nil {
			return fmt.Errorf("keeping pod %s/%s before it is stopped: %w", p.Namespace, p.Name, err)
		}
	// A StatefulSet scales down in order, and waits for ever behind a pod that is not ready.
	case !p.operated && (owner.Kind != "StatefulSet" || podexec.Ready(p.Pod)):
		return nil
	}
	if err := s.Client.Delete(ctx, p.Pod, client.Preconditions{UID: &p.UID}); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
		return fmt.Errorf("deleting pod %s/%s: %w", p.Namespace, p.Name, err)
	}
	return nil
}

// stash keeps a bare pod in a Secret, with the pod's labels so that a capture takes it.
func (s Stopper) stash(ctx context.Context, c Copy, p *corev1.Pod) error {
	if len(c.Keys) == 0 {
		return errors.New("the hub has sent none of the policy's stores yet")
	}
	bare := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: p.Name, Labels: p.Labels, Annotations: p.Annotations}, Spec: p.Spec}
	bare.Spec.NodeName, bare.Spec.Priority, bare.Spec.EphemeralContainers = "", nil, nil
	encoded, err := json.Marshal(bare)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{Data: map[string][]byte{stashKey: encoded, sealKey: seal(c.Keys[0], p.Namespace, encoded)}, ObjectMeta: metav1.ObjectMeta{
		Namespace: p.Namespace, Name: names.Derive(validation.DNS1123LabelMaxLength, "stopped", p.Name, string(p.UID)), Labels: maps.Clone(p.Labels),
	}}
	metav1.SetMetaDataLabel(&secret.ObjectMeta, StashLabel, c.ID)
	return client.IgnoreAlreadyExists(s.Client.Create(ctx, secret))
}

// seal keeps whoever may write Secrets from having the agent create a pod of their choice.
func seal(key []byte, namespace string, encoded []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(namespace + "/"))
	mac.Write(encoded)
	return mac.Sum(nil)
}

func (s Stopper) unstash(ctx context.Context, c Copy, namespace string) error {
	var stashes corev1.SecretList
	failures := []error{s.Live.List(ctx, &stashes, client.InNamespace(namespace), client.MatchingLabels{StashLabel: c.ID})}
	for i := range stashes.Items {
		if err := s.revive(ctx, c, &stashes.Items[i]); err != nil {
			failures = append(failures, fmt.Errorf("starting the pod in Secret %s/%s: %w", namespace, stashes.Items[i].Name, err))
		}
	}
	return errors.Join(failures...)
}

func (s Stopper) revive(ctx context.Context, c Copy, stash *corev1.Secret) error {
	bare, err := c.Unseal(stash.Namespace, stash.Data)
	if err != nil {
		return err
	}
	var existing corev1.Pod
	err = s.Client.Create(ctx, bare)
	if apierrors.IsAlreadyExists(err) {
		if err = s.Live.Get(ctx, client.ObjectKeyFromObject(bare), &existing); err == nil && existing.DeletionTimestamp != nil {
			err = errors.New("the one before it is still stopping")
		}
	}
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(s.Client.Delete(ctx, stash))
}
