package main

import (
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/lifeboat-dr/lifeboat/hub/internal/backup"
	"github.com/lifeboat-dr/lifeboat/hub/internal/backupmetrics"
	"github.com/lifeboat-dr/lifeboat/hub/internal/catalog"
	"github.com/lifeboat-dr/lifeboat/hub/internal/queue"
	"github.com/lifeboat-dr/lifeboat/hub/internal/restore"
	"github.com/lifeboat-dr/lifeboat/hub/internal/retention"
	"github.com/lifeboat-dr/lifeboat/hub/internal/schedule"
	"github.com/lifeboat-dr/lifeboat/hub/internal/task"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
)

// setupBackups adds the controllers of backups, schedules, restores and the catalog.
func setupBackups(mgr manager.Manager, home string, admins tenancy.Admins, limit int) error {
	if limit < 1 {
		return fmt.Errorf("--concurrent-backups is %d: give 1 or more", limit)
	}
	return errors.Join(
		task.SetupJanitor(mgr),
		backup.Setup(mgr, admins),
		queue.Setup(mgr, admins, limit),
		retention.Setup(mgr),
		schedule.Setup(mgr, admins),
		restore.Setup(mgr, admins),
		catalog.Setup(mgr, home),
		backupmetrics.Setup(mgr),
	)
}
