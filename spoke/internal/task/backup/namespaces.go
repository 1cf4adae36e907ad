package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// namespaces checks the order's namespaces against the cluster's. The hub resolved the patterns from a report that may be old.
func (b Backup) namespaces(ctx context.Context) ([]string, error) {
	var live corev1.NamespaceList
	if !b.Order.Tenant {
		if err := b.Live.List(ctx, &live); err != nil {
			return nil, fmt.Errorf("list the namespaces: %w", err)
		}
	}
	picked, faults, err := pickNamespaces(b.Order, live.Items)
	if err != nil {
		return nil, err
	}
	for _, fault := range faults {
		b.Tracker.Fault(fault)
	}
	for i := range live.Items {
		name := live.Items[i].Name
		if lifeboatv1.ExcludedForVelero(&live.Items[i]) && !slices.Contains(picked, name) && pattern.Selects(b.Order.IncludedNamespaces, b.Order.ExcludedNamespaces, name) {
			b.Tracker.Warn(fmt.Sprintf("namespace %s is left out for its label %s", name, lifeboatv1.LabelVeleroExclude))
		}
	}
	added := slices.DeleteFunc(slices.Clone(picked), func(name string) bool { return slices.Contains(b.Order.Namespaces, name) })
	if len(added) == 0 {
		return picked, nil
	}
	// An earlier attempt has fixed the namespaces. One that it didn't take is newer than the backup.
	declared, err := b.Location.Namespaces(ctx)
	if err == nil {
		return slices.DeleteFunc(picked, func(name string) bool { return !slices.Contains(declared, name) }), nil
	} else if !errors.Is(err, objectstore.ErrNotFound) {
		return nil, err
	}
	for _, name := range added {
		b.Tracker.Warn(fmt.Sprintf("namespace %s is in the backup too, though it is too new for status.namespaces", name))
	}
	return picked, nil
}

// pickNamespaces returns the namespaces to back up, and a fault for each pattern that matches none. live is empty for a tenant.
func pickNamespaces(order lifeboatv1.BackupOrder, live []corev1.Namespace) (picked, faults []string, _ error) {
	includes, excludes := order.IncludedNamespaces, order.ExcludedNamespaces
	picked = slices.Clone(order.Namespaces)
	var existing []string
	if order.Tenant {
		existing = order.Namespaces
	}
	for i := range live {
		name := live[i].Name
		switch existing = append(existing, name); {
		case lifeboatv1.Excluded(&live[i]) && !slices.Contains(includes, name):
			picked = slices.DeleteFunc(picked, func(other string) bool { return other == name })
		case live[i].Labels[lifeboatv1.LabelDrill] != "":
			// A backup must not take a drill's copy for the application, or run hooks and movers in it.
		case live[i].DeletionTimestamp == nil && pattern.Selects(includes, excludes, name):
			picked = append(picked, name)
		}
	}
	picked = slices.Compact(slices.Sorted(slices.Values(picked)))
	// An exclusion may well name a namespace that does not exist today, unless it is all but the name of one that is taken.
	for _, p := range excludes {
		if meant := pattern.Meant(p, picked); meant != "" && !pattern.MatchesAny(p, existing) {
			return nil, nil, fmt.Errorf("excludedNamespaces: %q matches no namespace, and looks like a misspelling of %s: correct it, or remove it", p, meant)
		}
	}
	for _, p := range pattern.Missing(includes, existing) {
		// A capture of objects reports a plain name that is missing by itself.
		if pattern.Selects(nil, excludes, p) && (!pattern.IsLiteral(p) || order.Database != nil) {
			faults = append(faults, fmt.Sprintf("includedNamespaces: %q matches no namespace: correct it, or remove it", p))
		}
	}
	if slices.Contains(includes, rewrite.OwnNamespace) && slices.Contains(picked, rewrite.OwnNamespace) {
		faults = append(faults, "includedNamespaces: "+rewrite.OwnNamespace+" is Lifeboat's own, and is never captured: remove it")
	}
	exists := func(name string) bool { return slices.Contains(existing, name) }
	clusterOnly := len(includes) == 0 && order.Database == nil && order.IncludeClusterResources != nil && *order.IncludeClusterResources
	if !slices.ContainsFunc(picked, exists) && !clusterOnly {
		return nil, nil, fmt.Errorf("includedNamespaces %q and excludedNamespaces %q pick no namespace that exists: correct them", includes, excludes)
	}
	return picked, faults, nil
}
