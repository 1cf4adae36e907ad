package standby

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/target"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// +kubebuilder:rbac:groups="",resources=resourcequotas;limitranges,verbs=list;watch

const (
	// lackRecheck is how soon a remedy is noticed that no watch shows, such as a new PriorityClass.
	lackRecheck  = 3 * time.Second
	checkTimeout = 10 * time.Second
	// overridesRecheck is how soon faulty overrides are tried again on the same objects, for a CRD or a webhook may have changed.
	overridesRecheck = time.Minute
)

// Checker finds what this cluster lacks to take over from a recovery point. It changes nothing.
type Checker struct {
	Scope *job.Scope
	// Live reads past the cache.
	Live client.Reader

	read job.Job[objectsRead]
	last objectsRead
}

type objectsRead struct {
	target.Objects
	digest string
	// overrides are those that the objects were read with, and fault is what is wrong with them.
	overrides lifeboatv1.Overrides
	fault     conditions.Condition
	at        time.Time
}

// Check goes by the last objects that it has read while it reads newer ones, so that its answer does not flicker.
func (c *Checker) Check(ctx context.Context, group *dr.VolumeReplicationGroup, point recoverypoint.Found, volumes volume.Set) (conditions.Condition, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	// This comes before the overrides are tried, since even the message of a patch that fails can quote a Secret.
	if err := c.Scope.Identity(group).Check(ctx, tenant.ToApply(group.Spec.Overrides)...); err != nil {
		return c.lackOf(err)
	}
	if unread := c.readObjects(group, point); !unread.IsZero() {
		return unread, nil
	}
	var needs target.Point
	if point.Objects != nil {
		if !c.last.fault.IsZero() {
			c.Scope.WakeAfter(overridesRecheck)
			return c.last.fault, nil
		}
		needs.Objects = c.last.Objects
		needs.SiteLocal = point.Objects.SiteLocal
	}
	for _, v := range point.Volumes {
		needs.Volumes = append(needs.Volumes, target.Volume{Claim: v.Claim, Reserved: volumes.ClaimInNamespace(v.Claim.Namespace, v.Claim.Name)})
	}
	cluster, err := c.readCluster(ctx, group.Namespaces(), needs.Objects)
	if err != nil {
		return conditions.Condition{}, err
	}
	if lack := target.Check(needs, cluster); !lack.IsZero() {
		c.Scope.WakeAfter(lackRecheck)
		return lack, nil
	}
	return c.lackOf(c.checkObjects(ctx, group, needs.Objects))
}

// readObjects returns a condition until any objects have been read with the group's present overrides.
func (c *Checker) readObjects(group *dr.VolumeReplicationGroup, point recoverypoint.Found) conditions.Condition {
	state := c.read.Observe()
	if state.Done {
		c.last = c.read.Value
		c.read.Reset()
	}
	if !equality.Semantic.DeepEqual(c.last.overrides, group.Spec.Overrides) {
		c.last = objectsRead{}
	}
	due := !c.last.fault.IsZero() && time.Since(c.last.at) >= overridesRecheck
	if point.Objects == nil || (point.Objects.Digest == c.last.digest && !due) {
		return conditions.Condition{}
	}
	group = group.DeepCopy()
	c.read.Ensure(c.Scope, func(ctx context.Context) (objectsRead, error) { return c.readPoint(ctx, group, point) })
	if c.last.digest != "" {
		return state.Failure
	}
	return cmp.Or(state.Failure, conditions.False(dr.ReasonWaitingForSync, "checking what the objects of the recovery point need"))
}

func (c *Checker) readPoint(ctx context.Context, group *dr.VolumeReplicationGroup, point recoverypoint.Found) (objectsRead, error) {
	read := objectsRead{digest: point.Objects.Digest, overrides: group.Spec.Overrides, at: time.Now()}
	err := c.Scope.InRepository(ctx, point.Store, point.Objects.Data.Repository, func(r *repository.Repository) error {
		stream, err := r.ReadStream(ctx, point.Objects.Data)
		if err != nil {
			return err
		}
		read.Objects, read.fault, err = c.readOverridden(ctx, group, stream)
		return cmp.Or(err, stream.Close())
	})
	return read, err
}

func (c *Checker) readCluster(ctx context.Context, namespaces []string, objects target.Objects) (cluster target.Cluster, err error) {
	for _, namespace := range namespaces {
		var (
			quotas corev1.ResourceQuotaList
			ranges corev1.LimitRangeList
			claims corev1.PersistentVolumeClaimList
			pods   corev1.PodList
		)
		for _, list := range []client.ObjectList{&quotas, &ranges, &claims, &pods} {
			if err := c.Scope.Client.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
				return cluster, err
			}
		}
		// The cache lists in any order, and a message that changes would be a write.
		slices.SortFunc(quotas.Items, func(a, b corev1.ResourceQuota) int { return cmp.Compare(a.Name, b.Name) })
		slices.SortFunc(ranges.Items, func(a, b corev1.LimitRange) int { return cmp.Compare(a.Name, b.Name) })
		cluster.Quotas, cluster.LimitRanges = append(cluster.Quotas, quotas.Items...), append(cluster.LimitRanges, ranges.Items...)
		cluster.Claims, cluster.Pods = append(cluster.Claims, claims.Items...), append(cluster.Pods, pods.Items...)
	}
	cluster.Pods = slices.DeleteFunc(cluster.Pods, func(pod corev1.Pod) bool { return pod.Labels[moverlabels.OwnerLabel] != "" })
	if len(objects.Headers) == 0 {
		return cluster, nil
	}
	var kindsErr, storageErr error
	cluster.Kinds, kindsErr = c.Scope.Objects.Catalog(ctx)
	cluster.Storage, storageErr = pvc.Read(ctx, c.Scope.Client)
	cluster.Existing, err = c.readExisting(ctx, objects, cluster.Quotas)
	return cluster, errors.Join(kindsErr, storageErr, err)
}

func (c *Checker) readExisting(ctx context.Context, objects target.Objects, quotas []corev1.ResourceQuota) (sets.Set[archive.Ref], error) {
	type query struct {
		kind      schema.GroupVersionKind
		namespace string
	}
	queries, existing := sets.New[query](), sets.New[archive.Ref]()
	for _, needed := range slices.Concat(objects.ClassesNeeded(), objects.SiteLocalNeeded()) {
		queries.Insert(query{needed.GroupKind().WithVersion("v1"), needed.Namespace})
	}
	for _, header := range objects.Counted(quotas) {
		queries.Insert(query{header.GroupVersionKind(), header.Namespace})
	}
	for q := range queries {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(q.kind.GroupVersion().WithKind(q.kind.Kind + "List"))
		if err := c.Live.List(ctx, &list, client.InNamespace(q.namespace)); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
		for i := range list.Items {
			existing.Insert(archive.Ref{Group: q.kind.Group, Kind: q.kind.Kind, Namespace: q.namespace, Name: list.Items[i].Name})
		}
	}
	return existing, nil
}
