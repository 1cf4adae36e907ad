package doctor

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

// source is a kind in the bundle. Secrets and ManifestWorks are never read.
type source struct {
	version schema.GroupVersion
	kinds   []string
	options []client.ListOption
}

func sources() []source {
	eventsOf := func(group schema.GroupVersion) source {
		return source{schema.GroupVersion{Version: "v1"}, []string{"Event"}, []client.ListOption{client.MatchingFields{"involvedObject.apiVersion": group.String()}}}
	}
	return []source{
		{version: schema.GroupVersion(clusterv1.GroupVersion), kinds: []string{"ManagedCluster"}},
		{version: dr.GroupVersion, kinds: []string{"DRCluster", "DRPolicy", "DRPlacementControl"}},
		{version: lifeboatv1.GroupVersion, kinds: []string{"BackupBucket", "Backup", "BackupSchedule", "Restore", "DRDrill", "DRPlan"}},
		{version: viewv1.GroupVersion, kinds: []string{"ManagedClusterView"}},
		eventsOf(dr.GroupVersion), eventsOf(lifeboatv1.GroupVersion),
	}
}

// withheld are the fields, at any depth, that hold a sealed secret or a save of the hub, or where people put passwords.
var withheld = []string{"sealed", "data", "annotations", "command", "dumpCommand", "loadCommand", "recipeParameters"}

// WriteBundle writes a zip file of the findings and Lifeboat's objects. A kind that can't be read is named in it.
func WriteBundle(ctx context.Context, hub client.Reader, findings []Finding, out io.Writer) error {
	objects, unread := map[string][]map[string]any{}, []string{}
	for _, source := range sources() {
		for _, kind := range source.kinds {
			var found unstructured.UnstructuredList
			found.SetGroupVersionKind(source.version.WithKind(kind + "List"))
			if err := hub.List(ctx, &found, source.options...); err != nil {
				unread = append(unread, fmt.Sprintf("%s: %v", kind, err))
			}
			for _, object := range slices.DeleteFunc(found.Items, foreignView) {
				scrub(object.Object)
				objects[kind] = append(objects[kind], object.Object)
			}
		}
	}
	bundle := zip.NewWriter(out)
	add := func(name string, value any) error {
		file, err := bundle.CreateHeader(&zip.FileHeader{Name: strings.ToLower(name) + ".yaml", Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return err
		}
		return printer.YAML(file, value)
	}
	err := errors.Join(ctx.Err(), add("findings", findings), add("unread", unread))
	for kind, items := range objects {
		err = errors.Join(err, add(kind, items))
	}
	return errors.Join(err, bundle.Close())
}

// foreignView reports whether a view is another product's, which may show anything.
func foreignView(object unstructured.Unstructured) bool {
	group, _, _ := unstructured.NestedString(object.Object, "spec", "scope", "apiGroup")
	return object.GetKind() == "ManagedClusterView" && group != dr.GroupVersion.Group && group != lifeboatv1.GroupVersion.Group
}

func scrub(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			scrub(item)
		}
	case map[string]any:
		delete(value, "managedFields")
		for key, field := range value {
			if scrub(field); slices.Contains(withheld, key) {
				value[key] = "(withheld)"
			}
		}
	}
}
