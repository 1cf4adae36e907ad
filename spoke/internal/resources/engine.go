// Package resources captures a cluster's Kubernetes objects into an archive, and restores them from one.
package resources

import (
	"context"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
)

// Engine captures and restores the objects of one cluster. It is safe for concurrent use.
// It needs get and list on every kind, and to restore also create, patch, bind and escalate.
type Engine struct {
	client *kube.Client
	tenant tenant.Identity
}

// New makes an engine, without calling the cluster.
func New(config *rest.Config) (*Engine, error) {
	client, err := kube.New(config)
	if err != nil {
		return nil, err
	}
	return &Engine{client: client}, nil
}

type (
	// Ref names an object: group, kind, namespace and name.
	Ref = archive.Ref
	// Item is a Ref with the object's version, resource, UID, labels and owners.
	Item = archive.Item
	// Gap is something that could not be read. Its String is a message for users.
	Gap = archive.Gap
)

// Selection says what Capture and List read.
type Selection struct {
	// Namespaces are the only ones that are read.
	Namespaces []string
	// Filter picks kinds, labels and cluster-scoped objects. Its namespace patterns
	// are already resolved into Namespaces. If they narrow nothing and Namespaces has
	// kube-system, the selection is the whole cluster.
	Filter v1alpha1.Filter
	// Tenant reads nothing cluster-scoped but the Namespace objects.
	Tenant bool
	// Move leaves out the objects that are labelled site-local.
	Move bool
	// Skip, if set, leaves objects out.
	Skip func(Item) bool
	// Mutate, if set, edits each object as the cluster has it, before it is captured. An error ends the capture.
	Mutate func(*unstructured.Unstructured) error
	// Progress, if set, is called with the number of objects captured so far.
	Progress func(objects int64)
}

// Captured describes an archive.
type Captured struct {
	// Digest is the same for two captures if, and only if, their archives are.
	Digest string
	// Objects is how many were taken.
	Objects int64
	// Claims are the PVCs that were taken and are not excluded, as the cluster has them. Their data is the caller's to save.
	Claims []*corev1.PersistentVolumeClaim
	// SkippedClaims has the owners and field managers of the PVCs that Skip left out.
	SkippedClaims []metav1.ObjectMeta
	// SiteLocal are the Secrets, ConfigMaps, service accounts and PVCs that a move left out for that label.
	SiteLocal []Ref
	// Workloads are the pods and their controllers that were taken.
	Workloads []Ref
	// Unmatched, if set, says that the filter matched no object.
	Unmatched error
	// Gaps make the capture partial.
	Gaps     []Gap
	Warnings []string
}

// Opener yields an archive from its start. It may be called several times.
type Opener func(context.Context) (io.ReadCloser, error)

// Backup is what a backup was asked to hold.
type Backup struct {
	Namespaces []string
	Filter     v1alpha1.Filter
}

// Options say what Restore restores, and how. Its functions are not called concurrently, but for Storage.
type Options struct {
	v1alpha1.RestoreOptions

	// Backup is set if a person wrote the options, for a backup. Restore then refuses names that the archive does not have.
	Backup *Backup
	// Tenant, if set, is the only namespace in which anything is created or changed.
	// Any other object fails, whatever the archive, the mapping or Mutate say.
	Tenant string
	// Move leaves existing objects unchanged if they are cluster-scoped or labelled site-local, whatever the policy. It implies Resume.
	Move bool
	// Resume finishes the objects that an earlier attempt has begun, whatever the policy.
	Resume bool
	// Claims are a capture's SkippedClaims, which exist by now. They get their owners and field managers.
	Claims []metav1.ObjectMeta
	// Start, if set, starts the workloads that were captured stopped. It is called if objects wait for a webhook that those may serve.
	Start func(context.Context) error
	// Hold, if set, keeps pods from starting until the workloads are written.
	Hold *Hold
	// Skip, if set, leaves objects out, uncounted. It sees the names in the archive.
	Skip func(Item) bool
	// Inspect, if set, may read the objects before anything is changed. An error ends the restore.
	Inspect func(Objects) error
	// Mutate, if set, edits each object after mapping. It cannot change its kind,
	// namespace or name. An error fails that object.
	Mutate func(*unstructured.Unstructured) error
	// Volumes creates and fills all the claims, and returns an outcome for each, in order.
	// It is called at most once, after namespaces and storage classes, and never in a
	// dry run. If any claim has Failed, nothing that could start a
	// pod is restored. Without Volumes, a claim that does not exist fails.
	Volumes func(context.Context, []Claim) []Outcome
	// Replaces, if set, tells a dry run what Volumes would do to a claim that exists. It returns "" for one that would keep its data.
	Replaces func(Claim) string
	// Storage, if set, returns the cluster's storage. Ephemeral volumes then get a StorageClass that works here, and
	// a StorageClass that is only a dependency is left out if its provisioner is missing.
	Storage func(context.Context) (pvc.Storage, error)
	// Progress, if set, is called at each step and after each object. It must not block.
	Progress func(Progress)
	// Done, if set, is told what became of each object. It must not block.
	Done func(object Ref, verdict v1alpha1.Verdict, note string)
	// RetryTimeout is how long refused objects are retried while none succeeds. The default is 15 s.
	RetryTimeout time.Duration
	// WebhookTimeout replaces it while objects wait for the application's own webhook to start. The default is 5 minutes.
	WebhookTimeout time.Duration

	// named are IncludedObjects, as they were found in the archive.
	named namedObjects
}

// Hold is an admission policy of the caller's.
type Hold struct {
	// Refused reports whether an error is the policy's. Such an object is tried again after Lift. It is called concurrently.
	Refused func(error) bool
	// Lift ends the hold. It is not called if the restore stops early.
	Lift func()
}

// Claim is a PVC to restore.
type Claim struct {
	// Source is its name in the backup.
	Source types.NamespacedName
	// PVC is ready to be created: mapped, and tied to no volume or data source.
	PVC *corev1.PersistentVolumeClaim
	// Existing is the PVC that has its name already, or nil.
	Existing *corev1.PersistentVolumeClaim
}

// Outcome is what became of a Claim.
type Outcome struct {
	// Verdict is Created, Updated for a PVC whose data was replaced, Skipped for one that is left as it is, or Failed.
	Verdict v1alpha1.Verdict
	Reason  string
}

// Progress is how far a restore has come, in objects.
type Progress struct {
	Step string
	Done int64
}

// Restored is what a restore did, or in a dry run would do. Its Items begin with the failures.
type Restored struct {
	v1alpha1.RestoreResult

	// Refusal is the first tenant.Refusal for which an object failed.
	Refusal error
	// Faults are what was asked for and not done, besides the objects that failed. They are at most 40, as are Warnings.
	Faults, Warnings []string
	// Changes say what the cluster's admission and defaults added or rewrote. They are at most 40 too.
	Changes []string
	// Gaps are what the capture could not read of the restored namespaces. Each is also a fault.
	Gaps []Gap
}
