package direct

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAKubeconfigMustHoldItsOwnCredentials(t *testing.T) {
	g := NewWithT(t)
	kubeconfig := func(user string) string {
		return `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
			clusters: [{name: c, cluster: {server: "https://east.example.test"}}], users: [{name: u, user: ` + user + `}]}`
	}
	g.Expect(restConfig(kubeconfig(`{token: marker}`))).To(HaveField("BearerToken", "marker"))
	for _, user := range []string{`{exec: {command: helper}}`, `{tokenFile: token}`, `{client-key: key}`, `{auth-provider: {name: oidc}}`} {
		g.Expect(restConfig(kubeconfig(user))).Error().To(MatchError(ContainSubstring("a program or a file")), user)
	}
	g.Expect(restConfig(kubeconfig(`marker`))).Error().To(MatchError(And(ContainSubstring("cannot be parsed"), Not(ContainSubstring("marker")))))
}
