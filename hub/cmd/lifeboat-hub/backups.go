package main

import (
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/expiry"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/queue"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backupbucket/catalog"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backupschedule"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/restore"
	"github.com/lifeboat-dr/lifeboat/hub/internal/metrics"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
)

// setupBackups adds the controllers of backups, schedules, restores and the catalog.
func setupBackups(mgr manager.Manager, home string, admins tenancy.Admins, limit int) error {
	if limit < 1 {
		return fmt.Errorf("--concurrent-backups is %d: give 1 or more", limit)
	}
	return errors.Join(
		agenttask.SetupJanitor(mgr),
		backup.Setup(mgr, admins),
		queue.Setup(mgr, admins, limit),
		expiry.Setup(mgr),
		backupschedule.Setup(mgr, admins),
		restore.Setup(mgr, admins),
		catalog.Setup(mgr, home),
		metrics.SetupBackups(mgr),
	)
}
