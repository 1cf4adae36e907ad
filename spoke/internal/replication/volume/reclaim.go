package volume

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// reclaimAnnotation holds the deferredPolicy of a PV whose protection has ended.
const reclaimAnnotation = "lifeboat.io/reclaim-policy"

// deferredPolicy is a PV's own reclaim policy, which it gets back once no late prune can come.
type deferredPolicy struct {
	Policy corev1.PersistentVolumeReclaimPolicy `json:"policy"`
	After  time.Time                            `json:"after"`
}

// deferredPolicyOf is zero for a PV that has no readable annotation.
func deferredPolicyOf(pv *corev1.PersistentVolume) (deferred deferredPolicy) {
	if json.Unmarshal([]byte(pv.Annotations[reclaimAnnotation]), &deferred) != nil {
		return deferredPolicy{}
	}
	return deferred
}

func deferPolicy(pv *corev1.PersistentVolume, annotations Annotations) error {
	note, err := json.Marshal(deferredPolicy{Policy: annotations.ReclaimPolicy, After: annotations.ReinstateUntil})
	metav1.SetMetaDataAnnotation(&pv.ObjectMeta, reclaimAnnotation, string(note))
	return err
}

// applyDeferredPolicy applies the policy and removes the annotation. A volume whose PVC was deleted by then
// stays retained, since that may have been the prune. The claim is nil if it is gone.
func applyDeferredPolicy(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) {
	inService := claim != nil && claim.UID == pv.Spec.ClaimRef.UID && claim.DeletionTimestamp == nil
	if policy := deferredPolicyOf(pv).Policy; inService && policy != "" && pv.Labels[LineageLabel] == "" {
		pv.Spec.PersistentVolumeReclaimPolicy = policy
	}
	delete(pv.Annotations, reclaimAnnotation)
}

type reclaimer struct {
	client client.Client
	live   client.Reader
}

// SetupReclaimPolicies adds the controller that gives PVs their deferred reclaim policies.
func SetupReclaimPolicies(mgr manager.Manager) error {
	r := reclaimer{client: mgr.GetClient(), live: mgr.GetAPIReader()}
	noted := predicate.NewPredicateFuncs(func(pv client.Object) bool { return pv.GetAnnotations()[reclaimAnnotation] != "" })
	return controller.New(mgr, "reclaim-policy").
		For(&corev1.PersistentVolume{}, builder.WithPredicates(noted)).
		Complete(controller.Reconciler(controller.NewReporter(mgr, "lifeboat-agent", controller.EventsOnly), r.reconcile))
}

func (r reclaimer) reconcile(ctx context.Context, pv *corev1.PersistentVolume) (time.Duration, error) {
	if pv.Annotations[reclaimAnnotation] == "" {
		return 0, nil
	}
	if left := time.Until(deferredPolicyOf(pv).After); left > 0 {
		return left, nil
	}
	var claim *corev1.PersistentVolumeClaim
	if ref := pv.Spec.ClaimRef; ref != nil {
		claim = &corev1.PersistentVolumeClaim{}
		if err := r.live.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, claim); client.IgnoreNotFound(err) != nil {
			return 0, err
		} else if err != nil {
			claim = nil
		}
	}
	changed := pv.DeepCopy()
	applyDeferredPolicy(changed, claim)
	return 0, patch(ctx, r.client, pv, changed)
}
