package recipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

// undoTimeout is how long a scale-up is tried while the API server refuses it.
const undoTimeout = 5 * time.Minute

var errStopped = errors.New("this copy of the application has been stopped")

// checkInService keeps a workflow from starting what a relocation or a fence has stopped meanwhile.
func checkInService(ctx context.Context, site *job.Site, application workload.Copy) error {
	namespaces, err := workload.ReadNamespaces(ctx, site.Stopper.Live, application.ID, application.Namespaces)
	if err == nil && namespaces.Any(workload.Stopped, workload.Retiring, workload.Dormant) {
		return errStopped
	}
	return err
}

func (r *run) findObjects(ctx context.Context, a *action) (objects []unstructured.Unstructured, err error) {
	err = r.until(ctx, a, r.patience(a), func(ctx context.Context) (err error) {
		objects, err = a.objects(ctx, r.site)
		return err
	})
	return objects, err
}

// scaleDown stops workloads as a relocation does. So a point notes their replicas, and whoever restores it starts them.
func (r *run) scaleDown(ctx context.Context, a *action) error {
	objects, err := r.findObjects(ctx, a)
	if err != nil || len(objects) == 0 {
		return err
	}
	before, err := podsIn(ctx, r.site, a.namespace)
	if err == nil {
		err = r.ledger(ctx, owedOf(r.debts), true)
	}
	if err != nil {
		return err
	}
	r.scaledDown = true
	for i := range objects {
		object := &objects[i]
		if !r.application.Selector.Matches(labels.Set(object.GetLabels())) {
			return fmt.Errorf("%s %s is not the application's: give it the labels %s", object.GetKind(), object.GetName(), r.application.Selector)
		}
		if err := r.site.Stopper.ScaleDown(ctx, r.application, object); err != nil {
			return err
		}
	}
	if err := r.until(ctx, a, a.timeout, func(ctx context.Context) error { return r.checkStopped(ctx, objects) }); err != nil {
		return err
	}
	r.stopped = append(r.stopped, objects...)
	for i := range objects {
		uid := objects[i].GetUID()
		for _, pod := range podsOf(&objects[i], before) {
			r.evicted[uid] = append(r.evicted[uid], keyOf(pod))
			r.forget(ctx, func(d debt) bool { return d.Namespace == pod.Namespace && d.Pod == pod.Name })
		}
	}
	return nil
}

// podsOfAll lists the pods that the workloads have now.
func (r *run) podsOfAll(ctx context.Context, objects []unstructured.Unstructured) (pods []corev1.Pod, _ error) {
	for i := range objects {
		all, err := podsIn(ctx, r.site, objects[i].GetNamespace())
		if err != nil {
			return nil, err
		}
		pods = append(pods, podsOf(&objects[i], all)...)
	}
	return pods, nil
}

func (r *run) checkStopped(ctx context.Context, objects []unstructured.Unstructured) error {
	pods, err := r.podsOfAll(ctx, objects)
	if len(pods) > 0 {
		return fmt.Errorf("pod %s is there although its workload is scaled down: raise the timeout, or see what scales it up again", pods[0].Name)
	}
	return err
}

func (r *run) scaleUp(ctx context.Context, a *action) error {
	objects, err := r.findObjects(ctx, a)
	if err == nil {
		err = checkInService(ctx, r.site, r.application)
	}
	for i := 0; err == nil && i < len(objects); i++ {
		err = r.site.Stopper.ScaleUp(ctx, r.application, &objects[i])
		r.stopped = slices.DeleteFunc(r.stopped, func(stopped unstructured.Unstructured) bool { return stopped.GetUID() == objects[i].GetUID() })
	}
	r.starting = true
	return err
}

func (r *run) sync(ctx context.Context, a *action) error {
	return r.until(ctx, a, a.timeout, func(ctx context.Context) error {
		objects, err := a.objects(ctx, r.site)
		for i := range objects {
			object := &objects[i]
			if count(object, "status", "observedGeneration") < object.GetGeneration() || count(object, "status", "readyReplicas") != count(object, "spec", "replicas") {
				return fmt.Errorf("%s %s did not reach its replicas within %s: see its pods", object.GetKind(), object.GetName(), a.timeout)
			}
		}
		return err
	})
}

// UndoScaleDown starts all that scale hooks have stopped. In a copy that is stopped meanwhile, that is left to whoever starts the copy.
func UndoScaleDown(ctx context.Context, site *job.Site, application workload.Copy) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, undoTimeout, true, func(ctx context.Context) (bool, error) {
		if last = checkInService(ctx, site, application); last == nil {
			last = site.Stopper.Restart(ctx, application)
		}
		return last == nil || errors.Is(last, errStopped), nil
	})
	if err != nil {
		return fmt.Errorf("workloads are left scaled down, so scale them up yourself: %w", cmp.Or(last, err))
	}
	return nil
}
