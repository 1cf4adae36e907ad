package resources

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// conversionTimeout keeps a conversion webhook that hangs from holding up a capture.
const conversionTimeout = 5 * time.Second

// conversion is zero for a kind with one version, and if the CRD can't be read. The kind is then captured in its preferred version alone.
func (s *lister) conversion(ctx context.Context, kind kube.Kind) kube.Conversion {
	if !rewrite.Custom(kind.Group) || len(s.catalog.Versions(kind.GroupKind())) < 2 {
		return kube.Conversion{}
	}
	found, _ := s.client.Conversion(ctx, s.catalog, kind)
	return found
}

// asStored returns the kind in the version in which its objects are stored. That one can be read while its
// conversion webhook is down, as the application's own is once a relocation has stopped it.
func (s *lister) asStored(ctx context.Context, kind kube.Kind) kube.Kind {
	if stored, served := s.catalog.Served(kind.GroupKind().WithVersion(s.conversion(ctx, kind).Storage)); served {
		return stored
	}
	return kind
}

// addVersions adds the object's other versions to its header, for a target that does not serve the one in which it was read.
func (c *capture) addVersions(ctx context.Context, kind kube.Kind, live *unstructured.Unstructured, header *archive.Header) {
	conversion := c.conversion(ctx, kind)
	if conversion.Storage == "" {
		return
	}
	others := slices.DeleteFunc(c.catalog.Versions(kind.GroupKind()), func(version string) bool { return version == kind.Version })
	if !conversion.Webhook {
		header.Alike = others
		return
	}
	header.Converted = map[string]json.RawMessage{}
	for _, version := range others {
		if body := c.convert(ctx, kind.GroupKind().WithVersion(version), live); body != nil {
			header.Converted[version] = body
		}
	}
}

// convert returns nil if the webhook is down, the object has changed meanwhile, or it has overrides that could not be undone in that version.
func (c *capture) convert(ctx context.Context, to schema.GroupVersionKind, live *unstructured.Unstructured) json.RawMessage {
	if c.unconvertible.Has(to) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, conversionTimeout)
	defer cancel()
	kind, _ := c.catalog.Served(to)
	object, err := c.client.Get(ctx, kind, live.GetNamespace(), live.GetName())
	if err != nil {
		c.unconvertible.Insert(to)
		return nil
	}
	if object.GetResourceVersion() != live.GetResourceVersion() {
		return nil
	}
	if c.mutate != nil && (object.GetAnnotations()[rewrite.PatchedVersionAnnotation] != "" || c.mutate(object) != nil) {
		return nil
	}
	rewrite.Portable(object)
	body, _ := json.Marshal(object.Object) // It was JSON a moment ago.
	return body
}

// asPatched returns a custom resource in the version in which overrides were applied to it, since only there can they be undone.
func (c *capture) asPatched(ctx context.Context, kind kube.Kind, live *unstructured.Unstructured) (kube.Kind, *unstructured.Unstructured, error) {
	version := live.GetAnnotations()[rewrite.PatchedVersionAnnotation]
	if version == "" || version == kind.Version || !c.conversion(ctx, kind).Webhook {
		return kind, live, nil
	}
	patched, served := c.catalog.Served(kind.GroupKind().WithVersion(version))
	if !served {
		return kind, nil, fmt.Errorf("its overrides were applied in version %s, which this cluster no longer serves: "+
			"remove its overrides.lifeboat.io annotations, which makes the present values the application's own", version)
	}
	object, err := c.client.Get(ctx, patched, live.GetNamespace(), live.GetName())
	return patched, object, err
}

// InServedVersion returns the object in the first of its versions that a cluster serves, or else as it was read.
func InServedVersion(catalog *kube.Catalog, header archive.Header, body []byte) (archive.Header, []byte) {
	for _, version := range header.Versions() {
		if _, served := catalog.Served(header.GroupKind().WithVersion(version)); !served {
			continue
		}
		if converted := header.Converted[version]; converted != nil {
			body = converted
		}
		header.Version = version
		break
	}
	return header, body
}
