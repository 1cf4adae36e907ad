package resources

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
)

// Objects calls visit for each object that a restore has picked. The item is as the archive has it, and the object is mapped.
type Objects func(visit func(Item, *unstructured.Unstructured)) error

// inspect shows the objects to Options.Inspect. It leaves out those that are going to fail for what they are.
func (r *restore) inspect(ctx context.Context) error {
	if r.options.Inspect == nil {
		return nil
	}
	var picked []int
	for index, e := range r.plan.entries {
		if e.picked {
			picked = append(picked, index)
		}
	}
	return r.options.Inspect(func(visit func(Item, *unstructured.Unstructured)) error {
		return r.source.pick(ctx, picked, func(_ int, header archive.Header, body []byte) {
			header, body = InServedVersion(r.catalog, header, body)
			t := task{header: header, target: r.mapping.Ref(header.Ref), object: &unstructured.Unstructured{}}
			if confine(t.target, r.options.Tenant) != nil || utiljson.Unmarshal(body, &t.object.Object) != nil || t.object.Object == nil {
				return
			}
			t.identify(header.Ref)
			r.mapping.Apply(t.object)
			t.identify(t.target)
			visit(header.Item, t.object)
		})
	})
}
