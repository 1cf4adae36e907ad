package drill

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
)

// startWorkloads restores the point's objects, restarts workloads that a relocation had stopped, and waits until all are ready.
func (r *run) startWorkloads(ctx context.Context) error {
	if r.point.Objects == nil {
		r.notProved("that the application starts: a GitOps tool deploys it, so the point has no workloads, and the recovery time is that of the volumes")
		return nil
	}
	stopped := workload.Copy{ID: r.order.Lineage, Namespaces: r.namespaces()}
	for _, name := range r.group.Spec.S3Profiles {
		if found, err := r.Stores.Get(name); err == nil {
			stopped.Keys = append(stopped.Keys, found.DeriveKey(r.group.Namespace, workload.KeyPurpose))
		}
	}
	if err := r.restoreObjects(ctx); err != nil {
		return err
	}
	r.tracker.Step("starting the workloads")
	if err := (workload.Stopper{Client: r.Client, Live: r.Live}).Restart(ctx, stopped); err != nil {
		return err
	}
	for _, original := range r.group.Namespaces() {
		if err := r.startSavedPods(ctx, stopped, original); err != nil {
			return err
		}
	}
	return r.awaitReady(ctx)
}

func (r *run) restoreObjects(ctx context.Context) error {
	r.tracker.Step("restoring the objects")
	from, err := r.Stores.Get(r.point.Store)
	if err != nil {
		return err
	}
	data := r.point.Objects.Data
	streams, err := backuprecord.Location{Store: from}.Readable(ctx, r.group.Namespace, data.Repository)
	if err != nil {
		return err
	}
	defer func() { _ = streams.Close(context.WithoutCancel(ctx)) }()

	mapping, leftOut := map[string]string{}, sets.New[string]()
	for _, original := range r.group.Namespaces() {
		mapping[original] = r.scratch.name(original)
	}
	options := resources.Options{Mutate: r.confineInside, Volumes: r.blankClaims, Storage: r.provisioners, Skip: func(item resources.Item) bool {
		if !allowed(item) && !derived(item) {
			leftOut.Insert(item.GroupKind().String())
		}
		return !allowed(item) || derived(item) || mapping[item.Namespace] == ""
	}}
	options.NamespaceMapping, options.IncludedNamespaces = mapping, slices.Collect(maps.Keys(mapping))
	restored, err := r.Objects.Restore(ctx, func(ctx context.Context) (io.ReadCloser, error) { return streams.ReadStream(ctx, data) }, options)
	if err != nil {
		return err
	}
	if restored.Failed > 0 {
		first := restored.Items[0]
		return fmt.Errorf("%d of the objects failed, such as %s %s: %s", restored.Failed, first.Kind, path.Join(first.Namespace, first.Name), first.Reason)
	}
	r.tracker.Update(func(run *lifeboatv1.Run) { run.Progress.Objects = restored.Created })
	r.proved("the point's objects can be read, and this cluster accepts those that were restored")
	if leftOut.Len() > 0 {
		r.notProved("these kinds, which could act outside the scratch namespace and were left out: %s", strings.Join(sets.List(leftOut), ", "))
	}
	return nil
}

// provisioners returns the cluster's StorageClasses without its static PVs, which a drill would use up.
func (r *run) provisioners(ctx context.Context) (pvc.Storage, error) {
	storage, err := pvc.Read(ctx, r.Client)
	return pvc.Storage{Classes: storage.Classes}, err
}

// confineInside is the last guard before an object is created.
func (r *run) confineInside(object *unstructured.Unstructured) error {
	if !r.scratch.owns(object.GetNamespace()) {
		return fmt.Errorf("namespace %q is not the drill's", object.GetNamespace())
	}
	return r.scratch.confine(object)
}

