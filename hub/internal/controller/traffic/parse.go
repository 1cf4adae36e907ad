package traffic

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// canonical drops the final dot too, for which external-dns would skip a target.
func canonical(name string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), ".")
}

// isHostname is false for a name with one label, and for a mistyped IP address.
func isHostname(name string) bool {
	labels := strings.Split(name, ".")
	return len(labels) > 1 && len(name) <= validation.DNS1123SubdomainMaxLength && strings.ContainsFunc(labels[len(labels)-1], unicode.IsLetter) &&
		!slices.ContainsFunc(labels, func(label string) bool { return len(validation.IsDNS1123Label(label)) > 0 })
}

func parseHostnames(typed []string) (hostnames []string, _ conditions.Condition) {
	for _, text := range typed {
		name := canonical(text)
		if !isHostname(strings.TrimPrefix(name, "*.")) {
			return nil, invalid("hostnames", "%q is not a host name: write it as in shop.example.com, with no scheme, port or path", text)
		}
		hostnames = append(hostnames, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(hostnames))), conditions.Condition{}
}

// parseAddresses returns IP addresses or one host name, since a name that has a CNAME can have no other record.
func parseAddresses(typed, hostnames []string) (addresses []string, _ error) {
	var aliased bool
	for _, text := range typed {
		address := canonical(text)
		switch ip, err := netip.ParseAddr(address); {
		case err == nil && forbidden(ip):
			return nil, fmt.Errorf("%q is %s: give an address that clients can reach", text, forbiddenKinds)
		case err == nil:
			address = ip.Unmap().String()
		case !isHostname(address):
			return nil, fmt.Errorf("%q is neither an IP address nor a host name: give one with no scheme, port or path", text)
		case slices.Contains(hostnames, address):
			return nil, fmt.Errorf("%q is one of the host names, and would point at itself: give the name of the cluster's load balancer", text)
		default:
			aliased = true
		}
		addresses = append(addresses, address)
	}
	if addresses = slices.Compact(slices.Sorted(slices.Values(addresses))); aliased && len(addresses) > 1 {
		return nil, errors.New("a host name makes a CNAME, which must be the only record: give one host name, or only IP addresses")
	}
	return addresses, nil
}

// parseWebhook never repeats the URL, whose path or query may hold a token.
func parseWebhook(typed string) (*url.URL, conditions.Condition) {
	target, err := url.Parse(strings.TrimSpace(typed))
	switch {
	case err != nil || (target.Scheme != "https" && target.Scheme != "http") || target.Hostname() == "":
		return nil, invalid("webhook.url", "it is not a URL: write it as in https://hooks.example.com/lifeboat")
	case target.User != nil:
		return nil, invalid("webhook.url", "it has a user or a password: remove them, and have the receiver check the signature")
	}
	if ip, err := netip.ParseAddr(target.Hostname()); err == nil && forbidden(ip) {
		return nil, invalid("webhook.url", "%s is %s, which the hub never calls: name another receiver", ip, forbiddenKinds)
	}
	target.Host, target.Fragment = strings.ToLower(target.Host), ""
	return target, conditions.Condition{}
}

const forbiddenKinds = "a link-local, multicast, unspecified or cloud metadata address"

var (
	// metadataServices are those that are not link-local: AWS's over IPv6, Google's over IPv6, and Alibaba's.
	metadataServices = []netip.Prefix{netip.MustParsePrefix("fd00:ec2::/32"), netip.MustParsePrefix("fd20:ce::254/128"), netip.MustParsePrefix("100.100.100.200/32")}
	// nat64 addresses lead to the IPv4 address in their last four bytes.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

// forbidden reports whether an address is one that no receiver or application has, and through which a request could get a node's credentials.
func forbidden(ip netip.Addr) bool {
	if ip.Zone() != "" {
		return true
	}
	if ip = ip.Unmap(); nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return ip.IsLinkLocalUnicast() || ip.IsMulticast() || ip.IsUnspecified() ||
		slices.ContainsFunc(metadataServices, func(service netip.Prefix) bool { return service.Contains(ip) })
}
