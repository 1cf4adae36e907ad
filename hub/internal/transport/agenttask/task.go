// Package agenttask has an agent do one thing once, on behalf of an object on the hub.
//
// The owner stores a TaskReference in its status, drives the task until its phase
// is final, and drops the reference in the write that stores that phase. The
// janitor then deletes the work and the view.
package agenttask

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

// Kind is the kind of a task's owner.
type Kind string

// The kinds that own tasks.
const (
	KindBackup  Kind = "Backup"
	KindRestore Kind = "Restore"
	KindDrill   Kind = "DRDrill"
	KindBucket  Kind = "BackupBucket"

	KindDownload Kind = "DownloadRequest"
)

const (
	labelOwnerKind           = "lifeboat.io/task-owner-kind"
	annotationOwnerNamespace = "lifeboat.io/task-owner-namespace"
	annotationOwnerName      = "lifeboat.io/task-owner-name"
)

// Reference names a task after its purpose and its owner's UID. Whatever is done
// more than once needs a distinct try for each time.
func Reference(cluster, purpose string, owner client.Object, try ...string) *lifeboatv1.TaskReference {
	return &lifeboatv1.TaskReference{Cluster: cluster, Name: names.Derive(63, purpose, append([]string{string(owner.GetUID())}, try...)...)}
}

// tasksOf returns an owner's kind and the tasks that its status refers to.
func tasksOf(owner client.Object) (Kind, []*lifeboatv1.TaskReference) {
	var (
		kind Kind
		refs []*lifeboatv1.TaskReference
	)
	switch owner := owner.(type) {
	case *lifeboatv1.Backup:
		kind, refs = KindBackup, append(refs, owner.Status.Task, owner.Status.Cleaning.Task, owner.Status.Verify.Task)
	case *lifeboatv1.Restore:
		kind, refs = KindRestore, append(refs, owner.Status.Task)
	case *lifeboatv1.DownloadRequest:
		kind, refs = KindDownload, append(refs, owner.Status.Task)
	case *lifeboatv1.DRDrill:
		kind, refs = KindDrill, append(refs, owner.Status.Task)
	case *lifeboatv1.BackupBucket:
		kind, refs = KindBucket, append(refs, owner.Status.Catalog.Task, owner.Status.Marking.Task, owner.Status.HubSave.Task)
	}
	return kind, slices.DeleteFunc(refs, func(ref *lifeboatv1.TaskReference) bool { return ref == nil })
}

func (k Kind) blank() client.Object {
	switch k {
	case KindBackup:
		return &lifeboatv1.Backup{}
	case KindRestore:
		return &lifeboatv1.Restore{}
	case KindDownload:
		return &lifeboatv1.DownloadRequest{}
	case KindDrill:
		return &lifeboatv1.DRDrill{}
	default:
		return &lifeboatv1.BackupBucket{}
	}
}

func channelOf(owner client.Object, ref *lifeboatv1.TaskReference) ocm.Channel {
	kind, _ := tasksOf(owner)
	return ocm.Channel{
		Cluster: ref.Cluster, Name: ref.Name,
		Labels:      map[string]string{labelOwnerKind: string(kind)},
		Annotations: map[string]string{annotationOwnerNamespace: owner.GetNamespace(), annotationOwnerName: owner.GetName()},
	}
}

// ownerOf reads the owner from a work's or a view's metadata. The kind is empty if it carries no task.
func ownerOf(object client.Object) (Kind, client.ObjectKey) {
	annotations := object.GetAnnotations()
	return Kind(object.GetLabels()[labelOwnerKind]), client.ObjectKey{Namespace: annotations[annotationOwnerNamespace], Name: annotations[annotationOwnerName]}
}
