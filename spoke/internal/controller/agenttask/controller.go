// Package agenttask is the AgentTask controller. It runs each task once, in a goroutine of its own, and gives it one final phase.
package agenttask

import (
	"context"
	"errors"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/hook"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/kubevirt"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/maintenance"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/backup"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/browse"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/database"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/drill"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/progress"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/restore"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=agenttasks,verbs=get;list;watch;update
// +kubebuilder:rbac:groups=lifeboat.io,resources=agenttasks/status,verbs=update

// finalizer keeps a task, with its list of pending post hooks, until it has stopped running.
const finalizer = "lifeboat.io/task"

// dependencies are what tasks need to run.
type dependencies struct {
	client   client.Client
	live     client.Reader
	stores   *objectstore.Registry
	keepers  *maintenance.Registry
	backups  backup.Cluster
	restores restore.Cluster
	drills   drill.Cluster
	errors   *controller.Errors
	copying  *copySlots
	// agentNamespace is where this agent runs.
	agentNamespace string
	downloads      browse.Cluster
}

// identity is that of a tenant's namespace, or an administrator's if that is empty.
func (d dependencies) identity(namespace string) tenant.Identity {
	return tenant.Identity{Namespace: namespace, Agent: d.client, AgentNamespace: d.agentNamespace}
}

type reconciler struct {
	dependencies
	// start runs a task in a goroutine that outlives the reconcile.
	start func(*lifeboatv1.AgentTask) (cancel func())

	mu      sync.Mutex
	started map[string]started
}

type started struct {
	uid    types.UID
	cancel func()
}

// Setup adds the controller to the agent's manager. Tasks that run when ctx ends are left for the next agent.
func Setup(ctx context.Context, mgr manager.Manager, stores *objectstore.Registry, movers *runner.Runner, keepers *maintenance.Registry) error {
	exec, execErr := podexec.New(mgr.GetConfig())
	freezer, freezerErr := kubevirt.NewFreezer(mgr.GetConfig())
	engine, err := resources.New(mgr.GetConfig())
	if err = errors.Join(execErr, freezerErr, err); err != nil {
		return err
	}
	c, live := mgr.GetClient(), mgr.GetAPIReader()
	databases := database.Cluster{Cache: c, Live: live, Exec: exec}
	r := &reconciler{started: map[string]started{}, dependencies: dependencies{
		client: c, live: live, stores: stores, keepers: keepers, agentNamespace: movers.Namespace(), copying: &copySlots{},
		errors:   controller.NewErrors(mgr.GetEventRecorder("lifeboat-agent"), controller.ReasonReconcileFailed),
		backups:  backup.Cluster{Live: live, Objects: engine, Movers: movers, Hooks: hook.Runner{Pods: live, Exec: exec, Freezer: freezer, Writer: c}, Databases: databases},
		drills:   drill.Cluster{Client: c, Live: live, Stores: stores, Objects: engine, Movers: movers, Exec: exec},
		restores: restore.Cluster{Client: c, Live: live, Objects: engine, Movers: movers, Databases: databases},
	}}
	r.downloads = browse.NewCluster(stores, engine)
	r.start = func(task *lifeboatv1.AgentTask) func() {
		agentCtx := log.IntoContext(ctx, mgr.GetLogger().WithValues("task", task.Name))
		taskCtx, cancel := context.WithCancel(agentCtx)
		if cancelled(task) {
			cancel()
		}
		go newRun(r.dependencies, task).do(agentCtx, taskCtx)
		return cancel
	}
	return controller.New(mgr, "agenttask").For(&lifeboatv1.AgentTask{}).Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	task := &lifeboatv1.AgentTask{}
	if err := r.client.Get(ctx, request.NamespacedName, task); err != nil && !apierrors.IsNotFound(err) {
		return reconcile.Result{}, err
	}
	if running := r.follow(request.Name, task); task.UID == "" {
		r.errors.Forget(request.NamespacedName)
		return reconcile.Result{}, nil
	} else if running {
		return reconcile.Result{}, nil
	}
	err := client.IgnoreNotFound(r.startOrRelease(ctx, task.DeepCopy()))
	return r.errors.Handle(ctx, task, 0, err, func(condition conditions.Condition) error {
		if task.Status.Phase.Final() {
			return nil // A final status never changes, so the Event has to do.
		}
		task.Status.Message = progress.Clip(condition.Message)
		return r.client.Status().Update(ctx, task)
	})
}

func cancelled(task *lifeboatv1.AgentTask) bool {
	return task.Spec.Cancel || task.DeletionTimestamp != nil
}

// follow cancels a started task if that is asked for, and reports whether it is still running. A deleted task is passed as an empty one.
func (r *reconciler) follow(name string, task *lifeboatv1.AgentTask) (running bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	current, known := r.started[name]
	if !known {
		return false
	}
	running = current.uid == task.UID && !task.Status.Phase.Final()
	if !running || cancelled(task) {
		current.cancel()
	}
	if !running {
		delete(r.started, name)
	}
	return running
}

// startOrRelease starts a task that has not ended, and removes the finalizer of one that has.
func (r *reconciler) startOrRelease(ctx context.Context, task *lifeboatv1.AgentTask) error {
	if !task.Status.Phase.Final() {
		// Read live: a stale cached copy could start a task that has already ended.
		fresh := &lifeboatv1.AgentTask{}
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(task), fresh); err != nil {
			return err
		}
		task = fresh
	}
	if task.Status.Phase.Final() {
		if controllerutil.RemoveFinalizer(task, finalizer) {
			return r.client.Update(ctx, task)
		}
		return nil
	}
	if task.DeletionTimestamp == nil && controllerutil.AddFinalizer(task, finalizer) {
		if err := r.client.Update(ctx, task); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started[task.Name] = started{task.UID, r.start(task)}
	return nil
}
