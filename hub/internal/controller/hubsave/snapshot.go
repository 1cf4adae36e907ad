package hubsave

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/hubsave"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
)

// snapshotPause keeps a stream of changes from making the hub encode all its objects for each one.
const snapshotPause = time.Second

// inputs are the parts of an object that a snapshot depends on.
type inputs struct {
	Generation          int64
	Labels, Annotations map[string]string
	Deleting, Held      bool
	Live                *dr.Promotion
	Clusters            []dr.PolicyCluster
	Policy, Namespace   string
	Key, Keeper         string
	Drill               *lifeboatv1.DRDrillStatus
}

func inputsOf(object client.Object) inputs {
	in := inputs{Generation: object.GetGeneration(), Labels: object.GetLabels(), Annotations: object.GetAnnotations(), Deleting: object.GetDeletionTimestamp() != nil}
	switch object := object.(type) {
	case *dr.DRPlacementControl:
		if ledger := object.Status.Protection; ledger != nil {
			in.Live, in.Clusters, in.Held = ledger.Live, ledger.Clusters, ledger.HeldGeneration != 0
			in.Policy, in.Namespace = ledger.Policy, ledger.Namespace
		}
	case *lifeboatv1.BackupBucket:
		in.Key, in.Keeper = object.Status.Key.Fingerprint, fleet.KeeperOf(object)
	case *lifeboatv1.DRDrill:
		in.Drill = hubsave.LastResult(object)
	}
	return in
}

// snapshot is the hub's objects at one time. It must not be changed.
type snapshot struct {
	hubsave.Save
	identity secrets.Identity
	sum      [sha256.Size]byte
	// readers has, for each bucket, the clusters to which its save is encrypted. They are those that may be given its whole key.
	readers map[string][]string
	// asOf is when the objects were last known to be like this.
	asOf time.Time
}

func (s snapshot) digestFor(sites []site) string {
	text := fmt.Appendf(nil, "%x %s", s.sum, s.identity.ID)
	for _, site := range sites {
		text = fmt.Appendf(text, " %q", site.PublicKey)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}

// snapshots shares one snapshot between all buckets. It is safe for concurrent use.
type snapshots struct {
	hub     client.Client
	secrets *secrets.Keyring
	admins  tenancy.Admins
	// outdated is set by each change of an object.
	outdated atomic.Bool

	mu   sync.Mutex
	last snapshot
}

// get returns the current snapshot, or else the last one and how long it is until the next may be taken.
func (s *snapshots) get(ctx context.Context, now time.Time) (_ snapshot, untilFresh time.Duration, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.outdated.Load() && !s.last.asOf.IsZero() {
		current := s.last
		current.asOf = now
		return current, 0, nil
	}
	if wait := s.last.asOf.Add(snapshotPause).Sub(now); wait > 0 {
		return s.last, wait, nil
	}
	s.outdated.Store(false)
	next, err := s.take(ctx, now)
	if err != nil {
		s.outdated.Store(true)
		return next, 0, err
	}
	s.last = next
	return next, 0, nil
}

func (s *snapshots) take(ctx context.Context, now time.Time) (next snapshot, err error) {
	var hub hubsave.Hub
	if hub.Fleet, err = fleet.Read(ctx, s.hub); err != nil {
		return next, err
	}
	for _, list := range []client.ObjectList{&hub.Sets, &hub.Placements, &hub.Rules, &hub.Drills, &hub.Schedules} {
		if err := s.hub.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return next, err
		}
	}
	if next.identity, err = s.secrets.EnsureIdentity(ctx, s.hub); err != nil {
		return next, err
	}
	if next.Save, err = hubsave.Collect(&hub); err != nil {
		return next, err
	}
	next.AdminNamespaces, next.FormerAdminNamespaces = s.admins.List(ctx)
	next.Restored, next.asOf, next.readers = next.identity.Restored, now, map[string][]string{}
	access := hub.Access()
	for name, bucket := range hub.Buckets {
		// A cluster that is declared lost may be in other hands.
		next.readers[name] = slices.DeleteFunc(sets.List(access.MayKeep(bucket)), func(cluster string) bool {
			return hub.DRClusters[cluster] != nil && hub.DRClusters[cluster].Spec.Lost
		})
	}
	text, err := json.Marshal(next.Save)
	next.sum = sha256.Sum256(text)
	return next, err
}
