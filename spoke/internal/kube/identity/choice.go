package identity

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

const (
	// PrivilegedAnnotation runs the movers of a namespace as root, if it is "true" there.
	PrivilegedAnnotation = "lifeboat.io/privileged-movers"

	podSecurityLabel = "pod-security.kubernetes.io/enforce"
	// defaultUser is used where root is not allowed and the files have no other owner.
	defaultUser = 65532
)

// restrictedTypes are the SELinux types that the restricted level allows.
var restrictedTypes = []string{"container_t", "container_init_t", "container_kvm_t", "container_engine_t"}

// Choice is an identity for a pod that uses a volume in the workload's place.
type Choice struct {
	User               int64
	Group, FSGroup     *int64
	SupplementalGroups []int64
	SELinux            *corev1.SELinuxOptions
	// Capabilities are those that it may ask for.
	Capabilities []corev1.Capability
	// Assigned means that the user is of the namespace's OpenShift range, and must own the files that it restores.
	Assigned bool
	// OutOfRange means that the namespace has such a range, and the user is outside it.
	OutOfRange bool
}

// Choices lists the identities to try in a namespace, best first. The later ones are fallbacks for when admission refuses.
// The owner is that of the volume's files, and is used if only the workload's image knows the user.
func (r RunAs) Choices(namespace metav1.ObjectMeta, owner snapshot.Owner) []Choice {
	allocated := rangesOf(namespace)
	choices := r.choices(namespace, allocated, owner)
	for i := range choices {
		choices[i].OutOfRange = allocated.present() && !allocated.users.has(choices[i].User)
		choices[i].SELinux = r.seLinux(allocated.level, choices[i].Assigned)
	}
	return choices
}

// Unprivileged is the identity closest to the workload's that the strictest admission allows in the namespace.
func (r RunAs) Unprivileged(namespace metav1.ObjectMeta, owner snapshot.Owner) Choice {
	namespace = *namespace.DeepCopy()
	delete(namespace.Annotations, PrivilegedAnnotation)
	r.Root, r.NonRoot, r.Assigned = false, true, true
	return r.Choices(namespace, owner)[0]
}

func (r RunAs) choices(namespace metav1.ObjectMeta, allocated ranges, owner snapshot.Owner) []Choice {
	switch {
	case namespace.Annotations[PrivilegedAnnotation] == "true":
		return []Choice{r.asRoot(nil)}
	case allocated.present() && (r.Assigned || r.unknown() && allocated.couldOwn(owner)):
		return []Choice{allocated.assign(r)}
	case r.named():
		return []Choice{r.as(*r.User, r.Group)}
	case r.Root:
		return []Choice{r.asRoot(r.Dropped)}
	}
	asOwner := r.as(defaultUser, r.Group)
	if owner.UID != 0 {
		asOwner = r.as(int64(owner.UID), cmp.Or(r.Group, new(int64(owner.GID))))
	}
	switch {
	case r.NonRoot || namespace.Labels[podSecurityLabel] == "restricted":
		return []Choice{asOwner}
	case r.unknown():
		return []Choice{r.asRoot(nil), asOwner}
	case owner.UID == 0:
		return []Choice{r.asRoot(r.Dropped), asOwner}
	default:
		return []Choice{asOwner}
	}
}

func (r RunAs) named() bool { return ptr.Deref(r.User, 0) != 0 }

// unknown holds if no pod was seen. It also holds for a record that says no more than that the user was root or left open.
func (r RunAs) unknown() bool { return !r.named() && !r.Root && !r.NonRoot && len(r.Dropped) == 0 }

// AsOwner returns the identity to retry with after a pod could not read a file of that owner, as happens even to
// root on a file server. ok is false if the workload cannot be running as that user.
func (r RunAs) AsOwner(owner snapshot.Owner) (_ RunAs, ok bool) {
	switch {
	case r.named() || r.Assigned:
		return r, false
	case owner.UID == 0:
		// Choices then picks root with the capabilities that the workload has kept.
		return r, len(r.Dropped) > 0 && !r.Root
	}
	r.User, r.Group, r.Root = new(int64(owner.UID)), new(int64(owner.GID)), false
	return r, true
}

// RootWriter is what Writer returns for a workload that runs as root.
const RootWriter = "root"

// Writer names the user whose mover writes a copy. It is empty if that depends on the cluster.
func (r RunAs) Writer(owner snapshot.Owner) string {
	switch {
	case r.Root:
		return RootWriter
	case r.named() && !r.Assigned:
		return strconv.FormatInt(*r.User, 10)
	case r.FollowsOwner() && owner.UID != 0:
		return strconv.FormatUint(uint64(owner.UID), 10)
	default:
		return ""
	}
}

// FollowsOwner reports whether only the volume's files can tell the workload's user.
func (r RunAs) FollowsOwner() bool { return !r.Root && !r.named() && !r.Assigned && !r.unknown() }

func (r RunAs) as(user int64, group *int64) Choice {
	return Choice{User: user, Group: group, FSGroup: r.FSGroup, SupplementalGroups: r.SupplementalGroups}
}

func (r RunAs) asRoot(dropped []corev1.Capability) Choice {
	choice := r.as(0, new(int64(0)))
	choice.Capabilities = slices.DeleteFunc(slices.Clone(fileCapabilities), func(c corev1.Capability) bool { return slices.Contains(dropped, c) })
	return choice
}

func (r RunAs) seLinux(namespaceLevel string, assigned bool) *corev1.SELinuxOptions {
	own := ptr.Deref(r.SELinux, corev1.SELinuxOptions{})
	options := corev1.SELinuxOptions{Level: cmp.Or(own.Level, namespaceLevel)}
	if assigned {
		options.Level = namespaceLevel
	}
	if slices.Contains(restrictedTypes, own.Type) {
		options.Type = own.Type
	}
	if options == (corev1.SELinuxOptions{}) {
		return nil
	}
	return &options
}

// VolumeGroup is the group through which the pod has access to the volume.
func (c Choice) VolumeGroup() int64 { return *cmp.Or(c.FSGroup, c.Group, &c.User) }

// PodSecurity fits the restricted Pod Security level, or for root the baseline. It has no fsGroup, for which the
// kubelet would change the volume's files.
func (c Choice) PodSecurity() *corev1.PodSecurityContext {
	security := &corev1.PodSecurityContext{
		RunAsUser: &c.User, RunAsGroup: c.Group, RunAsNonRoot: new(c.User != 0), SELinuxOptions: c.SELinux,
		SupplementalGroups: slices.Clone(c.SupplementalGroups),
		SeccompProfile:     &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		// This also applies to an fsGroup that admission adds.
		FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
	}
	if group := c.VolumeGroup(); group != 0 && !slices.Contains(security.SupplementalGroups, group) {
		security.SupplementalGroups = append(security.SupplementalGroups, group)
	}
	return security
}

// ContainerSecurity has only the capabilities that reading needs, unless the container restores files.
func (c Choice) ContainerSecurity(restores bool) *corev1.SecurityContext {
	add := slices.DeleteFunc(slices.Clone(c.Capabilities), func(c corev1.Capability) bool { return !restores && c != "DAC_OVERRIDE" })
	return &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: add}}
}
