package rewrite

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

// replacedAnnotation on a PVC template reads ORIGINAL=REPLACEMENT, so that moving back restores the original StorageClass.
const replacedAnnotation = "storage.lifeboat.io/replaced"

// HasEphemeral reports whether a workload's pods have generic ephemeral volumes.
func HasEphemeral(object *unstructured.Unstructured) bool {
	return len(all(podSpec(object), "volumes.ephemeral.volumeClaimTemplate")) > 0
}

// PlaceEphemeral gives each of a workload's ephemeral volumes a class that has volumes on this cluster.
// It fails if there is none for some, since the pods would stay pending.
func PlaceEphemeral(object *unstructured.Unstructured, storage pvc.Storage) (failure error) {
	for _, volume := range all(podSpec(object), "volumes") {
		template := at(volume, "ephemeral.volumeClaimTemplate")
		spec := at(template, "spec")
		if spec == nil {
			continue
		}
		current, named := spec["storageClassName"].(string)
		wanted := current
		if original, standIn, _ := strings.Cut(text(at(template, "metadata.annotations"), replacedAnnotation), "="); standIn != "" && standIn == current {
			wanted = original
		}
		class, found := storage.StandIn(wanted)
		if !found && wanted != current {
			class, found = storage.StandIn(current)
		}
		switch {
		case !found:
			failure = fmt.Errorf("%w: ephemeral volume %s needs StorageClass %q or a default one, with a provisioner or a free PersistentVolume: "+
				"create it, or annotate another with %s", pvc.ErrNoStorage, text(volume, "name"), wanted, pvc.StandsInForAnnotation)
		case named && class != current:
			replaceClass(template, wanted, class)
		}
	}
	return failure
}

func replaceClass(template fields, original, class string) {
	spec := at(template, "spec")
	// These select among the original class's PVs, and no provisioner accepts them.
	drop(spec, "selector", "volumeName")
	spec["storageClassName"] = class
	if dropKeys(at(template, "metadata"), "annotations", is(replacedAnnotation)); class != original {
		// It fails only for metadata that is no map, which the API server then refuses.
		_ = unstructured.SetNestedField(template, original+"="+class, "metadata", "annotations", replacedAnnotation)
	}
}
