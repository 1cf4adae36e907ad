package validation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
)

// Copy is the copying of a backup from one bucket to another.
type Copy struct {
	From, To string
	// Earlier are the buckets that come before To in the same copyTo.
	Earlier []string
	// Origin is the cluster that was backed up, or empty while that is not known.
	Origin string
	// Tenant is empty for an admin namespace.
	Tenant string
}

// Check returns the cluster that is to do the copying, or why none can. That is the origin, which has had the same data and
// keys before. Once the origin is gone for good, it is the keeper of the copy's bucket.
func (c Copy) Check(ctx context.Context, hub client.Reader) (cluster, fault string, _ error) {
	var buckets lifeboatv1.BackupBucketList
	if err := hub.List(ctx, &buckets, client.UnsafeDisableDeepCopy); err != nil {
		return "", "", err
	}
	byName := fleet.ByName(buckets.Items...)
	if fault := c.bucketFault(byName); fault != "" {
		return "", fault, nil
	}
	var siteErr error
	if cluster = c.Origin; cluster != "" {
		var site agenttask.Site
		if site, siteErr = agenttask.SiteOf(ctx, hub, cluster); site.Gone != "" {
			if cluster = fleet.KeeperOf(byName[c.To]); cluster == "" || cluster == c.Origin {
				return "", fmt.Sprintf("%s, and BackupBucket %s has no other keeper to do the copying: see its condition Scheduled", site.Gone, c.To), siteErr
			}
		}
	}
	refusal, err := fleet.RefusalOf(ctx, hub, fleet.Use{Bucket: c.To, Cluster: cluster, CopiedFrom: c.From}, c.Tenant)
	return cluster, refusal, errors.Join(siteErr, err)
}

func (c Copy) bucketFault(buckets map[string]*lifeboatv1.BackupBucket) string {
	for _, name := range []string{c.To, c.From} {
		if buckets[name] == nil {
			return fmt.Sprintf("BackupBucket %s does not exist: create it, or correct the name", name)
		}
	}
	to := buckets[c.To]
	switch {
	case c.To == c.From:
		return fmt.Sprintf("the original is in BackupBucket %s too: name another", c.To)
	case to.DeletionTimestamp != nil:
		return fmt.Sprintf("BackupBucket %s is being deleted: name another", c.To)
	case to.Spec.ReadOnlyBy() != "":
		return fmt.Sprintf("%s makes BackupBucket %s read-only: name another", to.Spec.ReadOnlyBy(), c.To)
	case buckets[c.From].Spec.IsVelero():
		return fmt.Sprintf("BackupBucket %s is Velero's, whose backups can't be copied: restore one, and back that up", c.From)
	}
	for _, name := range append([]string{c.From}, c.Earlier...) {
		if other := buckets[name]; other != nil && sameBucket(to, other) {
			return fmt.Sprintf("BackupBuckets %s and %s are one bucket under two names, so a copy there would protect nothing: name another", name, c.To)
		}
	}
	return ""
}

// sameBucket goes by the ID that the bucket holds. Until both have reported that, it goes by the address.
func sameBucket(a, b *lifeboatv1.BackupBucket) bool {
	if a.Status.StoreID != "" && b.Status.StoreID != "" {
		return a.Status.StoreID == b.Status.StoreID
	}
	// Without an endpoint, two of Azure's accounts may each have a container of one name.
	return a.Spec.Endpoint != "" && strings.EqualFold(strings.TrimRight(a.Spec.Endpoint, "/"), strings.TrimRight(b.Spec.Endpoint, "/")) &&
		a.Spec.Bucket == b.Spec.Bucket && a.Spec.KeyPrefix() == b.Spec.KeyPrefix()
}

// Original reads the Backup that a copy names. It is nil if that is a fault.
func (f *Faults) Original(ctx context.Context, hub client.Reader, copied *lifeboatv1.Backup, tenant string) (*lifeboatv1.Backup, error) {
	const field = "spec.copyOf.name"
	original, known := &lifeboatv1.Backup{}, len(*f)
	err := f.exists(ctx, hub, field, "Backup", client.ObjectKey{Namespace: copied.Namespace, Name: copied.Spec.CopyOf.Name}, original)
	switch status := &original.Status; {
	case err != nil || len(*f) > known:
	case !status.Phase.Final():
		f.Add(field, "Backup %s has not ended: add the bucket to its spec.copyTo instead", original.Name)
	case !status.Phase.Restorable() || status.Stored == nil:
		f.Add(field, "Backup %s ended %s, and only one that is Completed or PartiallyFailed can be copied", original.Name, status.Phase)
	default:
		f.reach(field, status.Stored.Namespace, tenant)
	}
	if err != nil || len(*f) > known {
		return nil, err
	}
	return original, nil
}
