package runner

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"

	corev1 "k8s.io/api/core/v1"
)

// Agent is what a pod needs to run the agent's image and to reach its credential broker.
type Agent struct {
	Image string
	// PullSecrets are in the agent's namespace.
	PullSecrets []corev1.LocalObjectReference
	// Address is the broker's HOST:PORT.
	Address string
}

// Agent describes this process to the pods that are not movers.
func (r *Runner) Agent(ctx context.Context) (Agent, error) {
	broker, err := url.Parse(r.options.BrokerURL)
	if err != nil || broker.Host == "" || r.options.Image == "" {
		return Agent{}, errors.New("the agent does not know its own image and address: start it with --mover-image, and with $POD_IP or --gate-url")
	}
	secrets, err := r.pullSecrets(ctx, plan{host: r.options.Namespace})
	return Agent{Image: r.options.Image, PullSecrets: secrets, Address: net.JoinHostPort(broker.Hostname(), cmp.Or(broker.Port(), "443"))}, err
}
