package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	moverLabel = "lifeboat.io/mover"
	// namespaceLabel names the application's namespace on a mover that runs in the agent's.
	namespaceLabel = "lifeboat.io/for-namespace"
)

// mover is a kind of mover pod that a kubelet was seen to take on.
type mover struct {
	on        cluster
	namespace string
	writes    bool
	user      string
}

// moverRecorder remembers movers, which are gone within seconds.
type moverRecorder struct {
	mutex sync.Mutex
	seen  []mover
}

func (w *moverRecorder) watch(ctx context.Context, kubeconfig string, on cluster) error {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}, &clientcmd.ConfigOverrides{CurrentContext: on.context()}).ClientConfig()
	if err != nil {
		return err
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &corev1.Pod{},
		ListerWatcher: cache.NewFilteredListWatchFromClient(client.CoreV1().RESTClient(), "pods", metav1.NamespaceAll,
			func(options *metav1.ListOptions) { options.LabelSelector = moverLabel }),
		Handler: cache.ResourceEventHandlerFuncs{UpdateFunc: func(_, pod any) { w.note(on, pod.(*corev1.Pod)) }},
	})
	go informer.RunWithContext(ctx)
	return nil
}

func (w *moverRecorder) note(on cluster, pod *corev1.Pod) {
	if pod.Status.StartTime == nil {
		return
	}
	seen := mover{on: on, namespace: cmp.Or(pod.Labels[namespaceLabel], pod.Namespace), writes: strings.Contains(pod.Name, "apply"), user: "the image's user"}
	if security := pod.Spec.SecurityContext; security.RunAsUser != nil && security.RunAsGroup != nil {
		seen.user = fmt.Sprintf("%d:%d", *security.RunAsUser, *security.RunAsGroup)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !slices.Contains(w.seen, seen) {
		w.seen = append(w.seen, seen)
	}
}

// verify requires the movers of both directions and of the restore, and none of another user.
func (w *moverRecorder) verify(context.Context) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return each(applications, func(a application) error {
		user := a.user()
		for _, want := range []mover{
			{east, a.Name, false, user}, {west, a.Name, true, user},
			{west, a.Name, false, user}, {east, a.Name, true, user},
			{west, a.restored(), true, user},
		} {
			if !slices.Contains(w.seen, want) {
				return fmt.Errorf("no mover like %+v is among %+v", want, w.seen)
			}
		}
		for _, seen := range w.seen {
			if (seen.namespace == a.Name || seen.namespace == a.restored()) && seen.user != user {
				return fmt.Errorf("a mover did not run as %s: %+v", user, seen)
			}
		}
		return nil
	})
}
