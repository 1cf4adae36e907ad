package restore

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/hook"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// faultRestoreHooks makes a fault of each pod that asks for one of Velero's restore hooks. Such a hook often loads a dump, and without it the database is empty.
func (r Restore) faultRestoreHooks(options *resources.Options) {
	next, named := options.Mutate, map[string]bool{}
	options.Mutate = func(object *unstructured.Unstructured) error {
		name := object.GetNamespace() + "/" + object.GetName()
		if object.GroupVersionKind().GroupKind() == rewrite.Pod && !named[name] {
			if annotation := hook.VeleroRestoreHook(object); annotation != "" {
				named[name] = true // An object that is retried comes here again.
				r.Tracker.Fault(fmt.Sprintf("the restore hook in %s of pod %s was not run, since Lifeboat runs none: run it yourself, "+
					"or if it is not needed, label the pod template %s=never before the next backup", annotation, name, hook.LabelVeleroHooks))
			}
		}
		if next == nil {
			return nil
		}
		return next(object)
	}
}
