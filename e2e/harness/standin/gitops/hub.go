package gitops

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

const (
	decisionLabel = "cluster.open-cluster-management.io/placement"
	probeTimeout  = 10 * time.Second
)

var (
	configMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}
	rules      = schema.GroupVersionResource{Group: "apps.open-cluster-management.io", Version: "v1", Resource: "placementrules"}
	decisions  = schema.GroupVersionResource{Group: "cluster.open-cluster-management.io", Version: "v1beta1", Resource: "placementdecisions"}
)

// hubCache is the hub as one unbroken connection shows it.
type hubCache struct {
	sources, rules, decisions cache.SharedIndexInformer
	// inventories is the directory that lists what was deployed for this hub.
	inventories string
}

// identify tells a hub from one that replaced it at the same address.
func identify(ctx context.Context, config *rest.Config) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	hub, err := dynamic.NewForConfig(config)
	if err != nil {
		return "", err
	}
	system, err := hub.Resource(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}).Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return string(system.GetUID()), nil
}

// watchHub fills a cache until ctx ends, and calls changed with the namespace of every change.
func watchHub(ctx context.Context, config *rest.Config, changed func(namespace string)) (*hubCache, error) {
	hub, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	inform := func(resource schema.GroupVersionResource, selector string) cache.SharedIndexInformer {
		return dynamicinformer.NewFilteredDynamicInformer(hub, resource, "", 0,
			cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc},
			func(options *metav1.ListOptions) { options.LabelSelector = selector }).Informer()
	}
	h := &hubCache{sources: inform(configMaps, PlacementLabel), rules: inform(rules, ""), decisions: inform(decisions, "")}
	notify := byNamespace(changed)
	for _, informer := range []cache.SharedIndexInformer{h.sources, h.rules, h.decisions} {
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, object any) { notify(object) },
		})
		if err != nil {
			return nil, err
		}
		go informer.RunWithContext(ctx)
	}
	return h, nil
}

func byNamespace(changed func(namespace string)) func(object any) {
	return func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			changed(name.Namespace)
		}
	}
}

func (h *hubCache) synced() bool {
	return h.sources.HasSynced() && h.rules.HasSynced() && h.decisions.HasSynced()
}

// placed returns the namespace's ConfigMaps whose placement names the site.
func (h *hubCache) placed(namespace, site string) []*unstructured.Unstructured {
	var here []string
	for _, rule := range within(h.rules, namespace) {
		if names(rule, site) {
			here = append(here, rule.GetName())
		}
	}
	for _, decision := range within(h.decisions, namespace) {
		if names(decision, site) {
			here = append(here, decision.GetLabels()[decisionLabel])
		}
	}
	return slices.DeleteFunc(within(h.sources, namespace), func(source *unstructured.Unstructured) bool {
		return !slices.Contains(here, source.GetLabels()[PlacementLabel])
	})
}

func within(informer cache.SharedIndexInformer, namespace string) (objects []*unstructured.Unstructured) {
	items, _ := informer.GetIndexer().ByIndex(cache.NamespaceIndex, namespace) // fails only for an unknown index
	for _, item := range items {
		if object, ok := item.(*unstructured.Unstructured); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// names reads status.decisions, which both placement kinds spell alike.
func names(placement *unstructured.Unstructured, site string) bool {
	entries, _, _ := unstructured.NestedSlice(placement.Object, "status", "decisions")
	return slices.ContainsFunc(entries, func(entry any) bool {
		fields, _ := entry.(map[string]any)
		return fields["clusterName"] == site
	})
}

// serves reports whether the hub answers and has the placement kinds.
func serves(ctx context.Context, hub discovery.DiscoveryInterface) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	for _, resource := range []schema.GroupVersionResource{rules, decisions} {
		if hub.RESTClient().Get().AbsPath("/apis", resource.Group, resource.Version).Do(ctx).Error() != nil {
			return false
		}
	}
	return true
}
