package validation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
)

// maxOffered keeps the list of backups within a message.
const maxOffered = 30

// FromPlatform reports whether a Restore is a tenant's, of a Backup outside its namespace.
func FromPlatform(admins tenancy.Admins, restore *lifeboatv1.Restore) bool {
	return !admins.IsAdmin(restore.Namespace) && restore.BackupKey().Namespace != restore.Namespace
}

// PlatformBackupOf reads the Backup that a tenant's Restore names in another namespace. It is nil if that is a fault.
// The fault is the same whatever exists under that name, so that nobody can probe for others' backups.
func (f *Faults) PlatformBackupOf(ctx context.Context, live, cache client.Reader, admins tenancy.Admins, restore *lifeboatv1.Restore) (*lifeboatv1.Backup, error) {
	key, backup := restore.BackupKey(), &lifeboatv1.Backup{}
	if admins.IsAdmin(key.Namespace) && len(validation.IsDNS1123Subdomain(key.Name)) == 0 {
		if err := live.Get(ctx, key, backup); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if offered(admins, backup, restore.Namespace) {
			return backup, nil
		}
	}
	var all lifeboatv1.BackupList
	if err := cache.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	f.Add("spec.backupName", "name a finished Backup of an admin namespace that holds namespace %s: %s", restore.Namespace, offers(admins, all.Items, restore.Namespace))
	return nil, nil
}

// offered reports whether a tenant may restore their namespace from a Backup outside it.
func offered(admins tenancy.Admins, backup *lifeboatv1.Backup, tenant string) bool {
	status := backup.Status
	// A dump holds only its member's namespace, wherever else the database was looked for.
	holds := slices.Contains(status.Namespaces, tenant) && (status.Member == nil || status.Member.Namespace == tenant)
	return holds && admins.IsAdmin(backup.Namespace) && backup.DeletionTimestamp == nil && status.Phase.Restorable() && status.Stored != nil
}

// offers lists those Backups, newest first.
func offers(admins tenancy.Admins, all []lifeboatv1.Backup, tenant string) string {
	usable := slices.DeleteFunc(slices.Clone(all), func(backup lifeboatv1.Backup) bool { return !offered(admins, &backup, tenant) })
	if len(usable) == 0 {
		return "there is none"
	}
	taken := func(backup lifeboatv1.Backup) time.Time {
		return cmp.Or(backup.Status.StartTime, &backup.CreationTimestamp).UTC()
	}
	slices.SortFunc(usable, func(a, b lifeboatv1.Backup) int {
		return cmp.Or(taken(b).Compare(taken(a)), cmp.Compare(b.Name, a.Name))
	})
	var lines []string
	for _, backup := range usable[:min(len(usable), maxOffered)] {
		lines = append(lines, fmt.Sprintf("%s/%s (%s, %s)", backup.Namespace, backup.Name, cmp.Or(backup.Status.Cluster, "bucket "+backup.Spec.Bucket), taken(backup).Format(time.RFC3339)))
	}
	if older := len(usable) - len(lines); older > 0 {
		lines = append(lines, fmt.Sprintf("and %d older ones", older))
	}
	return strings.Join(lines, ", ")
}
