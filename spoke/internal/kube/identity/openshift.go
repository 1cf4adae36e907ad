package identity

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

const (
	// SCCPrefix starts the annotations in which a cluster gives a namespace its IDs and its SELinux level.
	SCCPrefix = "openshift.io/sa.scc."
	// UsersAnnotation holds blocks of user IDs.
	UsersAnnotation = SCCPrefix + "uid-range"
	// GroupsAnnotation holds blocks of group IDs.
	GroupsAnnotation = SCCPrefix + "supplemental-groups"
	// LevelAnnotation holds the SELinux level.
	LevelAnnotation = SCCPrefix + "mcs"
	// AdmittedAnnotation names the SecurityContextConstraints that admitted a pod.
	AdmittedAnnotation = "openshift.io/scc"
)

// firstAllocated is where OpenShift begins to allocate ranges. Images name users far below it.
const firstAllocated = 1_000_000_000

// LeavesUser reports whether one of OpenShift's stock SecurityContextConstraints assigns
// no user or group, so that a pod's are its author's choice.
func LeavesUser(constraints string) bool {
	return slices.Contains([]string{"anyuid", "hostmount-anyuid", "hostmount-anyuid-v2", "nonroot", "nonroot-v2", "privileged"}, constraints)
}

// block is a range of IDs. Its zero value is empty.
type block struct{ first, size int64 }

// parseBlock reads the first of a list of blocks, each FIRST/SIZE or FIRST-LAST.
func parseBlock(text string) block {
	var (
		first, second int64
		separator     rune
	)
	_, err := fmt.Sscanf(strings.TrimSpace(text), "%d%c%d", &first, &separator, &second)
	switch {
	case err == nil && separator == '/':
		return block{first, second}
	case err == nil && separator == '-':
		return block{first, second - first + 1}
	default:
		return block{}
	}
}

func (b block) has(id int64) bool { return id >= b.first && id-b.first < b.size }

// InBlocks reports whether an ID is in any of a list of blocks, with commas between them.
func InBlocks(id int64, blocks string) bool {
	return slices.ContainsFunc(strings.Split(blocks, ","), func(text string) bool { return parseBlock(text).has(id) })
}

// ranges are what OpenShift has allocated to a namespace. Elsewhere they are zero.
type ranges struct {
	users, groups block
	level         string
}

func rangesOf(namespace metav1.ObjectMeta) ranges {
	r := ranges{
		users: parseBlock(namespace.Annotations[UsersAnnotation]), groups: parseBlock(namespace.Annotations[GroupsAnnotation]),
		level: strings.TrimSpace(namespace.Annotations[LevelAnnotation]),
	}
	if r.groups.size <= 0 {
		r.groups = r.users
	}
	return r
}

func (r ranges) present() bool { return r.users.size > 0 }

// couldOwn reports whether files of that owner may be from a workload whose user was assigned, here or elsewhere.
func (r ranges) couldOwn(owner snapshot.Owner) bool {
	return owner.UID == 0 || owner.UID >= firstAllocated || r.users.has(int64(owner.UID))
}

// recognise marks the parts of an identity that came from the ranges, so that another cluster can substitute its own.
func (r ranges) recognise(runAs RunAs, pod *corev1.Pod) RunAs {
	admitted := pod.Annotations[AdmittedAnnotation]
	if runAs.User != nil {
		runAs.Assigned = r.users.has(*runAs.User) && !LeavesUser(admitted)
	} else {
		runAs.Assigned = r.present() && admitted == ""
	}
	if runAs.Assigned {
		runAs.Root, runAs.Dropped = false, nil
	}
	if runAs.SELinux != nil && runAs.SELinux.Level == r.level {
		runAs.SELinux.Level = ""
	}
	return runAs
}

// assign is the identity that the restricted constraints give the workload in this namespace.
func (r ranges) assign(runAs RunAs) Choice {
	choice := Choice{User: r.users.first, Group: runAs.Group, FSGroup: &r.groups.first, Assigned: true}
	if runAs.User != nil && r.users.has(*runAs.User) {
		choice.User = *runAs.User
	}
	ofSource := func(id int64) bool {
		return runAs.User != nil && id == *runAs.User || runAs.FSGroup != nil && id == *runAs.FSGroup
	}
	if runAs.Group != nil && ofSource(*runAs.Group) {
		choice.Group = choice.FSGroup
	}
	choice.SupplementalGroups = slices.DeleteFunc(slices.Clone(runAs.SupplementalGroups), ofSource)
	return choice
}
