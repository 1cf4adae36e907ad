package traffic

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// movedToWest is ready on west, and its traffic still goes to east.
func movedToWest() *dr.DRPlacementControl {
	return &dr.DRPlacementControl{
		Spec: dr.DRPlacementControlSpec{Traffic: &dr.Traffic{
			Hostnames: []string{"Shop.Example.test.\n"},
			Clusters:  []dr.ClusterAddresses{{Cluster: "east", Addresses: []string{"192.0.2.1"}}, {Cluster: "west", Addresses: []string{"LB.west.test."}}},
			Webhook:   &dr.TrafficWebhook{URL: "https://Hooks.example.test/shop/\n"},
		}},
		Status: dr.DRPlacementControlStatus{
			Protection: &dr.Protection{Clusters: []dr.PolicyCluster{{Name: "east"}, {Name: "west"}}, Live: &dr.Promotion{Cluster: "west", Epoch: dr.Epoch{Number: 2}}},
			Traffic:    &dr.TrafficStatus{Cluster: "east", Epoch: 1, Hostnames: []string{"shop.example.test"}, Addresses: []string{"192.0.2.1"}},
			Conditions: []metav1.Condition{{Type: dr.ConditionAvailable, Status: metav1.ConditionTrue}, {Type: dr.ConditionWorkloadsReady, Status: metav1.ConditionTrue}},
		},
	}
}

func TestDecide(t *testing.T) {
	const east, west = "east 1 [shop.example.test] [192.0.2.1]", "west 2 [shop.example.test] [lb.west.test]"
	type app = *dr.DRPlacementControl
	for name, test := range map[string]struct {
		change func(app)
		want   string
	}{
		"ready":             {func(app) {}, west + " dns webhook"},
		"not ready":         {func(a app) { a.Status.Conditions[1].Status = metav1.ConditionFalse }, east + " dns webhook waits"},
		"held for a person": {func(a app) { a.Status.Conditions[0].Status = metav1.ConditionFalse }, east + " dns webhook waits"},
		"a pending move":    {func(a app) { a.Status.Protection.Pending = &dr.PendingPromotion{} }, east + " dns webhook waits"},
		"an unseen edit":    {func(a app) { a.Generation++ }, east + " dns webhook waits"},
		"a withdrawn move":  {func(a app) { a.Status.Protection.Live.Cluster = "east" }, east + " dns webhook"},
		"never ready":       {func(a app) { a.Status.Traffic, a.Status.Conditions = nil, nil }, "waits"},
		"a mistyped name":   {func(a app) { a.Spec.Traffic.Hostnames[0] = "https://shop.example.test" }, west + " dns webhook TrafficInvalid"},
		"another's name":    {func(a app) { a.Spec.Traffic.Hostnames[0] = "bank.example.org" }, west + " dns webhook TrafficNotAllowed"},
		"a name like its":   {func(a app) { a.Status.Traffic, a.Spec.Traffic.Hostnames[0] = nil, "myexample.test" }, "waits TrafficNotAllowed"},
		"a revoked name": {func(a app) {
			a.Status.Traffic.Hostnames, a.Spec.Traffic.Hostnames = []string{"a.org"}, []string{"a.org"}
		}, "east 1 [a.org] [192.0.2.1] waits TrafficNotAllowed"},
		"another URL":        {func(a app) { a.Spec.Traffic.Webhook.URL = "https://hooks.example.test/shop/../admin" }, west + " dns TrafficNotAllowed"},
		"no way back":        {func(a app) { a.Spec.Traffic.Clusters = a.Spec.Traffic.Clusters[1:] }, west + " dns webhook TrafficInvalid"},
		"no addresses there": {func(a app) { a.Spec.Traffic.Clusters = a.Spec.Traffic.Clusters[:1] }, east + " dns webhook waits TrafficInvalid"},
		"only a webhook":     {func(a app) { a.Spec.Traffic.Hostnames, a.Spec.Traffic.Clusters = nil, nil }, "west 2 [] [] dns webhook"},
	} {
		drpc := movedToWest()
		test.change(drpc)
		grants := []dr.TrafficGrant{{Namespace: "bank", Hostnames: []string{"*.org"}}, {Namespace: "shop", Hostnames: []string{"*.Example.test"}, WebhookURLs: []string{"https://hooks.example.test/shop"}}}
		p := decide(drpc, grantIn(grants, "east-west", "shop"), time.Now())
		var got []string
		note := func(holds bool, word string) {
			if holds {
				got = append(got, word)
			}
		}
		if p.route != nil {
			got = append(got, fmt.Sprintf("%s %d %v %v", p.route.Cluster, p.route.Epoch, p.route.Hostnames, p.route.Addresses))
		}
		note(p.publish, "dns")
		note(p.webhook != nil, "webhook")
		note(!p.waiting.IsZero(), "waits")
		note(!p.fault.IsZero(), p.fault.Reason)
		if text := strings.Join(got, " "); text != test.want {
			t.Errorf("%s: got %q, want %q (%s)", name, text, test.want, p.fault.Message)
		}
	}
}

