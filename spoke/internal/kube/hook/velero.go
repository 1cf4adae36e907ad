package hook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
)

// The prefixes of Velero's hook annotations. The legacy one is that of a pre hook.
const (
	veleroLegacy = "hook.backup.velero.io/"
	veleroPre    = "pre." + veleroLegacy
	veleroPost   = "post." + veleroLegacy

	// veleroName is the hook's name in messages and in the ledger.
	veleroName = "from Velero's annotations"
)

// LabelVeleroHooks on a pod limits its Velero hooks: to Backups with the value "backups", and to nothing with "never".
const LabelVeleroHooks = "lifeboat.io/velero-hooks"

// These are the limits of lifeboatv1.Command, as which an owed post hook is stored.
const (
	maxArguments      = 64
	maxArgumentLength = 4096
	maxTimeout        = 999999 * time.Second
)

// HasVeleroHooks reports whether a pod's annotations ask for a hook around a backup, or else around a recovery point.
func HasVeleroHooks(pod metav1.Object, backup bool) bool {
	if limit := strings.ToLower(pod.GetLabels()[LabelVeleroHooks]); limit == "never" || (limit == "backups" && !backup) {
		return false
	}
	return slices.ContainsFunc([]string{veleroPre, veleroLegacy, veleroPost}, func(prefix string) bool { return setting(pod, prefix+"command") != "" })
}

// VeleroRestoreHook returns the annotation with which a pod asks for a restore hook, or "". Lifeboat does not run those.
func VeleroRestoreHook(pod metav1.Object) string {
	for _, key := range []string{"post.hook.restore.velero.io/command", "init.hook.restore.velero.io/container-image"} {
		if setting(pod, key) != "" && !strings.EqualFold(pod.GetLabels()[LabelVeleroHooks], "never") {
			return key
		}
	}
	return ""
}

func setting(pod metav1.Object, key string) string {
	return strings.TrimSpace(pod.GetAnnotations()[key])
}

// veleroCall turns a pod's annotations into a call, without the commands that one of the others runs there already.
// If an annotation is invalid neither command runs, so that nothing is frozen which could not be thawed.
func veleroCall(pod *corev1.Pod, others []Call) (call Call, warnings []string) {
	prePrefix := veleroPre
	if setting(pod, veleroPre+"command") == "" {
		prePrefix = veleroLegacy
	}
	pre, preErr := readVeleroHook(pod, prePrefix)
	post, postErr := readVeleroHook(pod, veleroPost)
	call = Call{Hook: lifeboatv1.Hook{Name: veleroName}, inTurn: true, pod: lifeboatv1.PodContainer{Namespace: pod.Namespace, Pod: pod.Name}}
	if call.invalid = cmp.Or(preErr, postErr); call.invalid != nil {
		call.absence = invalid
		return call, nil
	}
	for _, other := range others {
		if other.In == pre.in && sameCommand(other.Pre, pre.command) {
			pre = veleroHook{}
		}
		if other.In == post.in && sameCommand(other.Post, post.command) {
			post = veleroHook{}
		}
	}
	call.Pre, call.Post, call.In, call.postIn = pre.command, post.command, cmp.Or(pre.in, post.in), post.in
	call.process, call.continues = processOf(pod, call.In.Container), strings.EqualFold(setting(pod, prePrefix+"on-error"), "Continue")
	for _, in := range []lifeboatv1.PodContainer{pre.in, post.in} {
		if in.Container != "" && isDown(pod, in.Container) {
			call.absence, call.pod = restarting, in
		}
	}
	switch {
	case call.Pre == nil && call.Post == nil:
		call.absence = stopped
	case pod.Status.Phase == corev1.PodPending:
		call.absence = starting
	case podexec.NotRunning(*pod):
		call.absence = stopping
	}
	return call, slices.Concat(pre.warnings, post.warnings)
}

func sameCommand(a, b *lifeboatv1.Command) bool {
	return a != nil && b != nil && slices.Equal(a.Command, b.Command)
}

// veleroHook is a pre or a post hook. It is zero if the pod has none.
type veleroHook struct {
	in       lifeboatv1.PodContainer
	command  *lifeboatv1.Command
	warnings []string
}

func readVeleroHook(pod *corev1.Pod, prefix string) (found veleroHook, err error) {
	text := setting(pod, prefix+"command")
	if text == "" {
		return found, nil
	}
	// As in Velero, anything but an array is the name of a program, and is not split into words.
	command := []string{text}
	if text[0] == '[' && (json.Unmarshal([]byte(text), &command) != nil || len(command) == 0) {
		return found, fmt.Errorf(`%scommand is not a JSON array of strings, such as ["/bin/sh", "-c", "sync"]`, prefix)
	}
	if prefix == veleroPost && (len(command) > maxArguments || slices.ContainsFunc(command, func(word string) bool { return len(word) > maxArgumentLength })) {
		return found, fmt.Errorf("%scommand has more than %d arguments, or one of more than %d bytes", prefix, maxArguments, maxArgumentLength)
	}
	container := setting(pod, prefix+"container")
	if found.in, err = podexec.Container(pod, container); err != nil {
		return found, fmt.Errorf("%scontainer names %.64q, which the pod does not have", prefix, container)
	}
	found.command = &lifeboatv1.Command{Command: command}
	switch timeout, err := lifeboatv1.ParseDuration(cmp.Or(setting(pod, prefix+"timeout"), "0")); {
	case err != nil:
		// Velero goes on in the same way, so such a value may have been in use for years.
		found.warnings = []string{fmt.Sprintf("%stimeout of pod %s/%s is not a duration such as 90s, so the hook gets %s", prefix, pod.Namespace, pod.Name, defaultTimeout)}
	case timeout > 0:
		timeout = min(timeout, maxTimeout)
		found.command.Timeout = new(lifeboatv1.Duration(fmt.Sprintf("%ds%dms", int64(timeout.Seconds()), timeout.Milliseconds()%1000)))
	}
	return found, nil
}
