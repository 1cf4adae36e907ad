package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rulev1 "github.com/lifeboat-dr/lifeboat/api/apps/v1"
	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

const drpcKind = "DRPlacementControl"

// keptKinds are those of a copy that someone keeps outside the hub.
var keptKinds = []schema.GroupVersionKind{
	corev1.SchemeGroupVersion.WithKind("Secret"),
	{Group: clusterv1beta2.GroupName, Version: clusterv1beta2.GroupVersion.Version, Kind: "ManagedClusterSet"},
	{Group: clusterv1.GroupName, Version: clusterv1.GroupVersion.Version, Kind: "ManagedCluster"},
	lifeboatv1.GroupVersion.WithKind("BackupBucket"), dr.GroupVersion.WithKind("DRCluster"), dr.GroupVersion.WithKind("DRPolicy"),
	{Group: clusterv1beta1.GroupName, Version: clusterv1beta1.GroupVersion.Version, Kind: "Placement"},
	rulev1.GroupVersion.WithKind("PlacementRule"), dr.GroupVersion.WithKind(drpcKind),
}

// hubCopy is the hub's objects at one time.
type hubCopy struct {
	taken   time.Time
	objects []unstructured.Unstructured
}

func (c *campaign) copyHub(ctx context.Context) (hubCopy, error) {
	saved := hubCopy{taken: time.Now()}
	for _, kind := range keptKinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		if err := c.Hub.List(ctx, &list); err != nil {
			return saved, err
		}
		saved.objects = append(saved.objects, list.Items...)
	}
	return saved, nil
}

// restoreHub replaces the hub by the old copy. Every other time that has the old ledgers too, which a copy in Git lacks.
func (s *injection) restoreHub(ctx context.Context) error {
	withLedgers := s.dice.oneIn(2)
	s.entry.Note = fmt.Sprintf("(of %s, with ledgers: %t)", history.Clock(s.oldCopy.taken), withLedgers)
	if err := errors.Join(s.replaceHub(ctx, withLedgers), s.Lab.Start(ctx, lab.Hub)); err != nil {
		return err
	}
	if !within(ctx, history.Timeout, func() bool {
		views, _ := s.groupViews(ctx) // A failure shows none.
		return len(views) == len(s.apps)*len(sites)
	}) {
		return errors.New("the new hub does not hear from every application")
	}
	return nil
}

func (c *campaign) replaceHub(ctx context.Context, withLedgers bool) error {
	c.hubInUse.Lock()
	defer c.hubInUse.Unlock()
	manager := c.Lab.Process(lab.Hub, lab.Lifeboat)
	if err := errors.Join(
		manager.Kill(), c.Lab.Process(lab.Hub, lab.APIServer).Kill(), c.recorder.Leave(ctx, lab.Hub),
		c.Lab.Wipe(ctx, lab.Hub), manager.Kill(), c.recorder.Follow(ctx, lab.Hub),
	); err != nil {
		return err
	}
	for _, s := range c.apps {
		s.forgotten.Store(s.ByGitOps())
		s.paused.Store(s.ByGitOps())
	}
	for _, old := range c.oldCopy.objects {
		if err := c.recreate(ctx, &old, withLedgers && old.GetKind() == drpcKind); err != nil {
			return fmt.Errorf("restore %s %s: %w", old.GetKind(), old.GetName(), err)
		}
	}
	return nil
}

func (c *campaign) recreate(ctx context.Context, old *unstructured.Unstructured, withStatus bool) error {
	namespace := old.GetNamespace()
	if old.GetKind() == "ManagedCluster" {
		namespace = old.GetName()
	}
	if namespace != "" {
		if err := c.Hub.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	object := old.DeepCopy()
	for _, field := range []string{"uid", "resourceVersion", "finalizers", "managedFields", "ownerReferences"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	// The operator consents to a point for one failover, and not again by restoring a copy.
	unstructured.RemoveNestedField(object.Object, "spec", "recoveryPoint")
	if err := c.Hub.Create(ctx, object); err != nil || !withStatus {
		return client.IgnoreAlreadyExists(err)
	}
	object.Object["status"] = old.DeepCopy().Object["status"]
	return c.Hub.Status().Update(ctx, object)
}
