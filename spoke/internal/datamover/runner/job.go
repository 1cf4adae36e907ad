// Package runner runs the mover pods, which upload a volume to stores or restore a snapshot
// into a volume, and takes the CSI VolumeSnapshots that they read from.
//
// A Runner's methods block, so call them from a goroutine and not from a reconcile. Cancelling a call's
// context ends its pod's session with the credential broker, and deletes the pod.
package runner

import (
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
)

// A Runner's error may wrap one of these, or repository.ErrDamaged. Its text names the cause and the remedy.
var (
	// ErrVolumeFull means that the volume has no room for the snapshot.
	ErrVolumeFull = errors.New("the volume is full")
	// ErrKilled means that the pod was deleted, evicted or ran out of memory.
	ErrKilled = errors.New("the mover was killed")
	// ErrCannotStart means that the pod was refused, or cannot be placed or started.
	ErrCannotStart = errors.New("the mover cannot start")
	// ErrStore means that a store is unknown, down, stalled or refuses.
	ErrStore = errors.New("the store failed")
	// ErrPermission means that the mover's user may not read or write a file.
	ErrPermission = errors.New("the mover lacks permission")
	// ErrLingering means that a mover pod was deleted and is still there, for example because its
	// node is down. Its process may still run, though its session has ended.
	ErrLingering = errors.New("a mover has not gone")
	// ErrSnapshot means that a CSI snapshot or its clone failed.
	ErrSnapshot = errors.New("the volume snapshot failed")
)

// Job says where and as whom a mover runs.
type Job struct {
	// Owner is any text that names the caller's object within the namespace, such as "vrg/shop".
	Owner string
	// Namespace is the application's.
	Namespace string
	// Claim is the PVC to mount. It is in the application's namespace, or in the agent's.
	Claim client.ObjectKey
	// Clone, if set, is mounted in the claim's place.
	Clone *Clone
	// Node, if set, is where the pod must run, whatever its taints.
	Node string
	// NodeBound means that the volume is local to one node, so the pod must tolerate that node's taints.
	NodeBound bool
	// RunAs and Scheduling are the workload's.
	RunAs      identity.RunAs
	Scheduling scheduling.Constraints
	// Urgent jobs, those of failovers and relocations, have their own slots and never wait for routine ones.
	Urgent bool
	// LowPriority jobs share a quarter of the routine slots, so that any number of them leaves room for replication.
	LowPriority bool
	// Progress, if set, is told the bytes done and in all. It must not block.
	Progress func(done, total int64)
}
