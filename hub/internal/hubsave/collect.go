package hubsave

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/lifeboat-dr/lifeboat/api/apps/v1"
	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

// The kinds that are saved. Backups are not, since the buckets list them, and Restores and DRPlans are requests to do something once.
var (
	KindClusterSet  = schema.GroupVersionKind{Group: clusterv1beta2.GroupName, Version: clusterv1beta2.GroupVersion.Version, Kind: "ManagedClusterSet"}
	KindBucket      = lifeboatv1.GroupVersion.WithKind("BackupBucket")
	KindDRCluster   = dr.GroupVersion.WithKind("DRCluster")
	KindPolicy      = dr.GroupVersion.WithKind("DRPolicy")
	KindCluster     = schema.GroupVersionKind{Group: clusterv1.GroupName, Version: clusterv1.GroupVersion.Version, Kind: "ManagedCluster"}
	KindPlacement   = schema.GroupVersionKind{Group: clusterv1beta1.GroupName, Version: clusterv1beta1.GroupVersion.Version, Kind: "Placement"}
	KindRule        = appsv1.GroupVersion.WithKind("PlacementRule")
	KindApplication = dr.GroupVersion.WithKind("DRPlacementControl")
	KindDrill       = lifeboatv1.GroupVersion.WithKind("DRDrill")
	KindSchedule    = lifeboatv1.GroupVersion.WithKind("BackupSchedule")

	// Kinds are in the order in which to create them. A cluster's first order must not come before the buckets that it is to keep.
	Kinds = []schema.GroupVersionKind{KindClusterSet, KindBucket, KindDRCluster, KindPolicy, KindCluster, KindPlacement, KindRule, KindApplication, KindDrill, KindSchedule}
)

// requestFields of a DRPlacementControl's spec ask for something to be done once.
var requestFields = []string{"action", "failoverCluster", "recoveryPoint", "dryRun", "rollback"}

// settings are those of Lifeboat's own annotations that are saved. Any other is taken for a request, or for the hub's note to itself.
var settings = []string{
	lifeboatv1.AnnotationKubeconfigSecret, "lifeboat.io/cluster-id", "lifeboat.io/ramen-config", "lifeboat.io/ramen-profile",
	dr.CleanUpAfterAnnotation, dr.FenceClassAnnotation, dr.NoWorkloadsAnnotation, dr.LastPrimaryAnnotation,
}

// Hub is what a save is made of. It shares its objects with the cache.
type Hub struct {
	*fleet.Fleet
	Sets       clusterv1beta2.ManagedClusterSetList
	Placements clusterv1beta1.PlacementList
	Rules      appsv1.PlacementRuleList
	Drills     lifeboatv1.DRDrillList
	Schedules  lifeboatv1.BackupScheduleList
}

// Collect returns the objects and namespaces of a save. The same hub always gives the same result.
func Collect(hub *Hub) (Save, error) {
	var c collector
	c.addFleet(hub)
	c.addApplications(hub)
	for i := range hub.Drills.Items {
		// One that has a controller stands for a dry run.
		if drill := &hub.Drills.Items[i]; drill.DeletionTimestamp == nil && metav1.GetControllerOf(drill) == nil {
			add(&c, KindDrill, drill, drill.Spec).Drill = LastResult(drill)
		}
	}
	for i := range hub.Schedules.Items {
		if schedule := &hub.Schedules.Items[i]; schedule.DeletionTimestamp == nil {
			add(&c, KindSchedule, schedule, schedule.Spec)
		}
	}
	slices.SortFunc(c.objects, func(a, b Object) int {
		return cmp.Or(cmp.Compare(slices.Index(Kinds, a.GroupVersionKind()), slices.Index(Kinds, b.GroupVersionKind())), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	namespaces := sets.New[string]()
	for i := range hub.Backups {
		namespaces.Insert(hub.Backups[i].Namespace)
	}
	return Save{Objects: c.objects, Namespaces: sets.List(namespaces)}, c.err
}

type collector struct {
	objects []Object
	err     error
}

// add returns the new entry, which is valid until the next one is added.
func add[S any](c *collector, kind schema.GroupVersionKind, object client.Object, spec S) *Object {
	saved := Object{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), Labels: object.GetLabels(), Annotations: maps.Clone(object.GetAnnotations())}}
	saved.SetGroupVersionKind(kind)
	maps.DeleteFunc(saved.Annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, "lifeboat.io/") && !slices.Contains(settings, key) ||
			key == corev1.LastAppliedConfigAnnotation || key == dr.DRPCNameAnnotation || key == dr.DRPCNamespaceAnnotation
	})
	var err error
	saved.Spec, err = json.Marshal(spec)
	c.objects, c.err = append(c.objects, saved), errors.Join(c.err, err)
	return &c.objects[len(c.objects)-1]
}

// addFleet includes a bucket, a DRCluster or a policy that is being deleted, since it stays only while something needs it.
func (c *collector) addFleet(hub *Hub) {
	for i := range hub.Sets.Items {
		add(c, KindClusterSet, &hub.Sets.Items[i], hub.Sets.Items[i].Spec)
	}
	for _, bucket := range hub.Buckets {
		add(c, KindBucket, bucket, bucket.Spec).KeyFingerprint = bucket.Status.Key.Fingerprint
	}
	for _, cluster := range hub.DRClusters {
		add(c, KindDRCluster, cluster, cluster.Spec)
	}
	for i := range hub.Policies {
		add(c, KindPolicy, &hub.Policies[i], hub.Policies[i].Spec)
	}
	for name := range hub.Stores() {
		if cluster := hub.Clusters[name]; cluster.DeletionTimestamp == nil {
			spec := cluster.Spec
			spec.Taints = slices.DeleteFunc(slices.Clone(spec.Taints), func(taint clusterv1.Taint) bool {
				return taint.Key == clusterv1.ManagedClusterTaintUnreachable || taint.Key == clusterv1.ManagedClusterTaintUnavailable
			})
			add(c, KindCluster, cluster, spec)
		}
	}
}

