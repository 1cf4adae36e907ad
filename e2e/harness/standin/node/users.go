package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// EnforceUsers is an annotation. With the value "true" on a namespace, the node applies the users, groups, fsGroup and
// file capabilities of its pods, and of the movers that work for it elsewhere. That needs a lab that runs as root.
// Other pods run as the lab's user, who can then edit their files by hand.
const EnforceUsers = "lab.lifeboat.io/enforce-users"

// imageUserPrefix and a number make an image that names its user, which the pod's status does not report.
const imageUserPrefix = "user-"

var fileCapabilities = []corev1.Capability{"CHOWN", "DAC_OVERRIDE", "DAC_READ_SEARCH", "FOWNER", "FSETID", "MKNOD", "SETFCAP"}

func (w *worker) enforcesUsers(ctx context.Context) (bool, error) {
	var namespace corev1.Namespace
	err := w.node.cluster.Get(ctx, client.ObjectKey{Name: cmp.Or(w.pod.Labels["lifeboat.io/for-namespace"], w.pod.Namespace)}, &namespace)
	enforced := namespace.Annotations[EnforceUsers] == "true"
	if enforced && os.Geteuid() != 0 {
		return false, errors.New("only a lab that runs as root can enforce users")
	}
	return enforced, client.IgnoreNotFound(err)
}

// containerCommand is the container's process, as the user and with the capabilities that it is to have.
// The caller closes its ExtraFiles.
func (w *worker) containerCommand(ctx context.Context, spec corev1.Container, box *sandbox) (*exec.Cmd, error) {
	enforced, err := w.enforcesUsers(ctx)
	if err != nil {
		return nil, err
	}
	user := credential(w.pod, spec)
	if enforced && user.Uid != 0 {
		return w.commandAs(ctx, spec, user)
	}
	argv := box.argv(spec)
	cmd, heeded := box.command(argv), fileCapabilities[:1]
	if enforced {
		heeded = fileCapabilities
	}
	if lost := without(spec, heeded); cmd.Err == nil && os.Geteuid() == 0 && lost != "" {
		cmd = box.command(slices.Concat([]string{"setpriv", "--bounding-set=" + lost, "--inh-caps=" + lost, "--", cmd.Path}, argv[1:]))
	}
	return cmd, nil
}

// without lists, for setpriv, those of the capabilities that the container gives up.
func without(spec corev1.Container, heeded []corev1.Capability) string {
	capabilities := ptr.Deref(ptr.Deref(spec.SecurityContext, corev1.SecurityContext{}).Capabilities, corev1.Capabilities{})
	var lost []string
	for _, capability := range heeded {
		if slices.Contains(capabilities.Drop, capability) || slices.Contains(capabilities.Drop, "ALL") && !slices.Contains(capabilities.Add, capability) {
			lost = append(lost, "-"+strings.ToLower(string(capability)))
		}
	}
	return strings.Join(lost, ",")
}

func credential(pod *corev1.Pod, spec corev1.Container) *syscall.Credential {
	shared, own := ptr.Deref(pod.Spec.SecurityContext, corev1.PodSecurityContext{}), ptr.Deref(spec.SecurityContext, corev1.SecurityContext{})
	ofImage, _ := strconv.ParseInt(strings.TrimPrefix(spec.Image, imageUserPrefix), 10, 32) // any other image runs as root
	user := &syscall.Credential{
		Uid: uint32(*cmp.Or(own.RunAsUser, shared.RunAsUser, &ofImage)), Gid: uint32(*cmp.Or(own.RunAsGroup, shared.RunAsGroup, &ofImage)),
	}
	for _, group := range shared.SupplementalGroups {
		user.Groups = append(user.Groups, uint32(group))
	}
	if shared.FSGroup != nil {
		user.Groups = append(user.Groups, uint32(*shared.FSGroup))
	}
	return user
}

// commandAs hands the process its program and its directories as open files, since the lab's own are closed to other users.
func (w *worker) commandAs(ctx context.Context, spec corev1.Container, user *syscall.Credential) (*exec.Cmd, error) {
	var (
		files    []*os.File
		failures error
	)
	inherit := func(path string) string {
		file, err := os.Open(path)
		files, failures = append(files, file), errors.Join(failures, err)
		return "/proc/self/fd/" + strconv.Itoa(2+len(files))
	}
	box, err := w.sandboxThrough(ctx, spec, inherit)
	var cmd *exec.Cmd
	if err == nil {
		cmd = box.command(box.argv(spec))
		cmd.Path, cmd.Dir, cmd.SysProcAttr = inherit(cmd.Path), "/", &syscall.SysProcAttr{Credential: user}
		cmd.ExtraFiles = files
		err = errors.Join(os.Chmod(w.containerFile(spec.Name, "home"), 0o777), os.Chmod(w.containerFile(spec.Name, messageFile), 0o666))
	}
	if err = errors.Join(err, failures); err != nil {
		closeAll(files)
		return nil, err
	}
	return cmd, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// setOwnership does to the pod's volumes what a kubelet does before the containers start.
func (w *worker) setOwnership(ctx context.Context, dirs map[string]string) error {
	if enforced, err := w.enforcesUsers(ctx); !enforced {
		return err
	}
	security := ptr.Deref(w.pod.Spec.SecurityContext, corev1.PodSecurityContext{})
	for _, volume := range w.pod.Spec.Volumes {
		var err error
		if claim := volume.PersistentVolumeClaim; volume.EmptyDir != nil {
			err = os.Chmod(dirs[volume.Name], 0o777)
		} else if claim != nil && !claim.ReadOnly && security.FSGroup != nil {
			err = giveToGroup(dirs[volume.Name], int(*security.FSGroup), ptr.Deref(security.FSGroupChangePolicy, "") == corev1.FSGroupChangeOnRootMismatch)
		}
		if err != nil {
			return fmt.Errorf("set the ownership of volume %s: %w", volume.Name, err)
		}
	}
	return nil
}

func giveToGroup(dir string, group int, unlessTopMatches bool) error {
	const fileBits, dirBits = 0o660, 0o770 | fs.ModeSetgid
	var top syscall.Stat_t
	if unlessTopMatches && syscall.Stat(dir, &top) == nil && int(top.Gid) == group && top.Mode&0o2770 == 0o2770 {
		return nil
	}
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err = errors.Join(err, os.Lchown(path, -1, group)); err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		if entry.IsDir() {
			return os.Chmod(path, info.Mode()|dirBits)
		}
		return os.Chmod(path, info.Mode()|fileBits)
	})
}
