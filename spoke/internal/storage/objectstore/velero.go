package objectstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// VeleroBackups has a directory for each of Velero's backups.
	VeleroBackups = "backups/"
	// VeleroMetadata in such a directory describes the backup.
	VeleroMetadata = "velero-backup.json"

	// sampledBackups is how many directories are searched for VeleroMetadata. One that is being written or deleted may lack it.
	sampledBackups = 16
	namedOthers    = 5

	readVelero = "read Velero's backups"
)

// ErrWrongPassword means that Velero's repositories have another password than the hub has sent.
var ErrWrongPassword = errors.New("the password does not open Velero's repository: copy the Secret velero-repo-credentials " +
	"from Velero's namespace to the hub, and name it in spec.keySecretRef of the BackupBucket")

// IsVelero reports whether the bucket is Velero's.
func (b *Bucket) IsVelero() bool { return b.location.IsVelero() }

// VeleroPassword opens the repositories in a bucket of Velero's.
func (b *Bucket) VeleroPassword() string { return b.veleroPassword }

// checkVelero makes one short listing, however many backups there are.
func (b *Bucket) checkVelero(ctx context.Context) error {
	top, err := b.driver.Directories(ctx, "", false)
	if err == nil && !slices.Contains(top, strings.TrimSuffix(VeleroBackups, "/")) {
		err = notVeleros(b.location.KeyPrefix(), top)
	}
	if Reason(err).IsFault() {
		b.driver.Reconnect()
	}
	return b.wrap(readVelero, "", err)
}

// probeVelero reads from a backup. It can't go by the directory alone, since many a prefix is called backups too.
func (b *Bucket) probeVelero(ctx context.Context) error {
	found, err := b.holdsVeleroBackup(ctx)
	if err == nil && !found {
		var top []string
		if top, err = b.driver.Directories(ctx, "", false); err == nil {
			err = notVeleros(b.location.KeyPrefix(), top)
		}
	}
	return b.wrap(readVelero, "", err)
}

// notVeleros explains a prefix that has these directories, and none of Velero's backups.
func notVeleros(prefix string, top []string) SettingsError {
	if slices.Contains(top, strings.TrimSuffix(Layouts, "/")) {
		return "it holds Lifeboat's data and none of Velero's: create the BackupBucket again without spec.format, or with the bucket and the prefix of Velero's BackupStorageLocation"
	}
	found := "nothing"
	if len(top) > 0 {
		found = fmt.Sprintf("directories such as %.64q", slices.Sorted(slices.Values(top))[:min(len(top), namedOthers)])
	}
	return SettingsError(fmt.Sprintf("there is no %s%sNAME/%s, and the prefix %q has %s: create the BackupBucket again with the bucket and the prefix "+
		"of Velero's BackupStorageLocation, or wait for Velero's first backup", prefix, VeleroBackups, VeleroMetadata, prefix, found))
}

// checkNotVeleros keeps Lifeboat from moving in with Velero, which stops using a location that has a directory it does not know.
func (b *Bucket) checkNotVeleros(ctx context.Context) error {
	switch found, err := b.holdsVeleroBackup(ctx); {
	case found:
		return SettingsError("it holds Velero's backups, and Velero would stop using it if Lifeboat wrote there: " +
			"to restore them, create the BackupBucket again with spec.format Velero, and for Lifeboat's own data use another bucket or prefix")
	case refused(err):
		return nil // The credentials may be good for Lifeboat's directory alone.
	default:
		return err
	}
}

func (b *Bucket) holdsVeleroBackup(ctx context.Context) (bool, error) {
	backups, err := b.driver.Directories(ctx, VeleroBackups, false)
	if err != nil {
		return false, err
	}
	for _, name := range backups[:min(len(backups), sampledBackups)] {
		body, err := b.driver.Read(ctx, VeleroBackups+name+"/"+VeleroMetadata, "", 0, 1)
		if err == nil {
			return true, body.Close()
		}
		if !errors.Is(err, ErrNotFound) {
			return false, err
		}
	}
	return false, nil
}
