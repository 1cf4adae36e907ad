// Package archive reads and writes a stream of Kubernetes objects.
//
// It is lines of text: the format's name and version, then for each object a
// header and a body in JSON, then an empty line, a line for each gap, and
// the checksum of all that.
package archive

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
)

const (
	magic = "lifeboat-objects "
	seal  = "sha256 "
	// Version is the newest format that can be read, and the one that is written.
	Version = 1
	// MaxLine bounds a header or a body. It is several times what an API server stores.
	MaxLine = 16 << 20
	// MaxObjects bounds an archive.
	MaxObjects = 5_000_000
	// maxGapBytes bounds the gaps, which a reader holds all at once.
	maxGapBytes = 64 << 20
)

// Ref names an object.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// GroupKind is the object's kind.
func (r Ref) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// String reads as in "Deployment.apps shop/web".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.GroupKind().String() + " " + r.Name
	}
	return r.GroupKind().String() + " " + r.Namespace + "/" + r.Name
}

// Item describes an object without its content.
type Item struct {
	Ref
	Version string `json:"version"`
	// Resource is the kind's plural.
	Resource string                  `json:"resource"`
	UID      types.UID               `json:"uid,omitempty"`
	Labels   map[string]string       `json:"labels,omitempty"`
	Owners   []metav1.OwnerReference `json:"owners,omitempty"`
	// Aliases are the short names of a custom kind. Only an archive has them.
	Aliases []string `json:"aliases,omitempty"`
}

// GroupVersionKind is the kind in the version in which it was read.
func (i Item) GroupVersionKind() schema.GroupVersionKind { return i.GroupKind().WithVersion(i.Version) }

// Header is all that planning a restore needs to know of an object. It comes
// before the cluster-scoped objects that it needs, and after those that it serves.
type Header struct {
	Item
	// Needs are the cluster-scoped objects that it refers to.
	Needs []Ref `json:"needs,omitempty"`
	// Serves are the service accounts that a ClusterRoleBinding binds.
	Serves []Ref `json:"serves,omitempty"`
	// Dependency means that it was captured only because another object needs it.
	Dependency bool `json:"dependency,omitempty"`
	// Static marks a PVC whose volume no provisioner made.
	Static bool `json:"static,omitempty"`
	// Finished marks a Job that must not run again. Its body is suspended, also for a release that does not know this field.
	Finished bool `json:"finished,omitempty"`
	// Suspended marks a finished Job that was so on its source too.
	Suspended bool `json:"suspended,omitempty"`
	// Alike are the other versions in which the body is valid as it is, and Converted has the body for each that a webhook made.
	Alike     []string                   `json:"alike,omitempty"`
	Converted map[string]json.RawMessage `json:"converted,omitempty"`
}

// Versions lists the versions in which the object can be restored, beginning with the one in which it was read.
func (h Header) Versions() []string {
	newestFirst := func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) }
	return slices.Concat([]string{h.Version}, h.Alike, slices.SortedFunc(maps.Keys(h.Converted), newestFirst))
}

func (h Header) valid() bool { return h.Kind != "" && h.Version != "" && h.Name != "" }

// Gap is something that a capture could not read.
type Gap struct {
	// Ref has no name for a list, and no kind either for a whole API group.
	Ref
	Reason string `json:"reason"`
}

// String says what is missing and why.
func (g Gap) String() string {
	what := g.Ref.String()
	switch {
	case g.Kind == "":
		what = "API group " + g.Group
	case g.Name == "" && g.Namespace == "":
		what = g.GroupKind().String()
	case g.Name == "":
		what = g.GroupKind().String() + " in " + g.Namespace
	}
	return what + " could not be read: " + g.Reason
}
