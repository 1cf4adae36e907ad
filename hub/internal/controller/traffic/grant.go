package traffic

import (
	"net/url"
	"slices"
	"strings"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// grant is what the applications of one hub namespace may name. An admin namespace's may name anything.
type grant struct {
	dr.TrafficGrant
	admin  bool
	policy string
}

func grantIn(grants []dr.TrafficGrant, policy, namespace string) grant {
	if at := slices.IndexFunc(grants, func(g dr.TrafficGrant) bool { return g.Namespace == namespace }); at >= 0 {
		return grant{TrafficGrant: grants[at], policy: policy}
	}
	return grant{TrafficGrant: dr.TrafficGrant{Namespace: namespace}, policy: policy}
}

func (g grant) checkHostnames(hostnames []string) conditions.Condition {
	for _, name := range hostnames {
		covers := func(granted string) bool {
			domain, below := strings.CutPrefix(canonical(granted), "*.")
			return below && strings.HasSuffix(name, "."+domain) || !below && name == domain
		}
		if !g.admin && !slices.ContainsFunc(g.Hostnames, covers) {
			return g.refuse("use the host name "+name, "hostnames")
		}
	}
	return conditions.Condition{}
}

// checkWebhook compares whole URLs, since a path or a query of the tenant's choice could reach anything behind the receiver's host.
func (g grant) checkWebhook(target *url.URL) conditions.Condition {
	whole := func(u url.URL) string {
		u.Path, u.RawPath = strings.TrimSuffix(u.Path, "/"), strings.TrimSuffix(u.RawPath, "/")
		return u.String()
	}
	same := func(typed string) bool {
		granted, _ := parseWebhook(typed)
		return granted != nil && whole(*granted) == whole(*target)
	}
	if g.admin || slices.ContainsFunc(g.WebhookURLs, same) {
		return conditions.Condition{}
	}
	return g.refuse("have the hub call the URL in spec.traffic.webhook", "webhookURLs")
}

func (g grant) refuse(action, field string) conditions.Condition {
	return conditions.Stalled(dr.ReasonTrafficNotAllowed, "namespace %s may not %s: an administrator can add it to that namespace's %s in spec.trafficGrants of DRPolicy %s",
		g.Namespace, action, field, g.policy)
}
