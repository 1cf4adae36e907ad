package promotion

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// RestoreObjects restores the live epoch's base point from what its promotion has saved, or else from the first store that has it whole.
// It sets begun once it has written objects. With that set it leaves alone what exists, which may be running by now.
// It starts the application early if objects need its webhook. skip may be nil.
func RestoreObjects(ctx context.Context, scope *job.Scope, group *dr.VolumeReplicationGroup, application workload.Copy, begun *bool, skip func(resources.Item) bool) error {
	options := resources.Options{Skip: skip, Start: func(ctx context.Context) error { return scope.Stopper.Resume(ctx, application) }}
	if !*begun {
		options.ExistingResourcePolicy = lifeboatv1.ExistingUpdate
	}
	saved, err := savedArchive(ctx, scope, group)
	if err != nil {
		return err
	}
	if saved != nil {
		options.Claims = saved.Claims
		return restoreArchive(ctx, scope, group, func(context.Context) (io.ReadCloser, error) { return gzip.NewReader(bytes.NewReader(saved.Archive)) }, options, begun)
	}
	query := recoverypoint.Query{Stores: group.LocalFirst(), Only: group.Spec.Order.Live.BasePoint}
	var unreadable error
	for query.Only != "" {
		base, err := scope.Prefix.Find(ctx, scope.Stores, query)
		if err != nil {
			return cmp.Or(unreadable, err)
		}
		if base.Objects == nil {
			break
		}
		var failures error
		options.Claims = base.Objects.Claims
		unreadable = scope.InRepository(ctx, base.Store, base.Objects.Data.Repository, func(r *repository.Repository) error {
			if err := r.Verify(ctx, base.Objects.Data); err != nil {
				return err
			}
			failures = restoreArchive(ctx, scope, group, func(ctx context.Context) (io.ReadCloser, error) { return r.ReadStream(ctx, base.Objects.Data) }, options, begun)
			return nil
		})
		if unreadable == nil {
			return failures
		}
		query.Skip = append(query.Skip, base.Copy())
	}
	return errors.New("the epoch's base point holds no objects")
}

// restoreArchive never changes what is cluster-scoped and exists: other applications rest on that.
func restoreArchive(ctx context.Context, scope *job.Scope, group *dr.VolumeReplicationGroup, open resources.Opener, options resources.Options, begun *bool) error {
	identity := scope.Identity(group)
	if err := identity.Check(ctx, tenant.ToApply(group.Spec.Overrides)...); err != nil {
		return err
	}
	options.Move = true
	options.Storage = func(ctx context.Context) (pvc.Storage, error) { return pvc.Read(ctx, scope.Client) }
	options.Volumes = func(ctx context.Context, claims []resources.Claim) []resources.Outcome {
		return blankClaims(ctx, scope.Client, claims)
	}
	if workload.Selection(group).Tenant {
		options.Tenant = group.Namespace
	}
	overrides, err := workload.Overrides(group, workload.KeysOf(group, scope.Stores))
	if err != nil {
		return err
	}
	overrides.Attach(&options)
	restored, err := scope.Objects.As(identity).Restore(ctx, open, options)
	*begun = *begun || err == nil || restored.Created+restored.Updated+restored.Failed > 0
	if err == nil && restored.Refusal != nil {
		// After a relocation the application is stopped everywhere, and must not stay so until an administrator comes.
		err = options.Start(ctx)
	}
	if len(restored.Changes) > 0 {
		log.FromContext(ctx).Info("The cluster changed restored objects", "changes", restored.Changes)
		scope.Events.Eventf(group, nil, corev1.EventTypeNormal, "ObjectsChanged", "Restore", "%s", conditions.Clip(strings.Join(restored.Changes, "; "), conditions.MaxEventNote))
	}
	return cmp.Or(err, shortfall(restored))
}

// shortfall says which of the application's objects have not come back.
func shortfall(restored resources.Restored) error {
	switch {
	case restored.Refusal != nil:
		return fmt.Errorf("%d failed: %w", restored.Failed, restored.Refusal)
	case restored.Failed > 0:
		first := restored.Items[0]
		return fmt.Errorf("%d failed, such as %s %s: %s", restored.Failed, first.Kind, path.Join(first.Namespace, first.Name), first.Reason)
	case len(restored.Gaps) > 0:
		return fmt.Errorf("some may be missing, since when the point was made, %s. Create those that the application needs", restored.Gaps[0])
	case len(restored.Faults) > 0:
		return errors.New(restored.Faults[0])
	default:
		return nil
	}
}

// blankClaims creates the PVCs that the application's pvcSelector leaves out. They have no data to bring.
func blankClaims(ctx context.Context, c client.Client, claims []resources.Claim) (outcomes []resources.Outcome) {
	storage, listErr := pvc.Read(ctx, c)
	for _, claim := range claims {
		outcome := resources.Outcome{Verdict: lifeboatv1.VerdictSkipped}
		if claim.Existing == nil {
			if class := claim.PVC.Spec.StorageClassName; class != nil && *class != "" {
				*class, _ = storage.StandIn(*class)
			}
			outcome.Verdict = lifeboatv1.VerdictCreated
			if err := cmp.Or(listErr, c.Create(ctx, claim.PVC)); err != nil {
				outcome = resources.Outcome{Verdict: lifeboatv1.VerdictFailed, Reason: err.Error()}
			}
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}
