package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

func hubFaults() []fault {
	cards := []fault{
		{"hub manager killed", killing(lab.Lifeboat)},
		{hubAPIServerKilled, killing(lab.APIServer)},
		{"hub's leader changes", (*injection).changeLeader},
		{"link delivers old reports", (*injection).replayReports},
		{history.HubRestored, withWholeSites((*injection).restoreHub)},
	}
	for i, card := range cards {
		cards[i].inflict = func(s *injection, ctx context.Context) error {
			s.site, s.entry.Target = lab.Hub, lab.Hub
			if s.dice.oneIn(2) && card.kind != history.HubRestored {
				if fresher, err := s.copyHub(ctx); err == nil {
					s.oldCopy = fresher
				}
			}
			return card.inflict(s, ctx)
		}
	}
	return cards
}

func managerLease() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: lab.Namespace, Name: "lifeboat-hub"}}
}

// endLease spares the campaign the ten seconds that it would take to run out.
func (c *campaign) endLease(ctx context.Context) error {
	return client.IgnoreNotFound(c.Hub.Patch(ctx, managerLease(), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"holderIdentity":""}}`))))
}

// changeLeader has a second replica take over from one that hangs. That one then wakes, and acts until it notices.
func (s *injection) changeLeader(ctx context.Context) (err error) {
	leader := s.Lab.Process(lab.Hub, lab.Lifeboat)
	replica := leader
	replica.Name, replica.Env, replica.Detached = leader.Name+"-replica", []string{"POD_UID=replica"}, false
	replica.Args = slices.Concat(leader.Args, []string{"--metrics-bind-address=0", "--health-probe-bind-address=0"})
	defer func() { err = errors.Join(err, replica.Stop(), s.recorder.Publish(replica.Log())) }()
	if err := errors.Join(replica.Start(), leader.Freeze(), s.endLease(ctx)); err != nil {
		return err
	}
	lease := managerLease()
	if !within(ctx, history.Timeout, func() bool {
		return s.Hub.Get(ctx, client.ObjectKeyFromObject(lease), lease) == nil && ptr.Deref(lease.Spec.HolderIdentity, "") != ""
	}) {
		return errors.New("no replica took the lease")
	}
	pause(ctx, s.length/2)
	defer pause(ctx, s.length/2)
	return leader.Thaw()
}

// groupViews are the views that show the applications' VolumeReplicationGroups.
func (c *campaign) groupViews(ctx context.Context) ([]viewv1.ManagedClusterView, error) {
	var views viewv1.ManagedClusterViewList
	err := c.Hub.List(ctx, &views)
	return slices.DeleteFunc(views.Items, func(view viewv1.ManagedClusterView) bool {
		return view.Annotations[dr.DRPCNameAnnotation] == "" || len(view.Status.Result.Raw) == 0
	}), err
}

// replayReports puts back results that are seconds old, as a slow second server of views would.
func (s *injection) replayReports(ctx context.Context) error {
	old, err := s.groupViews(ctx)
	s.entry.Missed = len(old) == 0
	return s.hold(ctx, err, func() (err error) {
		for _, view := range old {
			patch := fmt.Appendf(nil, `[{"op":"add","path":"/status/result","value":%s}]`, view.Status.Result.Raw)
			err = errors.Join(err, s.Hub.Status().Patch(ctx, &view, client.RawPatch(types.JSONPatchType, patch)))
		}
		return err
	})
}
