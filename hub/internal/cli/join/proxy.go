package join

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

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
