package resources

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// task is one object, ready to be restored.
type task struct {
	entry
	index  int
	header archive.Header
	target Ref
	object *unstructured.Unstructured
	// err, if set, says why it cannot be restored.
	err error
}

func (r *restore) prepare(index int, header archive.Header, body []byte) task {
	t := task{entry: r.plan.entries[index], index: index, header: header, target: r.mapping.Ref(header.Ref), object: &unstructured.Unstructured{}}
	if t.err = confine(t.target, r.options.Tenant); t.err != nil {
		return t
	}
	if utiljson.Unmarshal(body, &t.object.Object) != nil || t.object.Object == nil {
		t.err = errors.New("the backup's copy of it is not a JSON object")
		return t
	}
	t.identify(header.Ref)
	rewrite.StripOpenShift(t.object) // An older release has left this in its archives.
	r.mapping.Apply(t.object)
	if t.dependency {
		rewrite.Demote(t.object)
	}
	if t.stage == rewrite.Claims {
		rewrite.Unbind(t.object)
	}
	t.identify(t.target)
	if r.options.Mutate != nil {
		r.results.Lock()
		defer r.results.Unlock()
		if t.err = r.options.Mutate(t.object); t.err == nil {
			t.identify(t.target)
		}
	}
	return t
}

// identify sets the object's kind and name from the header, because the access checks look only at the header.
func (t task) identify(as Ref) {
	if _, valid := t.object.Object["metadata"].(map[string]any); !valid {
		delete(t.object.Object, "metadata")
	}
	t.object.SetGroupVersionKind(t.header.GroupVersionKind())
	t.object.SetNamespace(as.Namespace)
	t.object.SetName(as.Name)
}

func confine(target Ref, tenant string) error {
	if tenant == "" || target.Namespace == tenant || target == rewrite.RefTo(rewrite.Namespace, tenant) {
		return nil
	}
	return fmt.Errorf("it is outside namespace %s, to which this restore is confined", tenant)
}

var errNotServed = errors.New("the cluster does not serve its kind")

// kindOf looks up the object's kind. It checks the scope, so that a header with a
// namespace cannot pass a cluster-scoped object off as a tenant's.
func (r *restore) kindOf(t task) (kube.Kind, error) {
	kind, served := r.catalog.Served(t.header.GroupVersionKind())
	switch {
	case !served:
		return kind, fmt.Errorf("%w in version %s: install the CRD or API service that does, and restore again", errNotServed, t.header.Version)
	case kind.Namespaced != (t.target.Namespace != ""):
		return kind, errors.New("its kind has another scope in this cluster than in the backup")
	}
	return kind, nil
}
