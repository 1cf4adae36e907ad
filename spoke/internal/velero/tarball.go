package velero

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
)

const (
	// maxTarballBytes bounds all files of a tarball together. It has each object at least twice.
	maxTarballBytes = 16 << 30
	// maxObjects bounds the names that a walk remembers.
	maxObjects = 1_000_000
	maxName    = 1024
)

// stored is one object of a tarball.
type stored struct {
	archive.Item
	object *unstructured.Unstructured
	// text is the object as JSON.
	text []byte
}

// resourceAt returns the plural of the kind whose object a tarball has at a path, in the version that the cluster preferred:
// resources/PLURAL.GROUP/namespaces/NAMESPACE/NAME.json or resources/PLURAL.GROUP/cluster/NAME.json. It is empty for any other
// path, such as those with a version after the group, which repeat the object.
func resourceAt(name string) string {
	parts := strings.Split(strings.TrimPrefix(name, "./"), "/")
	scoped := (len(parts) == 4 && parts[2] == "cluster") || (len(parts) == 5 && parts[2] == "namespaces")
	if !scoped || parts[0] != "resources" || !strings.HasSuffix(name, ".json") {
		return ""
	}
	plural, _, _ := strings.Cut(parts[1], ".")
	return plural
}

// walk visits each object of an unpacked tarball once.
func walk(unpacked io.Reader, visit func(stored) error) error {
	files, seen := tar.NewReader(unpacked), sets.New[archive.Ref]()
	for {
		header, err := files.Next()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a download that broke off, and not the end of the archive.
			return nil
		} else if err != nil {
			return err
		}
		resource := resourceAt(header.Name)
		if resource == "" || resource == "events" || header.Typeflag != tar.TypeReg {
			continue
		}
		found, err := decode(files, header.Size, resource)
		if err != nil {
			return fmt.Errorf("%.120q: %w", header.Name, err)
		}
		if seen.Has(found.Ref) {
			continue
		}
		if seen.Insert(found.Ref); seen.Len() > maxObjects {
			return fmt.Errorf("it has more than %d objects", maxObjects)
		}
		if err := visit(found); err != nil {
			return err
		}
	}
}

// decode names an object by its content, since Velero shortens a long name in a path.
func decode(file io.Reader, size int64, resource string) (stored, error) {
	if size >= archive.MaxLine {
		return stored{}, fmt.Errorf("it is larger than %d MiB", archive.MaxLine>>20)
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(file, text); err != nil {
		return stored{}, err
	}
	return parse(text, resource)
}

func parse(text []byte, resource string) (stored, error) {
	object := &unstructured.Unstructured{}
	// The decoder's error may quote a Secret.
	if utiljson.Unmarshal(text, &object.Object) != nil {
		return stored{}, errors.New("it is not a JSON object")
	}
	kind, namespace, name := object.GroupVersionKind(), object.GetNamespace(), object.GetName()
	if kind.Kind == "" || kind.Version == "" || name == "" || len(kind.String())+len(name) > maxName ||
		len(content.IsPathSegmentName(name)) > 0 || (namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0) {
		return stored{}, errors.New("it has no valid kind, namespace and name")
	}
	return stored{object: object, text: text, Item: archive.Item{
		Ref:     archive.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name},
		Version: kind.Version, Resource: resource, UID: object.GetUID(), Labels: object.GetLabels(), Owners: object.GetOwnerReferences(),
	}}, nil
}