func TestAddressesBecomeRecords(t *testing.T) {
	g := NewWithT(t)
	addresses, err := parseAddresses([]string{" 2001:DB8::1", "192.0.2.2", "::ffff:192.0.2.1", "192.0.2.2\r\n"}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(recordsFor([]string{"a.test"}, addresses, 0)).To(Equal([]record{{"a.test", "A", 60, []string{"192.0.2.1", "192.0.2.2"}}, {"a.test", "AAAA", 60, []string{"2001:db8::1"}}}))
	g.Expect(recordsFor([]string{"a.test"}, []string{"lb.test"}, 5)).To(Equal([]record{{"a.test", "CNAME", 5, []string{"lb.test"}}}))
	for typed, cause := range map[string]string{
		"lb.test 192.0.2.1": "CNAME", "lb.test lc.test": "CNAME", "192.0.2.300": "neither", "192.0.2.1:443": "neither", "a.test.": "itself", "169.254.0.1": "link-local",
	} {
		g.Expect(parseAddresses(strings.Fields(typed), []string{"a.test"})).Error().To(MatchError(ContainSubstring(cause)), typed)
	}
}

// The guards are pure functions, so nothing is dialled here.
func TestTheHubCallsNoLinkLocalAddress(t *testing.T) {
	for host, refused := range map[string]bool{
		"169.254.169.254": true, "[::ffff:169.254.0.1]": true, "[fe80::1]": true, "[fd00:ec2::254]": true, "[64:ff9b::a9fe:1]": true, "0.0.0.0": true, "100.100.100.200": true,
		"192.0.2.1": false, "10.0.0.1": false, "[2001:db8::1]": false,
	} {
		_, fault := parseWebhook("http://" + host + "/")
		if dialErr := checkDial(host + ":80"); fault.Stalled != refused || (dialErr != nil) != refused {
			t.Errorf("%s: got %q and %v", host, fault.Message, dialErr)
		}
	}
	for _, typed := range []string{"", "hooks.example.test/a", "file:///a", "https://user:hunter2@hooks.example.test"} {
		if _, fault := parseWebhook(typed); !fault.Stalled || strings.Contains(fault.Message, "hunter2") {
			t.Errorf("%q: got %q", typed, fault.Message)
		}
	}
}

func TestABodyIsTheSameAfterARestart(t *testing.T) {
	g, key := NewWithT(t), client.ObjectKey{Namespace: "123", Name: "true"}
	route, read := decide(movedToWest(), grant{admin: true}, time.Now()).route, &dr.TrafficStatus{}
	stored, err := yaml.Marshal(route)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(yaml.Unmarshal(stored, read)).To(Succeed())
	body, err := bodyOf(key, route)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(bodyOf(key, read)).To(Equal(body))
	g.Expect(string(body)).To(ContainSubstring(`"namespace":"123","name":"true","cluster":"west","previousCluster":"east","lineage":"","epoch":2`))
}

func TestSigningSecrets(t *testing.T) {
	long := strings.Repeat("abcd", 8)
	for text, valid := range map[string]bool{"whsec_" + long: true, long + "\r\n": true, "": false, "whsec_abcd": false, strings.Repeat("pass word", 8): false} {
		if _, err := newReceiver(nil, map[string][]byte{secretEntry: []byte(text)}); (err == nil) != valid {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestANameStaysWithItsFirstDNSEndpoint(t *testing.T) {
	g, other := NewWithT(t), newEndpoint(client.ObjectKey{Namespace: "bank", Name: "vault"})
	g.Expect(yaml.Unmarshal([]byte(`{spec: {endpoints: [{dnsName: A.test., recordType: A}, {dnsName: b.test, recordType: TXT}]}}`), &other.Object)).To(Succeed())
	free, fault := untaken([]string{"a.test", "b.test"}, endpointContent{}, []unstructured.Unstructured{*other}, grantIn(nil, "", "shop"))
	g.Expect(free).To(HaveExactElements("b.test"))
	g.Expect(fault.Message).To(And(ContainSubstring("a.test"), Not(ContainSubstring("bank"))))
	free, _ = untaken([]string{"a.test"}, contentOf(other), []unstructured.Unstructured{*other}, grant{})
	g.Expect(free).To(HaveExactElements("a.test"))
}
