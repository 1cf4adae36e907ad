package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"filippo.io/age"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
)

const (
	// agentParcel names the work and the view of a cluster's ClusterAgent.
	agentParcel = "lifeboat-agent"
	addOnLabel  = "feature.open-cluster-management.io/addon-lifeboat"
)

// simulatedSpoke is what the hub sees of a klusterlet and an agent on the pull link: two watches, a probe, an applied
// order and a heartbeat. There is no cluster behind it, and it calls every store usable without trying it.
type simulatedSpoke struct {
	hub   client.WithWatch
	name  string
	agent lifeboatv1.ClusterAgent
	// view is nil until the hub has asked.
	view *viewv1.ManagedClusterView
}

// simulateSpoke runs until ctx ends.
func simulateSpoke(ctx context.Context, hub client.WithWatch, name string) error {
	s := &simulatedSpoke{hub: hub, name: name}
	if err := s.run(ctx); ctx.Err() == nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (s *simulatedSpoke) run(ctx context.Context) error {
	identity, keyErr := age.GenerateX25519Identity()
	works, worksErr := s.hub.Watch(ctx, &workv1.ManifestWorkList{}, client.InNamespace(s.name))
	views, viewsErr := s.hub.Watch(ctx, &viewv1.ManagedClusterViewList{}, client.InNamespace(s.name))
	err := errors.Join(keyErr, worksErr, viewsErr)
	if err != nil {
		return err
	}
	s.agent.APIVersion, s.agent.Kind, s.agent.Name = lifeboatv1.GroupVersion.String(), "ClusterAgent", lifeboatv1.ClusterAgentName
	s.agent.Status.PublicKey = identity.Recipient().String()
	// Real agents do not beat together.
	beat := time.NewTimer(rand.N(lifeboatv1.HeartbeatInterval))
	for err == nil {
		select {
		case event := <-works.ResultChan():
			err = s.take(ctx, event)
		case event := <-views.ResultChan():
			err = s.take(ctx, event)
		case <-beat.C:
			beat.Reset(lifeboatv1.HeartbeatInterval)
			err = errors.Join(s.report(ctx), s.hub.List(ctx, &viewv1.ManagedClusterViewList{}, client.InNamespace(s.name),
				client.HasLabels{"lifeboat.io/probe"}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}))
		}
	}
	return err
}

func (s *simulatedSpoke) take(ctx context.Context, event watch.Event) error {
	switch object := event.Object.(type) {
	case *viewv1.ManagedClusterView:
		if object.Name == agentParcel && s.view == nil {
			s.view = object
			return s.report(ctx)
		}
	case *workv1.ManifestWork:
		if object.Name == agentParcel && object.Generation > s.agent.Generation {
			return s.apply(ctx, object)
		}
	default:
		return fmt.Errorf("a watch ended with %v", event.Object)
	}
	return nil
}

func (s *simulatedSpoke) apply(ctx context.Context, work *workv1.ManifestWork) error {
	var order lifeboatv1.ClusterAgent
	if err := json.Unmarshal(work.Spec.Workload.Manifests[0].Raw, &order); err != nil {
		return err
	}
	s.agent.Spec, s.agent.Generation, s.agent.Status.Probes = order.Spec, work.Generation, nil
	for _, store := range order.Spec.Stores {
		s.agent.Status.Probes = append(s.agent.Status.Probes, lifeboatv1.StoreProbe{Name: store.Name, Revision: store.Revision, Reason: lifeboatv1.BucketReady})
	}
	unapplied := client.MergeFrom(work.DeepCopy())
	meta.SetStatusCondition(&work.Status.Conditions, metav1.Condition{
		Type: workv1.WorkApplied, Status: metav1.ConditionTrue, Reason: "AppliedManifestWorkComplete", ObservedGeneration: work.Generation,
	})
	return errors.Join(s.hub.Status().Patch(ctx, work, unapplied), s.report(ctx))
}

func (s *simulatedSpoke) report(ctx context.Context) (err error) {
	if s.view == nil {
		return nil
	}
	s.agent.Status.Heartbeat = new(metav1.NowMicro())
	if s.view.Status.Result.Raw, err = json.Marshal(&s.agent); err != nil {
		return err
	}
	meta.SetStatusCondition(&s.view.Status.Conditions, metav1.Condition{Type: viewv1.ConditionProcessing, Status: metav1.ConditionTrue, Reason: viewv1.ReasonProcessing})
	s.view.ManagedFields = nil
	return s.hub.Status().Update(ctx, s.view)
}
