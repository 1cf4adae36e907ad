package join

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/pkg/uninstall"
)

func (s *session) installAgent(ctx context.Context, options Options) (err error) {
	if s.foreignAgent || options.KeepAgent || options.Image == "" && s.runsOutsideDeployments(ctx) {
		if options.Image != "" || len(options.PullSecrets) > 0 || len(options.Proxy)+len(options.Identity.AccountAnnotations)+len(options.Identity.PodLabels) > 0 {
			return errors.New("the cluster has an agent that join did not install: set its image, proxy and identity where it was installed, and join without the flags for those")
		}
		s.say("Keeping the agent that is installed")
		return nil
	}
	if options.Image == "" {
		if options.Image, err = s.hubImage(ctx); err != nil {
			return err
		}
	}
	proxy, err := proxyEnv(s.agentEnv, options.Proxy)
	if err != nil {
		return err
	}
	identity, err := options.Identity.over(s.agentPod)
	if err != nil {
		return err
	}
	deployment, err := agentDeployment(s.Name, options, proxy, identity)
	if err != nil {
		return err
	}
	s.say("Installing the agent from %s", options.Image)
	if err := ensureNamespace(ctx, s.spoke, deploy.Namespace); err != nil {
		return err
	}
	if err := apply(ctx, s.spoke, slices.Concat(deploy.SpokeCRDs(), identity.annotateAccount(deploy.AgentRBAC()))); err != nil {
		return err
	}
	// An agent that starts before its kinds are served exits, and the kubelet then holds it back.
	if err := uninstall.Await(ctx, s.servesKinds); err != nil {
		return err
	}
	return apply(ctx, s.spoke, deploy.Objects{deployment})
}

// runsOutsideDeployments reports whether the cluster has an agent though neither that nor the hub manager has its Deployment.
// Someone else then runs both, and there is no image to install one from.
func (s *session) runsOutsideDeployments(ctx context.Context) bool {
	var agent lifeboatv1.ClusterAgent
	return apierrors.IsNotFound(s.hub.Get(ctx, own(deploy.Hub), &appsv1.Deployment{})) && apierrors.IsNotFound(s.spoke.Get(ctx, own(deploy.Agent), &appsv1.Deployment{})) &&
		s.spoke.Get(ctx, client.ObjectKey{Name: lifeboatv1.ClusterAgentName}, &agent) == nil && agent.Status.Heartbeat != nil
}

// servesKinds connects anew, since a client remembers which versions a group has.
func (s *session) servesKinds() error {
	spoke, err := uninstall.Connect(s.Spoke)
	for _, kind := range deploy.SpokeCRDs().Kinds() {
		if err == nil {
			_, err = spoke.RESTMapper().RESTMapping(kind)
		}
	}
	return err
}

func (s *session) hubImage(ctx context.Context) (string, error) {
	var manager appsv1.Deployment
	if err := s.hub.Get(ctx, own(deploy.Hub), &manager); err != nil {
		return "", fmt.Errorf("give --image, since the hub manager's image is not known: %w", err)
	}
	return manager.Spec.Template.Spec.Containers[0].Image, nil
}

func agentDeployment(name string, options Options, env []corev1.EnvVar, identity identityMetadata) (*unstructured.Unstructured, error) {
	var deployment appsv1.Deployment
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(deploy.AgentDeployment().Object, &deployment); err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, joinedAsAnnotation, name)
	identity.markPod(&deployment.Spec.Template.ObjectMeta)
	pod := &deployment.Spec.Template.Spec
	agent := &pod.Containers[0]
	agent.Image, agent.ImagePullPolicy = options.Image, corev1.PullIfNotPresent
	agent.Args = append(agent.Args, "--mover-image="+options.Image)
	agent.Env = append(agent.Env, env...)
	for _, secret := range options.PullSecrets {
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: secret})
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&deployment)
	return &unstructured.Unstructured{Object: fields}, err
}

func ensureNamespace(ctx context.Context, api client.Client, name string) error {
	return client.IgnoreAlreadyExists(api.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
}

func apply(ctx context.Context, api client.Client, objects deploy.Objects) error {
	for _, object := range objects {
		if err := api.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), owner, client.ForceOwnership); err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func remove[T client.Object](ctx context.Context, api client.Client, objects ...T) error {
	for _, object := range objects {
		if err := api.Delete(ctx, object); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("delete %s: %w", object.GetName(), err)
		}
	}
	return nil
}

// ProxyVariable is one of the usual environment variables that say which proxy to use.
type ProxyVariable string

// The variables that the agent obeys, and passes on to its movers.
const (
	HTTPProxy  ProxyVariable = "HTTP_PROXY"
	HTTPSProxy ProxyVariable = "HTTPS_PROXY"
	NoProxy    ProxyVariable = "NO_PROXY"
)

// proxyEnv returns the agent's proxy variables. One that is not given stays as it is installed, so
// that an upgrade does not cut the agent off from its stores. One that is given empty goes.
func proxyEnv(installed []corev1.EnvVar, given map[ProxyVariable]string) (env []corev1.EnvVar, _ error) {
	for _, name := range []ProxyVariable{HTTPProxy, HTTPSProxy, NoProxy} {
		value, isGiven := given[name]
		value = strings.TrimSpace(value)
		switch at := slices.IndexFunc(installed, func(v corev1.EnvVar) bool { return v.Name == string(name) }); {
		case !isGiven && at >= 0:
			env = append(env, installed[at])
		case value == "":
		case name != NoProxy && !isProxyURL(value):
			// The value may hold a password.
			return nil, fmt.Errorf("the value for %s is not a proxy's URL: give one such as http://proxy.example.com:3128", name)
		default:
			env = append(env, corev1.EnvVar{Name: string(name), Value: value})
		}
	}
	return env, nil
}

func isProxyURL(text string) bool {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	parsed, err := url.Parse(text)
	return err == nil && parsed.Hostname() != "" && slices.Contains([]string{"http", "https", "socks5", "socks5h"}, parsed.Scheme)
}
