package recipe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// Seen has the application's objects that a capture came across, whether or not a group took them.
type Seen map[types.UID]resources.Item

// Narrow makes a selection leave out what no group of the backup workflow has. The result is filled as the selection is used.
func (r *Recipe) Narrow(selection *resources.Selection) Seen {
	seen, skip := Seen{}, selection.Skip
	selection.Skip = func(item resources.Item) bool {
		if skip != nil && skip(item) {
			return true
		}
		seen[item.UID] = item
		return !r.captures(item)
	}
	return seen
}

func (r *Recipe) captures(item resources.Item) bool {
	return !r.backup.narrows || slices.ContainsFunc(r.backup.groups, func(g *group) bool { return g.captures(item) })
}

func (r *Recipe) restores(item resources.Item) bool {
	return len(r.restore) == 0 || slices.ContainsFunc(r.restore, func(s step) bool { return s.isObjects() && s.group.restores(item) })
}

// CheckFit says what a move would lose or fail on, because the Recipe does not fit the application as it runs on this cluster.
func (r *Recipe) CheckFit(ctx context.Context, site *job.Site, application *dr.VolumeReplicationGroup, seen Seen) error {
	catalog, err := site.Objects.Catalog(ctx)
	if err != nil {
		return invalid(r.Source, err)
	}
	var claims []corev1.PersistentVolumeClaim
	for _, namespace := range application.Namespaces() {
		var list corev1.PersistentVolumeClaimList
		if err := site.Client.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return invalid(r.Source, err)
		}
		claims = append(claims, list.Items...)
	}
	return invalid(r.Source, cmp.Or(r.checkKinds(catalog.Kinds()), r.checkVolumes(application, claims), r.checkWorkloads(seen)))
}

func (r *Recipe) checkKinds(served []kube.Kind) error {
	steps := slices.Concat(r.backup.before, r.backup.between, r.backup.after, r.restore)
	for _, g := range r.backup.groups {
		steps = append(steps, step{group: g})
	}
	for _, s := range steps {
		var err error
		if s.isGroup() {
			err = s.group.checkKinds(served)
		} else if _, err = s.action.kindIn(served); s.action.optional {
			err = nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
	}
	return nil
}

func (g *group) checkKinds(served []kube.Kind) error {
	for i, entry := range slices.Concat(g.IncludedResourceTypes, g.ExcludedResourceTypes) {
		included := i < len(g.IncludedResourceTypes)
		kinds := slices.DeleteFunc(slices.Clone(served), func(kind kube.Kind) bool { return !namesKind(entry, kind.GroupKind(), kind.Resource) })
		comesAlong := func(kind kube.Kind) bool {
			return kind.Namespaced || kind.GroupKind() == rewrite.Volume || rewrite.StageOf(kind.GroupKind()) < rewrite.Others
		}
		switch {
		// An exclusion with a group is taken for a kind that this cluster has not installed.
		case len(kinds) == 0 && (included || !strings.Contains(entry, ".")):
			return fmt.Errorf("the resource type %q is no kind of this cluster: write a kind or its plural, as in secret or deployments.apps", entry)
		case included && !slices.ContainsFunc(kinds, comesAlong):
			return fmt.Errorf("the cluster-scoped resource type %q is not supported: remove it, and create those objects on each cluster", entry)
		}
	}
	return nil
}

// checkVolumes finds a PVC that the Recipe asks for and is not protected. pvcSelector alone decides that, so that the loss of a Recipe can't end a PVC's protection.
func (r *Recipe) checkVolumes(application *dr.VolumeReplicationGroup, claims []corev1.PersistentVolumeClaim) error {
	protected, err := parseLabels(&application.Spec.PVCSelector)
	if err != nil {
		return err
	}
	slices.SortFunc(claims, func(a, b corev1.PersistentVolumeClaim) int { return cmp.Compare(a.Name, b.Name) })
	for _, g := range r.volumes {
		if g.LabelSelector == nil && g.names == nil {
			continue // It means those of pvcSelector.
		}
		for _, claim := range claims {
			if g.selects(claim.Namespace, claim.Name, claim.Labels) && volume.Movable(&claim) && !lifeboatv1.Excluded(&claim) && !protected.Matches(labels.Set(claim.Labels)) {
				return fmt.Errorf("group %s selects PVC %s/%s, which spec.pvcSelector does not protect: give the PVC the labels %s", g.Name, claim.Namespace, claim.Name, protected)
			}
		}
	}
	return nil
}

// checkWorkloads finds a workload that a move would stop, and not start on the target.
func (r *Recipe) checkWorkloads(seen Seen) error {
	for _, uid := range slices.Sorted(maps.Keys(seen)) {
		top := seen[uid]
		if !rewrite.Workload(top.GroupKind()) {
			continue
		}
		for range len(seen) {
			controller := controllerOf(top)
			if controller == nil || seen[controller.UID].Name == "" {
				break
			}
			top = seen[controller.UID]
		}
		// A Job is not meant to run for ever, and what an unselected owner controls is that owner's to make again.
		if top.Kind != "Job" && controllerOf(top) == nil && (!r.captures(top) || !r.restores(top)) {
			return fmt.Errorf("a move would stop %s and not bring it back, since a workflow has no group with it: "+
				"add it to one, or leave it out of the application with spec.kubeObjectProtection.kubeObjectSelector", top.Ref)
		}
	}
	return nil
}
