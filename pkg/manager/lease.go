package manager

import (
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// leaseByPod uses the pod as the lease holder instead of the process, if $POD_UID is set. The kubelet restarts a container
// only after the old one has ended, so after a crash the new process need not wait for the lease to expire.
func (s *Settings) leaseByPod() error {
	pod := os.Getenv("POD_UID")
	if pod == "" {
		return nil
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	config := rest.AddUserAgent(rest.CopyConfig(s.Config), "leader-election")
	config.Timeout = renewDeadline / 2 // One request that hangs must not cost the lease.
	leases, err := coordinationv1.NewForConfig(config)
	s.Options.LeaderElectionResourceLockInterface = &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Options.LeaderElectionID},
		Client:    leases, LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + pod},
	}
	return err
}
