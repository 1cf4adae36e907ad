package identity_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

var (
	anywhere   = metav1.ObjectMeta{}
	restricted = metav1.ObjectMeta{Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}
	optedIn    = metav1.ObjectMeta{Annotations: map[string]string{identity.PrivilegedAnnotation: "true"}}
)

func openShift(users, groups, level string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Annotations: map[string]string{
		"openshift.io/sa.scc.uid-range": users, "openshift.io/sa.scc.supplemental-groups": groups, "openshift.io/sa.scc.mcs": level,
	}}
}

func secured(t *testing.T, security string) *corev1.Pod {
	container := mounting("store", 0, false)
	container.SecurityContext = nil
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(security), &container.SecurityContext)).To(Succeed())
	return podOf(container)
}

func TestAMoverGetsWhatTheWorkloadHasAndNoMore(t *testing.T) {
	const all, none = 6, 0
	type as struct {
		user         int64
		capabilities int
	}
	for name, c := range map[string]struct {
		security  string
		namespace metav1.ObjectMeta
		owner     uint32
		want      []as
	}{
		"an image that may be root":     {`{}`, anywhere, 999, []as{{0, all}}},
		"root by name":                  {`{runAsUser: 0}`, anywhere, 0, []as{{0, all}}},
		"root on a stricter site":       {`{}`, restricted, 999, []as{{0, all}}},
		"root without device nodes":     {`{capabilities: {drop: [mknod]}}`, anywhere, 999, []as{{0, all - 1}}},
		"root with what it needs":       {`{capabilities: {drop: [ALL], add: [CHOWN, CAP_FOWNER, DAC_OVERRIDE, SETUID]}}`, anywhere, 999, []as{{0, 3}}},
		"root that becomes its user":    {`{capabilities: {drop: [ALL], add: [SETUID]}}`, anywhere, 999, []as{{999, none}}},
		"root with only its own files":  {`{capabilities: {drop: [ALL]}}`, anywhere, 0, []as{{0, none}, {65532, none}}},
		"a named user":                  {`{runAsUser: 1001}`, anywhere, 999, []as{{1001, none}}},
		"the image's user":              {`{runAsNonRoot: true}`, anywhere, 999, []as{{999, none}}},
		"the image's user, and no file": {`{runAsNonRoot: true}`, anywhere, 0, []as{{65532, none}}},
		"an administrator's opt-in":     {`{runAsUser: 1001}`, optedIn, 0, []as{{0, all}}},
		"no pod":                        {``, anywhere, 999, []as{{0, all}, {999, none}}},
		"no pod, and restricted":        {``, restricted, 999, []as{{999, none}}},
	} {
		t.Run(name, func(t *testing.T) {
			var runAs identity.RunAs
			if c.security != "" {
				runAs = identity.Of(secured(t, c.security), "data", anywhere)
			}
			var got []as
			for _, choice := range runAs.Choices(c.namespace, snapshot.Owner{UID: c.owner}) {
				got = append(got, as{*choice.PodSecurity().RunAsUser, len(choice.ContainerSecurity(true).Capabilities.Add)})
				NewWithT(t).Expect([]corev1.Capability{"DAC_OVERRIDE"}).To(ContainElements(choice.ContainerSecurity(false).Capabilities.Add))
			}
			NewWithT(t).Expect(got).To(Equal(c.want))
			NewWithT(t).Expect(runAs.Unprivileged(c.namespace, snapshot.Owner{UID: c.owner}).User).NotTo(BeZero())
		})
	}
}

func TestOnlyAWorkloadThatCanBeTheOwnerIsReadAsTheOwner(t *testing.T) {
	g := NewWithT(t)
	may := func(security string, owner uint32) bool {
		_, ok := identity.Of(secured(t, security), "data", anywhere).AsOwner(snapshot.Owner{UID: owner})
		return ok
	}
	g.Expect(may(`{runAsNonRoot: true}`, 999)).To(BeTrue())
	g.Expect(may(`{}`, 999)).To(BeTrue())
	g.Expect(may(`{capabilities: {drop: [ALL], add: [SETUID]}}`, 0)).To(BeTrue())
	g.Expect(may(`{runAsNonRoot: true}`, 0)).To(BeFalse())
	g.Expect(may(`{runAsUser: 1001}`, 999)).To(BeFalse())
}

func TestEachOpenShiftClusterAssignsItsOwnIdentity(t *testing.T) {
	g := NewWithT(t)
	east, west := openShift("1000650000/10000", "", "s0:c26,c5"), openShift(" 1000720000-1000729999\n", "5000/10,7000/10", "s0:c27,c9")
	pod := secured(t, `{runAsUser: 1000650007, runAsGroup: 1000650000, seLinuxOptions: {level: "s0:c26,c5"}}`)
	pod.Spec.SecurityContext = &corev1.PodSecurityContext{FSGroup: new(int64(1000650000)), SupplementalGroups: []int64{1000650000, 5555}}
	assigned := identity.Of(pod, "data", east)

	g.Expect(assigned.Choices(east, snapshot.Owner{})).To(HaveExactElements(And(
		HaveField("User", int64(1000650007)), HaveField("VolumeGroup()", int64(1000650000)), HaveField("SELinux.Level", "s0:c26,c5"))))
	g.Expect(assigned.Choices(west, snapshot.Owner{})).To(Equal([]identity.Choice{{
		User: 1000720000, Group: new(int64(5000)), FSGroup: new(int64(5000)), SupplementalGroups: []int64{5555},
		SELinux: &corev1.SELinuxOptions{Level: "s0:c27,c9"}, Assigned: true,
	}}))
	g.Expect(identity.RunAs{}.Choices(west, snapshot.Owner{UID: 1000650000})).To(HaveExactElements(HaveField("User", int64(1000720000))))
	g.Expect(identity.RunAs{}.Choices(west, snapshot.Owner{UID: 999})).To(HaveEach(HaveField("Assigned", false)), "no range gave out that user")
	pod.Annotations = map[string]string{"openshift.io/scc": "nonroot-v2"}
	g.Expect(identity.Of(pod, "data", east).Assigned).To(BeFalse(), "its author chose the user")

	pod = secured(t, `{seLinuxOptions: {level: "s0:c26,c5"}}`)
	pod.Annotations = map[string]string{"openshift.io/scc": "anyuid"}
	g.Expect(identity.Of(pod, "data", east).Choices(west, snapshot.Owner{})).To(HaveExactElements(And(
		HaveField("User", BeZero()), HaveField("OutOfRange", true), HaveField("Assigned", false), HaveField("SELinux.Level", "s0:c27,c9"))))

	for _, damaged := range []string{"", "many", "1000/", "/10", "20-10", "1000/-5", "99999999999999999999/1"} {
		g.Expect(assigned.Choices(openShift(damaged, "", ""), snapshot.Owner{})).To(HaveExactElements(HaveField("User", int64(1000650007))), damaged)
	}
}
