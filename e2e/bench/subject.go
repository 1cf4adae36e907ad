package main

import (
	"context"
	"fmt"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// subject is the application under measurement. Each action starts from rest and ends there, untimed.
type subject struct {
	*app.App
	kill bool
}

func (s subject) deploy(ctx context.Context) error {
	if err := s.Deploy(ctx); err != nil {
		return err
	}
	_, err := s.rest(ctx, dr.PhaseDeployed, lab.East)
	return err
}

func (s subject) rest(ctx context.Context, phase dr.Phase, cluster string) (app.Records, error) {
	if _, err := s.Await(ctx, app.Settled(phase)); err != nil {
		return nil, err
	}
	return s.AwaitWrites(ctx, cluster)
}

func (s subject) failover(ctx context.Context) (time.Duration, error) {
	if s.kill {
		if err := s.Lab.Kill(lab.East); err != nil {
			return 0, err
		}
	}
	edited := time.Now()
	if err := s.Failover(ctx, lab.West); err != nil {
		return 0, err
	}
	if err := s.arrive(ctx, lab.West); err != nil {
		return 0, err
	}
	took := time.Since(edited)
	if err := s.Lab.Start(ctx, lab.East); err != nil {
		return 0, err
	}
	_, err := s.rest(ctx, dr.PhaseFailedOver, lab.West)
	return took, err
}

// relocate returns the time from the edit until the pods were gone, and the time from then on.
func (s subject) relocate(ctx context.Context) (stopping, moving time.Duration, _ error) {
	before, err := s.Records(ctx, lab.West)
	if err != nil {
		return 0, 0, err
	}
	var gone, arrived time.Time
	group, watching := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer func() { gone = time.Now() }()
		return s.AwaitNoPods(watching, lab.West)
	})
	edited := time.Now()
	group.Go(func() error {
		defer func() { arrived = time.Now() }()
		if err := s.Relocate(watching, lab.East); err != nil {
			return err
		}
		return s.arrive(watching, lab.East)
	})
	if err := group.Wait(); err != nil {
		return 0, 0, err
	}
	after, err := s.rest(ctx, dr.PhaseRelocated, lab.East)
	if err == nil && (!after.Extends(before) || !after.From(lab.West).Newest().Last) {
		err = fmt.Errorf("records were lost: west held %s, and east holds %s", before, after)
	}
	return gone.Sub(edited), arrived.Sub(gone), err
}

// arrive watches for the decision, and then requires that the volume is usable already.
func (s subject) arrive(ctx context.Context, cluster string) error {
	if err := s.AwaitDecision(ctx, cluster); err != nil {
		return err
	}
	var pvc corev1.PersistentVolumeClaim
	if err := s.Client(cluster).Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: s.PVC()}, &pvc); err != nil {
		return err
	}
	var volumes replicationv1.VolumeReplicationList
	if err := s.Client(cluster).List(ctx, &volumes, client.InNamespace(s.Namespace)); err != nil {
		return err
	}
	if pvc.Status.Phase != corev1.ClaimBound || len(volumes.Items) != 1 || !promoted(&volumes.Items[0]) {
		return fmt.Errorf("the decision names %s too early: the PVC is %s, and the VolumeReplications are %+v", cluster, pvc.Status.Phase, volumes.Items)
	}
	return nil
}

func promoted(volume *replicationv1.VolumeReplication) bool {
	return volume.Status.ObservedGeneration == volume.Generation && volume.Status.State == replicationv1.PrimaryState &&
		meta.IsStatusConditionTrue(volume.Status.Conditions, replicationv1.ConditionCompleted)
}
