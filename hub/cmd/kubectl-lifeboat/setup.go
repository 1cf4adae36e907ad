package main

import (
	"context"
	"errors"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// createAll creates the objects, and takes them away again if one is refused, or if await finds that they are of no use.
func (s *session) createAll(ctx context.Context, objects []client.Object, await func() error) error {
	for _, object := range slices.Backward(objects) {
		trial, _ := object.DeepCopyObject().(client.Object)
		if err := s.hub.Create(ctx, trial, client.DryRunAll); apierrors.IsAlreadyExists(err) {
			return fail(exitRefused, "%s %s exists already, and nothing was changed: choose another name, or edit that with kubectl", kindOf(object), object.GetName())
		} else if err != nil {
			return err
		}
	}
	for i, object := range objects {
		if err := s.hub.Create(ctx, object); err != nil {
			return s.undo(ctx, objects[:i], err)
		}
	}
	err := await()
	if refusal, is := errors.AsType[exitError](err); is && refusal.code == exitRefused {
		return s.undo(ctx, objects, err)
	}
	return err
}

func (s *session) undo(ctx context.Context, created []client.Object, cause error) error {
	for _, object := range slices.Backward(created) {
		if err := s.remove(context.WithoutCancel(ctx), object); client.IgnoreNotFound(err) != nil {
			s.say("%s %s is left: delete it with kubectl (%v)", kindOf(object), object.GetName(), err)
			return cause
		}
	}
	s.say("What this command had created is removed again.")
	return cause
}

func kindOf(object client.Object) string { return reflect.TypeOf(object).Elem().Name() }

// newSite returns the DRCluster that puts a bucket at a cluster's site, or none if that exists.
func (s *session) newSite(ctx context.Context, cluster, bucket string) ([]client.Object, error) {
	if err := clusters.check(ctx, s, cluster); err != nil {
		return nil, err
	}
	site := &dr.DRCluster{ObjectMeta: metav1.ObjectMeta{Name: cluster}}
	switch err := s.hub.Get(ctx, client.ObjectKeyFromObject(site), site); {
	case apierrors.IsNotFound(err) && bucket == "":
		return nil, fail(exitUsage, "cluster %s has no bucket yet: write it as %[1]s=BUCKET, or add one with bucket add --site %[1]s", cluster)
	case apierrors.IsNotFound(err):
		site.Spec.S3ProfileName = bucket
		return []client.Object{site}, nil
	case err == nil && bucket != "" && site.Spec.S3ProfileName != bucket:
		return nil, fail(exitRefused, "cluster %s has the bucket %s already, and nothing was changed: to replace that for all its applications, edit DRCluster %[1]s",
			cluster, site.Spec.S3ProfileName)
	default:
		return nil, err
	}
}

// current returns a condition if it is about the object's present spec.
func current(object client.Object, list []metav1.Condition, conditionType string) conditions.Condition {
	if found := meta.FindStatusCondition(list, conditionType); found == nil || found.ObservedGeneration != object.GetGeneration() {
		return conditions.Condition{}
	}
	return conditions.Of(list, conditionType)
}
