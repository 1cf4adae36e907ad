package mover

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// defaultUser stands in for a workload that runs as root or as nobody knows whom.
const defaultUser = 65532

// The baseline Pod Security level allows all of these.
var (
	readerCapabilities = []corev1.Capability{"DAC_OVERRIDE"}
	writerCapabilities = []corev1.Capability{"CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "MKNOD", "SETFCAP"}
)

// restrictedTypes are the SELinux types that the restricted level allows.
var restrictedTypes = []string{"container_t", "container_init_t", "container_kvm_t", "container_engine_t"}

func (p plan) podSecurity() *corev1.PodSecurityContext {
	security := &corev1.PodSecurityContext{
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		// This also binds an fsGroup that admission adds.
		FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
	}
	if seLinux := p.RunAs.SELinux; seLinux != nil {
		security.SELinuxOptions = &corev1.SELinuxOptions{Level: seLinux.Level}
		if slices.Contains(restrictedTypes, seLinux.Type) {
			security.SELinuxOptions.Type = seLinux.Type
		}
	}
	if p.privileged {
		security.RunAsUser, security.RunAsGroup = new(int64(0)), new(int64(0))
		return security
	}
	user := cmp.Or(ptr.Deref(p.RunAs.User, 0), defaultUser)
	security.RunAsNonRoot, security.RunAsUser, security.RunAsGroup = new(true), &user, p.RunAs.Group
	security.SupplementalGroups = slices.Clone(p.RunAs.SupplementalGroups)
	// Membership of the volume's group gives access, and changes no file.
	volumeGroup := cmp.Or(p.RunAs.FSGroup, p.RunAs.Group, &user)
	if !slices.Contains(security.SupplementalGroups, *volumeGroup) {
		security.SupplementalGroups = append(security.SupplementalGroups, *volumeGroup)
	}
	if p.fsGroup {
		security.FSGroup = volumeGroup
	}
	return security
}

func (p plan) containerSecurity() *corev1.SecurityContext {
	capabilities := &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
	switch {
	case p.privileged && p.writes():
		capabilities.Add = slices.Clone(writerCapabilities)
	case p.privileged:
		capabilities.Add = slices.Clone(readerCapabilities)
	}
	return &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: capabilities}
}
