package runner

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// This file captures a set of volumes together, and ships them to stores.

// Volume is one bound PVC.
type Volume struct {
	// Namespace is the application's. A claim that the agent made for itself may be in another.
	Namespace string
	Claim     *corev1.PersistentVolumeClaim
	// Source names the volume in a repository. No two volumes of a shipment share one.
	Source string
	// SnapshotClass is empty if the claim itself is to be read.
	SnapshotClass string
	// Node is where the claim is mounted, if anywhere.
	Node       string
	NodeBound  bool
	RunAs      identity.RunAs
	Scheduling scheduling.Constraints
}

// Destination is one store.
type Destination struct {
	Store string
	// Previous holds the volumes' last snapshots there, by source.
	Previous map[string]snapshot.Snapshot
	Repair   bool
}

// Upload is one capture of volumes.
type Upload struct {
	// Owner names the caller's object, as in mover.Job.
	Owner        string
	Volumes      []Volume
	Destinations []Destination
	Urgent       bool
	Meter        *Meter
	// Captured, if set, is called once later writes to the volumes can't be part of the shipment.
	Captured func()
	// Series, if set, ends when no further shipment of these volumes will follow. Until then snapshots are kept that the next can build on.
	Series context.Context
}

// Uploaded is a shipment that is whole in one store.
type Uploaded struct {
	// Snapshots are by source.
	Snapshots map[string]snapshot.Snapshot
	Bytes     int64
	// Began is the moment up to which they hold every write.
	Began time.Time
}

// Run calls each once for every target, as soon as that has every volume or has
// failed. Calls may overlap. Run returns after the last, when no mover is left.
func (s Upload) Run(ctx context.Context, runner *Runner, each func(store string, delivery Uploaded, err error)) {
	captured := sync.OnceFunc(func() {
		if s.Captured != nil {
			s.Captured()
		}
	})
	defer captured()
	began := time.Now()
	frozen, err := s.freeze(ctx, runner, captured)
	if err != nil {
		for _, target := range s.Destinations {
			each(target.Store, Uploaded{}, err)
		}
		return
	}
	defer frozen.release(ctx)

	var running sync.WaitGroup
	arrivals := map[string]chan arrival{}
	for _, target := range s.Destinations {
		queue := make(chan arrival, len(s.Volumes))
		arrivals[target.Store] = queue
		running.Go(func() {
			delivery, err := gather(queue, began)
			each(target.Store, delivery, err)
		})
	}
	for _, volume := range s.Volumes {
		running.Go(func() {
			// Each target is told of the pod's own failure too.
			_ = runner.UploadVolume(ctx, s.job(volume, frozen[volume.Claim.Namespace]), volume.Source, s.targetsOf(volume), func(store string, shipped filesync.UploadResult, err error) {
				arrivals[store] <- arrival{volume, shipped, err}
			})
		})
	}
	running.Wait()
}

func (s Upload) job(volume Volume, frozen Snapshots) Job {
	job := Job{
		Owner: s.Owner, Namespace: volume.Namespace, Claim: client.ObjectKeyFromObject(volume.Claim), Node: volume.Node, NodeBound: volume.NodeBound,
		RunAs: volume.RunAs, Scheduling: volume.Scheduling, Urgent: s.Urgent, Progress: s.Meter.For(volume.Source),
	}
	if job.Clone = frozen.Clones[volume.Claim.Name]; job.Clone != nil {
		job.Node = ""
	}
	return job
}

func (s Upload) targetsOf(volume Volume) []Target {
	targets := make([]Target, len(s.Destinations))
	for i, target := range s.Destinations {
		targets[i] = Target{Store: target.Store, Repair: target.Repair}
		if previous, known := target.Previous[volume.Source]; known {
			targets[i].Previous = &previous
		}
	}
	return targets
}

type arrival struct {
	volume  Volume
	shipped filesync.UploadResult
	err     error
}

func gather(arrivals <-chan arrival, began time.Time) (Uploaded, error) {
	delivery := Uploaded{Snapshots: map[string]snapshot.Snapshot{}, Began: began}
	var failure error
	for range cap(arrivals) {
		next := <-arrivals
		if next.err != nil {
			failure = cmp.Or(failure, fmt.Errorf("PVC %s: %w", next.volume.Claim.Name, next.err))
		}
		delivery.Snapshots[next.volume.Source] = next.shipped.Snapshot
		delivery.Bytes += next.shipped.Uploaded
	}
	if failure != nil {
		return Uploaded{}, failure
	}
	return delivery, nil
}
