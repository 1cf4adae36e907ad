// Package hubrestore rebuilds a new hub from the save that one surviving cluster can read. It is safe to run again after it was interrupted.
package hubrestore

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"filippo.io/age"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/pkg/uninstall"
)

const (
	pollInterval = 100 * time.Millisecond
	// challengeTimeout is how long a hub gets to show that it is alive. One that is takes a second or two.
	challengeTimeout = 10 * time.Second
	// agentTimeout is how long an agent gets to start a task.
	agentTimeout   = 30 * time.Second
	cleanUpTimeout = 10 * time.Second
	// taskLabel marks the tasks of a restore, so that the next one removes what a kill has left.
	taskLabel = "lifeboat.io/hub-restore"
)

// Refusal is an error that says why a restore can't be done as things are. Nothing on the hub has changed.
type Refusal struct{ error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// Survivor is a cluster whose agent has outlived its hub.
type Survivor struct {
	holdings
	config   *rest.Config
	api      client.Client
	identity *age.X25519Identity
}

// holdings are what a survivor has been given by its hubs.
type holdings struct {
	// Name is the cluster's on the hub.
	Name string
	// hubs are those that it has had, newest first.
	hubs   []lifeboatv1.HubID
	stores map[string]store
	keys   []heldKey
	// live has, by DRPlacementControl, the last promotion that the cluster knows to have gone live.
	live map[client.ObjectKey]*dr.Promotion
}

type store struct {
	location lifeboatv1.Location
	secrets  credentials.Secrets
}

// heldKey is the whole key of a bucket.
type heldKey struct {
	of  lifeboatv1.HeldKey
	key credentials.Key
}

// openSurvivor reads what the cluster's agent holds, with an administrator's rights there.
func openSurvivor(ctx context.Context, config *rest.Config) (*Survivor, error) {
	s := &Survivor{config: config}
	err := s.open(ctx)
	if _, refused := errors.AsType[Refusal](err); err == nil || refused {
		return s, err
	}
	// The cause is not wrapped, since the plugin would take a failed request for one to the hub.
	return nil, fmt.Errorf("can't read the cluster at %s (%s): check that it is up, and that --from is an administrator's kubeconfig of it", config.Host, err.Error())
}

func (s *Survivor) open(ctx context.Context) (err error) {
	if s.api, err = uninstall.Connect(s.config); err != nil {
		return err
	}
	agent, err := s.agent(ctx)
	switch {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return refuse("the cluster at %s has no agent that a hub has given orders: give --from the kubeconfig of a site that has survived", s.config.Host)
	case err != nil:
		return err
	case len(agent.Spec.Hubs) == 0:
		return refuse("cluster %s knows of no hub that has saved its objects, so its agent or its hub was of an earlier release: apply your own copy of the specs", agent.Spec.ClusterName)
	}
	s.holdings = holdings{Name: agent.Spec.ClusterName, hubs: agent.Spec.Hubs, stores: map[string]store{}, live: map[client.ObjectKey]*dr.Promotion{}}
	namespace, err := s.findIdentity(ctx, agent.Status.PublicKey)
	if err != nil {
		return err
	}
	for _, order := range agent.Spec.Stores {
		// The agent can't open such a store either.
		if opened, err := credentials.Open(order.Sealed, s.identity); err == nil {
			s.stores[order.Name] = store{order.Location, opened}
			s.keys = append(s.keys, heldKey{lifeboatv1.HeldKey{Name: order.Name, Bucket: order.Bucket, Prefix: order.KeyPrefix()}, opened.Key})
		}
	}
	var groups dr.VolumeReplicationGroupList
	if err := errors.Join(s.readKeyCopies(ctx, namespace), s.api.List(ctx, &groups)); err != nil {
		return err
	}
	for _, group := range groups.Items {
		if order := group.Spec.Order; order.Live != nil && order.Step != dr.StepRelease {
			s.live[client.ObjectKey{Namespace: group.Spec.Requester.Namespace, Name: group.Name}] = order.Live
		}
	}
	return nil
}

func (s *Survivor) agent(ctx context.Context) (*lifeboatv1.ClusterAgent, error) {
	agent := &lifeboatv1.ClusterAgent{}
	return agent, s.api.Get(ctx, client.ObjectKey{Name: lifeboatv1.ClusterAgentName}, agent)
}

// findIdentity goes by the public key, since the agent may run in any namespace, and anyone may create a Secret of that name in another.
func (s *Survivor) findIdentity(ctx context.Context, publicKey string) (namespace string, _ error) {
	var found corev1.SecretList
	if err := s.api.List(ctx, &found, client.MatchingFields{"metadata.name": credentials.IdentitySecret}); err != nil {
		return "", err
	}
	for _, secret := range found.Items {
		if identity, err := age.ParseX25519Identity(string(secret.Data[credentials.IdentityEntry])); err == nil && identity.Recipient().String() == publicKey {
			s.identity = identity
			return secret.Namespace, nil
		}
	}
	return "", refuse("cluster %s has lost its agent's Secret %s, without which it can decrypt nothing: restore from another cluster", s.Name, credentials.IdentitySecret)
}

func (s *Survivor) readKeyCopies(ctx context.Context, namespace string) error {
	var (
		secret corev1.Secret
		copies []lifeboatv1.KeyCopy
	)
	if err := s.api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: credentials.KeyCopiesSecret}, &secret); err != nil {
		return client.IgnoreNotFound(err)
	}
	_ = json.Unmarshal(secret.Data[credentials.KeyCopiesEntry], &copies) // A key that can't be read is reported as missing.
	for _, held := range copies {
		if key, err := credentials.OpenKey(held.Sealed, s.identity); err == nil {
			s.keys = append(s.keys, heldKey{lifeboatv1.HeldKey{Name: held.Name, Bucket: held.Bucket, Prefix: held.Prefix}, key})
		}
	}
	return nil
}

