package main

import (
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/lifeboat-dr/lifeboat/hub/internal/drill"
	"github.com/lifeboat-dr/lifeboat/hub/internal/plan"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
)

// setupOperations adds the controllers of drills and plans.
func setupOperations(mgr manager.Manager, admins tenancy.Admins) error {
	return errors.Join(drill.Setup(mgr), plan.Setup(mgr, admins))
}