// blankClaims creates the PVCs that the application's pvcSelector leaves out, as a failover does.
func (r *run) blankClaims(ctx context.Context, claims []resources.Claim) []resources.Outcome {
	outcomes := make([]resources.Outcome, len(claims))
	for i, claim := range claims {
		if outcomes[i].Verdict = lifeboatv1.VerdictSkipped; claim.Existing != nil {
			continue
		}
		blank, err := r.blank(ctx, claim.PVC, claim.PVC.Namespace)
		if err == nil {
			err = r.Client.Create(ctx, blank)
		}
		if outcomes[i].Verdict = lifeboatv1.VerdictCreated; err != nil {
			outcomes[i] = resources.Outcome{Verdict: lifeboatv1.VerdictFailed, Reason: err.Error()}
		}
		r.tracker.Warn(fmt.Sprintf("PVC %s is not protected, so it starts blank, as it would after a failover", claim.Source))
	}
	return outcomes
}

// startSavedPods recreates the bare pods that were saved in Secrets when the application was stopped.
func (r *run) startSavedPods(ctx context.Context, stopped workload.Copy, original string) error {
	var stashes corev1.SecretList
	if err := r.Live.List(ctx, &stashes, client.InNamespace(r.scratch.name(original)), client.MatchingLabels{workload.StashLabel: stopped.ID}); err != nil {
		return err
	}
	for _, stash := range stashes.Items {
		bare, err := stopped.Unseal(original, stash.Data)
		if err == nil {
			template := corev1.PodTemplateSpec{ObjectMeta: bare.ObjectMeta, Spec: bare.Spec}
			if template.Namespace, err = stash.Namespace, confinePod(&template); err == nil {
				err = r.Client.Create(ctx, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
			}
		}
		if err != nil {
			return fmt.Errorf("starting the pod in Secret %s/%s: %w", original, stash.Name, err)
		}
	}
	return nil
}

func (r *run) awaitReady(ctx context.Context) error {
	application, pods := workload.Application{Namespaces: r.namespaces(), Selector: labels.Everything()}, 0
	err := await(ctx, func(ctx context.Context) (bool, error) {
		scene, err := application.Observe(ctx, r.Live)
		waiting := application.Waiting(scene)
		if pods = len(scene.Pods); err == nil && pods+len(scene.Workloads) == 0 && !r.hasControllers(ctx) {
			return true, nil
		}
		if waiting != "" {
			r.tracker.Step("waiting for " + waiting + podProblem(scene.Pods))
		}
		return err == nil && waiting == "", nil
	})
	switch {
	case err != nil:
	case pods == 0:
		r.notProved("that the application starts: nothing that was restored asks for a pod")
	default:
		r.proved("the workloads start on the restored volumes and become ready")
		r.notProved("anything that needs the network beyond the scratch namespaces, or the Kubernetes API")
	}
	return err
}

// hasControllers reports whether a ReplicaSet or ReplicationController may yet create a pod. It assumes so if it cannot list them.
func (r *run) hasControllers(ctx context.Context) bool {
	return slices.ContainsFunc(r.namespaces(), func(namespace string) bool {
		var (
			replicaSets appsv1.ReplicaSetList
			controllers corev1.ReplicationControllerList
		)
		in := client.InNamespace(namespace)
		return r.Live.List(ctx, &replicaSets, in) != nil || r.Live.List(ctx, &controllers, in) != nil || len(replicaSets.Items)+len(controllers.Items) > 0
	})
}

// podProblem says why the first stuck pod is not running. It goes into the status, since the pod is deleted before anyone can look.
func podProblem(pods []corev1.Pod) string {
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if waiting := container.State.Waiting; waiting != nil {
				return fmt.Sprintf(" (container %s of pod %s: %s)", container.Name, pod.Name, strings.TrimSpace(waiting.Reason+" "+waiting.Message))
			}
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Status == corev1.ConditionFalse && condition.Message != "" {
				return fmt.Sprintf(" (pod %s: %s)", pod.Name, condition.Message)
			}
		}
	}
	return ""
}
