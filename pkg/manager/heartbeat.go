package manager

import (
	"context"
	"os"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// AddHeartbeat renews the process's lease if no leader election does, since that is how others tell that it runs.
func AddHeartbeat(mgr manager.Manager, settings Settings) error {
	if settings.Options.LeaderElection {
		return nil
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	key := client.ObjectKey{Namespace: settings.Namespace, Name: settings.Options.LeaderElectionID}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		failing := false
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			err := renew(ctx, mgr, key, host)
			if err != nil && !failing && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "Cannot renew the lease, so this process will be taken for stopped", "lease", key)
			}
			failing = err != nil
		}, retryPeriod)
		return nil
	}))
}

func renew(ctx context.Context, mgr manager.Manager, key client.ObjectKey, holder string) error {
	ctx, cancel := context.WithTimeout(ctx, renewDeadline/2)
	defer cancel()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	err := mgr.GetAPIReader().Get(ctx, key, lease)
	lease.Spec.HolderIdentity, lease.Spec.RenewTime, lease.Spec.LeaseDurationSeconds = &holder, new(metav1.NowMicro()), new(int32(leaseDuration.Seconds()))
	switch {
	case apierrors.IsNotFound(err):
		return mgr.GetClient().Create(ctx, lease)
	case err != nil:
		return err
	}
	return mgr.GetClient().Update(ctx, lease)
}
