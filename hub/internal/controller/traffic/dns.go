package traffic

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	managedBy      = "lifeboat"
	defaultTTL     = 60
)

var endpointKind = schema.GroupVersionKind{Group: "externaldns.k8s.io", Version: "v1alpha1", Kind: "DNSEndpoint"}

// endpointContent is the part of external-dns's DNSEndpoint that Lifeboat uses.
type endpointContent struct {
	Spec struct {
		Endpoints []record `json:"endpoints"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64 `json:"observedGeneration"`
	} `json:"status"`
}

type record struct {
	DNSName    string   `json:"dnsName"`
	RecordType string   `json:"recordType"`
	RecordTTL  int64    `json:"recordTTL"`
	Targets    []string `json:"targets"`
}

func (r record) equal(other record) bool {
	return r.DNSName == other.DNSName && r.RecordType == other.RecordType && r.RecordTTL == other.RecordTTL && slices.Equal(r.Targets, other.Targets)
}

func newEndpoint(key client.ObjectKey) *unstructured.Unstructured {
	endpoint := &unstructured.Unstructured{}
	endpoint.SetGroupVersionKind(endpointKind)
	endpoint.SetNamespace(key.Namespace)
	endpoint.SetName(key.Name)
	return endpoint
}

// contentOf is empty for an object that does not fit external-dns's schema, which external-dns can't read either.
func contentOf(endpoint *unstructured.Unstructured) (content endpointContent) {
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(endpoint.Object, &content)
	return content
}

var recordTypes = []string{"A", "AAAA", "CNAME"}

// has reports whether it gives the name an address.
func (c endpointContent) has(hostname string) bool {
	return slices.ContainsFunc(c.Spec.Endpoints, func(r record) bool {
		return canonical(r.DNSName) == hostname && slices.Contains(recordTypes, r.RecordType)
	})
}

func recordsFor(hostnames, addresses []string, ttl int32) (records []record) {
	targets := map[string][]string{}
	for _, address := range addresses {
		recordType := "CNAME"
		if ip, err := netip.ParseAddr(address); err == nil && ip.Is4() {
			recordType = "A"
		} else if err == nil {
			recordType = "AAAA"
		}
		targets[recordType] = append(targets[recordType], address)
	}
	for _, hostname := range hostnames {
		for _, recordType := range recordTypes {
			if len(targets[recordType]) > 0 {
				records = append(records, record{hostname, recordType, int64(cmp.Or(ttl, defaultTTL)), targets[recordType]})
			}
		}
	}
	return records
}

// endpoints writes one DNSEndpoint for each application, on the hub. On the sites it would not do: external-dns
// changes only the records that its own TXT records claim, so a dead site's would stay for good.
type endpoints struct {
	// hub reads unstructured objects past the cache.
	hub client.Client
	// watch starts a watch on the kind, which is possible only once the hub has its CRD.
	watch    func() error
	watching sync.Once
	// claiming keeps two applications from taking one name at once.
	claiming sync.Mutex
}

// kindMissing takes NotFound for a CRD that was deleted after the client had seen it.
func kindMissing(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

// publish makes the application's DNSEndpoint say what its status.traffic does.
func (e *endpoints) publish(ctx context.Context, drpc *dr.DRPlacementControl, granted grant) (conditions.Condition, error) {
	key := client.ObjectKeyFromObject(drpc)
	if len(drpc.Status.Traffic.Hostnames) == 0 {
		return conditions.Condition{}, e.remove(ctx, key)
	}
	condition, err := e.write(ctx, drpc, granted)
	if kindMissing(err) {
		return conditions.Stalled(dr.ReasonNoExternalDNS, "the hub does not have the CRD dnsendpoints.externaldns.k8s.io: "+
			"install it with external-dns on the hub and give that --source=crd, or remove spec.traffic.hostnames"), nil
	}
	if err == nil {
		e.watching.Do(func() { err = e.watch() })
	}
	return condition, err
}

func (e *endpoints) write(ctx context.Context, drpc *dr.DRPlacementControl, granted grant) (fault conditions.Condition, _ error) {
	route, endpoint := drpc.Status.Traffic, newEndpoint(client.ObjectKeyFromObject(drpc))
	err := e.hub.Get(ctx, client.ObjectKeyFromObject(endpoint), endpoint)
	exists := err == nil
	if client.IgnoreNotFound(err) != nil {
		return fault, err
	} else if exists && endpoint.GetLabels()[managedByLabel] != managedBy {
		return conditions.Stalled(dr.ReasonHostnameTaken, "DNSEndpoint %s exists, and is not Lifeboat's: delete it, or label it %s=%s to have it overwritten",
			drpc.Name, managedByLabel, managedBy), nil
	}
	hostnames, content := route.Hostnames, contentOf(endpoint)
	if slices.ContainsFunc(hostnames, func(name string) bool { return !content.has(name) }) {
		e.claiming.Lock()
		defer e.claiming.Unlock()
		var all unstructured.UnstructuredList
		all.SetGroupVersionKind(endpointKind.GroupVersion().WithKind(endpointKind.Kind + "List"))
		if err := e.hub.List(ctx, &all); err != nil {
			return fault, err
		}
		hostnames, fault = untaken(hostnames, content, all.Items, granted)
	}
	if records := recordsFor(hostnames, route.Addresses, drpc.Spec.Traffic.RecordTTL); !slices.EqualFunc(records, content.Spec.Endpoints, record.equal) {
		content.Spec.Endpoints = append([]record{}, records...)
		if endpoint.Object["spec"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&content.Spec); err != nil {
			return fault, err
		}
		if exists {
			err = e.hub.Update(ctx, endpoint)
		} else {
			// It has no owner, since the application runs on when its DRPlacementControl is deleted.
			endpoint.SetLabels(map[string]string{managedByLabel: managedBy})
			err = e.hub.Create(ctx, endpoint)
		}
		if err != nil {
			return fault, err
		}
	}
	written := conditions.True(reasonPublished, "DNSEndpoint %s points %s at %s", drpc.Name, strings.Join(hostnames, ", "), route.Cluster)
	if content.Status.ObservedGeneration != endpoint.GetGeneration() {
		written.Message += ", and external-dns has yet to read it"
	}
	return cmp.Or(fault, written), nil
}

// untaken leaves out the names that are another DNSEndpoint's, unless its own has them already. external-dns would follow only one of the two.
func untaken(hostnames []string, own endpointContent, all []unstructured.Unstructured, granted grant) (free []string, fault conditions.Condition) {
	holders := map[string]string{}
	for i := range all {
		content := contentOf(&all[i])
		for _, name := range hostnames {
			if own.has(name) || !content.has(name) {
				continue
			}
			if holders[name] = "a DNSEndpoint of another namespace"; granted.admin || all[i].GetNamespace() == granted.Namespace {
				holders[name] = "DNSEndpoint " + client.ObjectKeyFromObject(&all[i]).String()
			}
		}
	}
	for _, name := range hostnames {
		if holder, taken := holders[name]; taken {
			fault = both(fault, conditions.Stalled(dr.ReasonHostnameTaken, "%s has the host name %s: remove it there, or choose another", holder, name))
		} else {
			free = append(free, name)
		}
	}
	return free, fault
}

// remove deletes an application's DNSEndpoint, if Lifeboat wrote it.
func (e *endpoints) remove(ctx context.Context, key client.ObjectKey) error {
	endpoint := newEndpoint(key)
	err := e.hub.Get(ctx, key, endpoint)
	if err == nil && endpoint.GetLabels()[managedByLabel] == managedBy {
		err = e.hub.Delete(ctx, endpoint, client.Preconditions{UID: new(endpoint.GetUID())})
	}
	if kindMissing(err) {
		return nil
	}
	return err
}