func (c *collector) addApplications(hub *Hub) {
	placements := sets.New[client.ObjectKey]()
	for i := range hub.Applications {
		drpc := &hub.Applications[i]
		if drpc.DeletionTimestamp != nil {
			continue
		}
		placements.Insert(client.ObjectKey{Namespace: drpc.Namespace, Name: drpc.Spec.PlacementRef.Name})
		saved := add(c, KindApplication, drpc, specInForce(drpc, hub.Policies))
		var err error
		saved.Spec, err = WithoutRequests(saved.Spec)
		c.err = errors.Join(c.err, err)
		if ledger := drpc.Status.Protection; ledger != nil && ledger.Live != nil {
			// While the hub is not sure where the application runs, the next one must ask too.
			if saved.Epoch = ledger.Live.Epoch.Number; ledger.HeldGeneration == 0 {
				metav1.SetMetaDataAnnotation(&saved.ObjectMeta, dr.LastPrimaryAnnotation, ledger.Live.Cluster)
			}
			// The ApplicationSet from which the hub has learnt this may come back later than the application.
			if ledger.Namespace != "" {
				metav1.SetMetaDataAnnotation(&saved.ObjectMeta, dr.AppNamespaceAnnotation, ledger.Namespace)
			}
		}
		// A patch may hold the values of a Secret, and a webhook's URL a token, so they go only where the application's Secrets are too.
		if traffic := drpc.Spec.Traffic; traffic != nil && traffic.Webhook != nil ||
			slices.ContainsFunc(drpc.Spec.Overrides, func(overrides dr.ClusterOverrides) bool { return len(overrides.Patches) > 0 }) {
			saved.Buckets = bucketsOf(hub.Fleet, drpc)
		}
	}
	for i := range hub.Placements.Items {
		if placement := &hub.Placements.Items[i]; placements.Has(client.ObjectKeyFromObject(placement)) {
			add(c, KindPlacement, placement, placement.Spec)
		}
	}
	for i := range hub.Rules.Items {
		if rule := &hub.Rules.Items[i]; placements.Has(client.ObjectKeyFromObject(rule)) {
			add(c, KindRule, rule, rule.Spec)
		}
	}
}

// specInForce names the policy in force, since the clusters of the next one may not have the application. It leaves out the
// clusters that only an earlier policy or the next one has. A new hub would take those for mistakes, and refuse even a failover.
func specInForce(drpc *dr.DRPlacementControl, policies []dr.DRPolicy) dr.DRPlacementControlSpec {
	clustersOf := func(name string) []string {
		if at := slices.IndexFunc(policies, func(policy dr.DRPolicy) bool { return policy.Name == name }); at >= 0 {
			return policies[at].Spec.ClusterNames()
		}
		return nil
	}
	spec, ledger := drpc.Spec, drpc.Status.Protection
	if ledger == nil {
		return spec
	}
	others := sets.New(ledger.FormerClusters...).Insert(clustersOf(spec.DRPolicyRef.Name)...)
	if clustersOf(drpc.PolicyInForce()) != nil {
		spec.DRPolicyRef.Name = drpc.PolicyInForce()
	}
	others.Delete(clustersOf(spec.DRPolicyRef.Name)...)
	if others.Has(spec.PreferredCluster) {
		spec.PreferredCluster = ""
	}
	spec.Overrides = slices.DeleteFunc(slices.Clone(spec.Overrides), func(overrides dr.ClusterOverrides) bool { return others.Has(overrides.Cluster) })
	return spec
}

// bucketsOf is empty, and not nil, for an application that has no policy.
func bucketsOf(f *fleet.Fleet, drpc *dr.DRPlacementControl) []string {
	members, buckets := fleet.ProtectedOn(drpc), sets.New[string]()
	if at := slices.IndexFunc(f.Policies, func(policy dr.DRPolicy) bool { return policy.Name == drpc.Spec.DRPolicyRef.Name }); members == nil && at >= 0 {
		members = f.Members(&f.Policies[at])
	}
	for _, member := range members {
		buckets.Insert(member.S3ProfileName)
	}
	return sets.List(buckets)
}

// WithoutRequests returns a DRPlacementControl's spec without its action and the like.
func WithoutRequests(spec json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(spec, &fields); err != nil {
		return nil, err
	}
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return slices.Contains(requestFields, name) })
	return json.Marshal(fields)
}

// LastResult is the part of a drill's status that is saved. It is nil for a drill on a schedule that has never ended a run.
func LastResult(drill *lifeboatv1.DRDrill) *lifeboatv1.DRDrillStatus {
	result := &lifeboatv1.DRDrillStatus{DrillRun: drill.Status.DrillRun, LastSuccessfulTime: drill.Status.LastSuccessfulTime}
	switch {
	case result.Phase.Final():
	case len(drill.Status.Earlier) > 0:
		result.DrillRun = drill.Status.Earlier[0]
	case drill.Spec.Schedule != "":
		return nil
	default:
		result.DrillRun = lifeboatv1.DrillRun{Run: lifeboatv1.Run{Phase: lifeboatv1.PhaseCancelled, Message: "Its hub was lost before it ended: create another DRDrill"}}
	}
	return result
}
