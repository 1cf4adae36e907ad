package velero

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// maxHeldBytes bounds the JSON of the objects that an index keeps in memory.
const maxHeldBytes = 256 << 20

var dataUploadKind = schema.GroupKind{Group: apiGroup, Kind: "DataUpload"}

// index is what the conversion of an object, or the restore of a volume, must know of a tarball's other objects.
type index struct {
	// clusterScoped are held as JSON, since an archive has them last and in another order.
	clusterScoped []stored
	namespaces    map[string]metav1.ObjectMeta
	definitions   map[schema.GroupKind]definition
	// claims has the PVCs that are restored, and ephemeral the pod of each that is a pod's own.
	claims    map[archive.Ref]*corev1.PersistentVolumeClaim
	ephemeral map[archive.Ref]string
	volumes   map[string]*corev1.PersistentVolume
	// pods has those that mount a PVC, by namespace.
	pods    map[string][]corev1.Pod
	uploads []dataUpload
	held    int
}

// definition is what a CRD says of its kind.
type definition struct {
	aliases []string
	// alike are the served versions, if they differ only in name.
	alike []string
}

func newIndex() *index {
	return &index{
		namespaces: map[string]metav1.ObjectMeta{}, definitions: map[schema.GroupKind]definition{},
		claims: map[archive.Ref]*corev1.PersistentVolumeClaim{}, ephemeral: map[archive.Ref]string{},
		volumes: map[string]*corev1.PersistentVolume{}, pods: map[string][]corev1.Pod{},
	}
}

func (x *index) add(s stored) error {
	var err error
	switch kind := s.GroupKind(); {
	case kind == dataUploadKind:
		var upload dataUpload
		err = json.Unmarshal(s.text, &upload)
		x.uploads = append(x.uploads, upload)
	case kind == rewrite.Volume:
		x.volumes[s.Name], err = typed[corev1.PersistentVolume](s)
	case kind == rewrite.Claim && rewrite.Ephemeral(s.Name, s.Owners):
		x.ephemeral[s.Ref] = metav1.GetControllerOf(s.object).Name
	case omits(s):
		return nil
	case kind == rewrite.Claim:
		x.claims[s.Ref], err = typed[corev1.PersistentVolumeClaim](s)
	case kind == rewrite.Pod && len(rewrite.MountedClaims(s.object)) > 0:
		var pod *corev1.Pod
		pod, err = typed[corev1.Pod](s)
		x.pods[s.Namespace] = append(x.pods[s.Namespace], *pod)
	case s.Namespace == "":
		err = x.addClusterScoped(s)
	default:
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s is not valid: %w", s.Ref, err)
	}
	if x.held += len(s.text); x.held > maxHeldBytes {
		return fmt.Errorf("its cluster-scoped objects, PVCs and their pods take more than %d MiB", maxHeldBytes>>20)
	}
	return nil
}

func (x *index) addClusterScoped(s stored) error {
	x.clusterScoped = append(x.clusterScoped, stored{Item: s.Item, text: s.text})
	switch s.GroupKind() {
	case rewrite.Namespace:
		x.namespaces[s.Name] = metav1.ObjectMeta{Name: s.Name, Labels: s.Labels, Annotations: s.object.GetAnnotations()}
	case rewrite.CRD:
		crd, err := typed[apiextensionsv1.CustomResourceDefinition](s)
		x.definitions[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}] = definitionOf(crd.Spec)
		return err
	}
	return nil
}

func definitionOf(spec apiextensionsv1.CustomResourceDefinitionSpec) definition {
	d := definition{aliases: slices.Clone(spec.Names.ShortNames)}
	for _, version := range spec.Versions {
		if version.Served && (spec.Conversion == nil || spec.Conversion.Strategy != apiextensionsv1.WebhookConverter) {
			d.alike = append(d.alike, version.Name)
		}
	}
	return d
}

// typed decodes an object without its field managers, which take half of its memory. It returns a value even with an error.
func typed[T any, P interface {
	*T
	metav1.Object
}](s stored) (P, error) {
	object := P(new(T))
	err := json.Unmarshal(s.text, object)
	// Unlike the Item's decoder, this one matches keys in any letter case, and so could find other names.
	object.SetNamespace(s.Namespace)
	object.SetName(s.Name)
	object.SetManagedFields(nil)
	return object, err
}