// keyOf returns the cluster's newest key of a bucket, unless that is older than the one with the fingerprint. A save
// that was made as the bucket was added has no fingerprint yet.
func (h holdings) keyOf(bucket *lifeboatv1.BackupBucket, fingerprint string) (newest credentials.Key) {
	for _, held := range h.keys {
		if held.of.IsOf(bucket) && len(held.key) > len(newest) && (fingerprint == "" || slices.Contains(held.key.Fingerprints(), fingerprint)) {
			newest = held.key
		}
	}
	return newest
}

// answeringHub names the hub that gives the cluster its orders now, and is empty if none answers.
func (s *Survivor) answeringHub(ctx context.Context) (hub lifeboatv1.HubID, _ error) {
	annotate := func(ctx context.Context, value string) error {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, lifeboatv1.AnnotationHubChallenge, value)
		return s.api.Patch(ctx, &lifeboatv1.ClusterAgent{ObjectMeta: metav1.ObjectMeta{Name: lifeboatv1.ClusterAgentName}}, client.RawPatch(types.MergePatchType, patch))
	}
	challenge := rand.Text()
	if err := annotate(ctx, `"`+challenge+`"`); err != nil {
		return "", s.failed(err)
	}
	defer cleanUp(ctx, func(ctx context.Context) error { return annotate(ctx, "null") })
	began := time.Now()
	err := wait.PollUntilContextCancel(ctx, 2*pollInterval, false, func(ctx context.Context) (bool, error) {
		agent, err := s.agent(ctx)
		if err == nil && agent.Spec.ChallengeAnswer == challenge && len(agent.Spec.Hubs) > 0 {
			hub = agent.Spec.Hubs[0]
		}
		return hub != "" || time.Since(began) >= challengeTimeout, err
	})
	return hub, s.failed(err)
}

// ask has the agent do something in a bucket, since the plugin speaks to no store.
func (s *Survivor) ask(ctx context.Context, bucket string, order lifeboatv1.HubSaveOrder) (lifeboatv1.HubSaveResult, error) {
	task := &lifeboatv1.AgentTask{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "hub-restore-", Labels: map[string]string{taskLabel: "true"}},
		Spec:       lifeboatv1.AgentTaskSpec{Bucket: bucket, HubSave: &order},
	}
	if err := s.api.Create(ctx, task); err != nil {
		return lifeboatv1.HubSaveResult{}, s.failed(err)
	}
	defer cleanUp(ctx, func(ctx context.Context) error { return s.api.Delete(ctx, task) })
	began := time.Now()
	err := wait.PollUntilContextCancel(ctx, pollInterval, false, func(ctx context.Context) (bool, error) {
		err := s.api.Get(ctx, client.ObjectKeyFromObject(task), task)
		return task.Status.Phase.Final() || task.Status.Attempts == 0 && time.Since(began) >= agentTimeout, err
	})
	switch status := task.Status; {
	case ctx.Err() != nil:
		return lifeboatv1.HubSaveResult{}, errors.New("it did not answer in time")
	case err != nil:
		return lifeboatv1.HubSaveResult{}, s.failed(err)
	case status.Attempts == 0:
		return lifeboatv1.HubSaveResult{}, fmt.Errorf("the agent on %s does not run: see its pods", s.Name)
	case status.Phase != lifeboatv1.PhaseCompleted || status.HubSave == nil:
		return lifeboatv1.HubSaveResult{}, errors.New(status.Message)
	}
	return *task.Status.HubSave, nil
}

func (s *Survivor) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cluster %s: %s", s.Name, err.Error())
}

// cleanUp runs also after Ctrl-C. What it fails to remove does no harm, and goes with the next restore.
func cleanUp(ctx context.Context, remove func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	_ = remove(ctx)
}
