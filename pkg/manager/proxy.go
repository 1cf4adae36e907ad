package manager

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// normalizeProxyEnv tidies the proxy variables before any client reads them. It exempts the pod's own API
// server, which is reached by an address that no outside proxy knows and that NO_PROXY seldom names.
func normalizeProxyEnv() (err error) {
	given := httpproxy.FromEnvironment()
	if given.HTTPProxy == "" && given.HTTPSProxy == "" {
		return nil
	}
	for name, value := range map[string]string{
		"HTTP_PROXY": given.HTTPProxy, "HTTPS_PROXY": given.HTTPSProxy, "NO_PROXY": given.NoProxy + "," + os.Getenv("KUBERNETES_SERVICE_HOST"),
	} {
		// Go silently ignores a proxy with the newline that a Secret often has.
		err = errors.Join(err, os.Setenv(name, strings.TrimSpace(value)), os.Unsetenv(strings.ToLower(name)))
	}
	return err
}
