package mover

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lifeboat-dr/lifeboat/pkg/names"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/gate"
)

const (
	containerName = "mover"
	ticketKey     = "ticket"
	volumePath    = "/volume"
	cachePath     = "/cache"
	graceSeconds  = 5
)

// plan is all that one pod is made from.
type plan struct {
	Job
	repoNamespace string
	task          gate.Task
	privileged    bool
	// fsGroup lets the kubelet hand the volume to the mover's group.
	fsGroup bool
}

func (p plan) writes() bool { return p.task.Apply != nil }

func (p plan) report(progress gate.Progress) {
	if p.Progress != nil {
		p.Progress(progress.Done, progress.Total)
	}
}

// podName gives all writers of a claim one name, so that the API server admits one at a time.
func (p plan) podName(c call) string {
	if p.writes() {
		return names.Derive(validation.DNS1123LabelMaxLength, podPrefix+"apply", p.Claim)
	}
	return podPrefix + "ship-" + c.id
}

func (p plan) pod(c call, options Options) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: c.meta(p.podName(c)), Spec: corev1.PodSpec{
		RestartPolicy:                 corev1.RestartPolicyNever,
		TerminationGracePeriodSeconds: new(int64(graceSeconds)),
		AutomountServiceAccountToken:  new(false),
		EnableServiceLinks:            new(false),
		NodeSelector:                  map[string]string{corev1.LabelOSStable: string(corev1.Linux)},
		SecurityContext:               p.podSecurity(),
		Containers:                    []corev1.Container{p.container(c, options)},
		Volumes: []corev1.Volume{
			{Name: "volume", VolumeSource: corev1.VolumeSource{
				// The kubelet neither chowns nor relabels what is read-only here.
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: p.Claim, ReadOnly: !p.writes()},
			}},
			{Name: "cache", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: &options.Cache.Quantity}}},
		},
	}}
	// A mesh's sidecar would outlive the mover.
	pod.Labels["sidecar.istio.io/inject"], pod.Annotations["linkerd.io/inject"] = "false", "disabled"
	if p.Node != "" || p.NodeBound {
		pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	if p.Node != "" {
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{p.Node}}},
			}}},
		}}
	}
	return pod
}

func (p plan) container(c call, options Options) corev1.Container {
	memory := options.Memory.Value() * int64(cmp.Or(len(p.task.Targets), 1))
	ticket := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: c.secretName()}, Key: ticketKey}
	return corev1.Container{
		Name: containerName, Image: options.Image, ImagePullPolicy: corev1.PullIfNotPresent,
		Command: []string{"lifeboat-agent", "mover", "--volume=" + volumePath, "--cache=" + cachePath},
		Env: []corev1.EnvVar{
			{Name: gate.TicketVariable, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: ticket}},
			// The other half is for mapped indexes, dirty pages and peaks.
			{Name: "GOMEMLIMIT", Value: strconv.FormatInt(memory/2, 10)},
			{Name: "TMPDIR", Value: cachePath},
		},
		VolumeMounts: []corev1.VolumeMount{{Name: "volume", MountPath: volumePath, ReadOnly: !p.writes()}, {Name: "cache", MountPath: cachePath}},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{
				corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: *resource.NewQuantity(memory/4, resource.BinarySI),
			},
			Limits: corev1.ResourceList{corev1.ResourceMemory: *resource.NewQuantity(memory, resource.BinarySI)},
		},
		SecurityContext:          p.containerSecurity(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
}
