package connection

import (
	"fmt"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// FromFile is a Dialer's Config that reads a kubeconfig anew each time, with the
// certificates that it names, so that a rotation of any of them shows.
func FromFile(path string) func() (*rest.Config, error) {
	return func() (*rest.Config, error) {
		config, err := load(path)
		if err != nil {
			return nil, fmt.Errorf("read the kubeconfig %s: %w", path, err)
		}
		return config, nil
	}
}

// load never falls back to the pod's own cluster, as client-go's usual loaders do.
func load(path string) (*rest.Config, error) {
	parsed, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return nil, err
	}
	if err := clientcmd.ResolveLocalPaths(parsed); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*parsed, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	err = rest.LoadTLSFiles(config)
	config.CAFile, config.CertFile, config.KeyFile = "", "", ""
	return config, err
}
