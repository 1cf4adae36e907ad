package main

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

const managerRecheck = 3 * time.Second

// managerCheck notices during a wait that the hub manager has stopped, since the status then goes on naming its last step.
type managerCheck struct {
	at    time.Time
	stale *application.Stale
}

// refresh keeps what it knew if the hub does not answer, which the wait reports by itself.
func (m *managerCheck) refresh(ctx context.Context, hub client.Reader) {
	if m.stale == nil && time.Since(m.at) < managerRecheck {
		return
	}
	if manager, err := application.ReadManager(ctx, hub, deploy.Namespace); err == nil {
		m.stale = manager.Stale()
	}
	m.at = time.Now()
}

func (m *managerCheck) obstacle() string {
	if m.stale == nil {
		return ""
	}
	return "the hub manager is not running, and this goes on once it is: see " + m.stale.Command
}

// reconcileFailure says why the hub manager keeps failing at an object of any kind, or is empty.
func reconcileFailure(object client.Object) string {
	var common struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if text, err := json.Marshal(object); err != nil || json.Unmarshal(text, &common) != nil {
		return ""
	}
	for _, condition := range common.Status.Conditions {
		if condition.Status == metav1.ConditionFalse && strings.HasSuffix(condition.Type, controller.ConditionReconciled) {
			return "the hub manager fails at it, and keeps trying: " + condition.Message
		}
	}
	return ""
}
