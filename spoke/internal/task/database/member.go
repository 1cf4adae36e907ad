// Package database streams a dump out of one member of a database, and back into its primary.
package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/progress"
)

const (
	// recheck is how often the cache is asked about a member that is in use, and awaitPause how often about one that is awaited.
	recheck    = 250 * time.Millisecond
	awaitPause = time.Second
	// selectorTimeout is how long a selector may pick nothing, as it does while a database is deployed or elects its primary.
	selectorTimeout = 20 * time.Second
)

// Cluster reaches the databases of one cluster.
type Cluster struct {
	Cache, Live client.Reader
	Exec        *podexec.Executor
}

// Database is one database, as one task sees it.
type Database struct {
	Cluster
	Spec       lifeboatv1.Database
	Namespaces []string
	Tracker    *progress.Tracker
}

// Need is what a member is wanted for.
type Need string

// The values are worded for the message of a task that waits for a member.
const (
	ForDump Need = "secondary or primary"
	ForLoad Need = "primary"
)

// Member is a pod as it was when it was chosen.
type Member struct {
	lifeboatv1.PodContainer
	pod *corev1.Pod
}

// Find returns the member to use now, or nil.
func (d Database) Find(ctx context.Context, need Need) (*Member, error) {
	return d.find(ctx, d.Live, need)
}

func (d Database) find(ctx context.Context, reader client.Reader, need Need) (*Member, error) {
	selectors, err := parseSelectors(d.Spec)
	if err != nil {
		return nil, err
	}
	members, err := podexec.Pods(ctx, reader, d.Namespaces, &d.Spec.Members)
	if err != nil {
		return nil, err
	}
	// The workloads are read only if the pods leave a doubt.
	if selectors.check(members, nil) != nil {
		templates, err := podexec.Templates(ctx, d.Live, d.Namespaces)
		if err == nil {
			err = selectors.check(members, templates)
		}
		if err != nil {
			return nil, err
		}
	}
	pod, err := selectors.choose(slices.DeleteFunc(members, podexec.NotRunning), need)
	if pod == nil {
		return nil, err
	}
	in, err := podexec.Container(pod, d.Spec.Container)
	if err != nil {
		return nil, err
	}
	return &Member{in, pod}, nil
}

// Await waits for a member, and says so meanwhile. It fails if a selector goes on picking nothing.
func (d Database) Await(ctx context.Context, need Need) (*Member, error) {
	for plausible := time.Now(); ; {
		member, err := d.find(ctx, d.Cache, need)
		if member != nil {
			// Confirm by a live read, since the roles may just have changed.
			member, err = d.Find(ctx, need)
		}
		if err == nil {
			plausible = time.Now()
		} else if !errors.Is(err, errPicksNothing) || time.Since(plausible) > selectorTimeout {
			return nil, err
		}
		if member != nil {
			d.Tracker.Update(func(run *lifeboatv1.Run) { run.Member = &member.PodContainer })
			return member, nil
		}
		d.Tracker.Update(func(run *lifeboatv1.Run) { run.Member = nil })
		d.Tracker.Step(fmt.Sprintf("waiting for a ready member: no %s among the pods %q in namespace %s is ready",
			need, metav1.FormatLabelSelector(&d.Spec.Members), strings.Join(d.Namespaces, ", ")))
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(awaitPause):
		}
	}
}

// gone reports whether the member's pod or container is known to have ended since it was chosen.
func (m *Member) gone(ctx context.Context, reader client.Reader) bool {
	now := &corev1.Pod{}
	if err := reader.Get(ctx, client.ObjectKeyFromObject(m.pod), now); err != nil {
		return apierrors.IsNotFound(err)
	}
	before, after := m.status(m.pod), m.status(now)
	return now.UID != m.pod.UID || now.DeletionTimestamp != nil || now.Status.Phase != corev1.PodRunning ||
		after.RestartCount != before.RestartCount || (before.State.Running != nil && after.State.Running == nil)
}

func (m *Member) status(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if status.Name == m.Container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}
