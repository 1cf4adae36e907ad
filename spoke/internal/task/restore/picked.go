package restore

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
)

// maxSuggested is how many PVCs a message names.
const maxSuggested = 20

// pickedData finds out whether a restore picks any PVC whose data the backup has.
type pickedData struct {
	saved map[types.NamespacedName]*backuprecord.Volume
	found bool
	// mounted are the saved PVCs of the picked workloads.
	mounted sets.Set[string]
}

func (p *pickedData) see(item resources.Item, object *unstructured.Unstructured) {
	isSaved := func(name string) bool {
		return p.saved[types.NamespacedName{Namespace: item.Namespace, Name: name}] != nil
	}
	p.found = p.found || item.GroupKind() == rewrite.Claim && isSaved(item.Name)
	for _, claim := range rewrite.MountedClaims(object) {
		if isSaved(claim.Name) {
			p.mounted.Insert(claim.Name)
		}
	}
	// A StatefulSet may ask for any number of replicas.
	left := len(p.saved) + maxSuggested
	for name := range rewrite.ClaimNames(object) {
		if isSaved(name) {
			p.mounted.Insert(name)
		}
		if left--; left == 0 {
			break
		}
	}
}

// lack says what to add to a restore that has picked none. It names the picked workloads' PVCs, or else all in the selected namespaces.
func (p *pickedData) lack(options lifeboatv1.RestoreOptions, selects func(namespace string) bool) string {
	names := p.mounted.Clone()
	for key := range p.saved {
		if p.mounted.Len() == 0 && selects(key.Namespace) {
			names.Insert(key.Name)
		}
	}
	if names.Len() == 0 {
		return "replaceData is set, and the backup has no PVC's data in the namespaces that are restored: restore another backup, or remove replaceData"
	}
	entries := "pvc/" + strings.Join(sets.List(names)[:min(names.Len(), maxSuggested)], ",pvc/")
	if more := names.Len() - maxSuggested; more > 0 {
		entries += fmt.Sprintf(" and %d more", more)
	}
	if len(options.IncludedObjects) > 0 {
		return "replaceData is set, and no PVC is picked, since a workload does not bring its own: add " + entries + " to includedObjects, or remove replaceData"
	}
	return "replaceData is set, and the filters pick no PVC with data: widen them to take " + entries + ", or remove replaceData"
}
