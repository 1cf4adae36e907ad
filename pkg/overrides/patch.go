package overrides

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// maxCopied bounds what a JSON patch's copy operations add, since each can double the object.
const maxCopied = 1 << 20

// Patch is one JSON 6902 patch or one strategic merge patch, with its target.
type Patch struct {
	field  string
	target target
	// Either operations or merge is set.
	operations jsonpatch.Patch
	merge      map[string]any
}

// String names the patch's field and its target.
func (p *Patch) String() string { return p.field + " for " + p.target.text }

// Matches reports whether the patch is for the object. A target may name the namespace that the object had before a mapping.
func (p *Patch) Matches(object *unstructured.Unstructured, formerNamespace string) bool {
	return p.target.matches(object, formerNamespace)
}

// Apply returns a patched copy of the object.
func (p *Patch) Apply(object *unstructured.Unstructured) (_ *unstructured.Unstructured, err error) {
	// strategicpatch panics if a merge key is a map or a list, and a user's text must not end the process.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it does not fit the object (%v)", cause)
		}
	}()
	patched := object.DeepCopy()
	if p.merge != nil {
		patched.Object, err = strategicMerge(patched, p.merge)
	} else {
		patched.Object, err = p.applyOperations(patched)
	}
	if err != nil {
		return nil, err
	}
	if annotations, found, _ := unstructured.NestedMap(patched.Object, "metadata", "annotations"); found && len(annotations) == 0 {
		patched.SetAnnotations(nil)
	}
	return patched, nil
}

func (p *Patch) applyOperations(object *unstructured.Unstructured) (patched map[string]any, _ error) {
	// In kustomize every object has annotations, so patches add one without making the map first.
	if object.GetAnnotations() == nil {
		object.SetAnnotations(map[string]string{})
	}
	encoded, err := json.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = maxCopied
	if encoded, err = p.operations.ApplyWithOptions(encoded, options); err != nil {
		return nil, err
	}
	err = utiljson.Unmarshal(encoded, &patched)
	return patched, err
}

// parsePatches returns a patch for each YAML document of an entry.
func parsePatches(field string, entry lifeboatv1.Patch) (patches []*Patch, _ error) {
	documents, err := parseDocuments(entry.Patch)
	switch {
	case err != nil:
		return nil, fmt.Errorf("it is not valid YAML (%w): correct it", err)
	case len(documents) == 0:
		return nil, errors.New("it is empty: write a patch, or remove the entry")
	case len(documents) > 1 && entry.Target != nil:
		return nil, errors.New("it has a target and several YAML documents: give each its own entry")
	}
	for _, document := range documents {
		p := &Patch{field: field}
		switch document := document.(type) {
		case []any:
			if p.operations, err = parseOperations(document); err == nil && entry.Target == nil {
				err = errors.New("a JSON patch needs a target: add one")
			}
		case map[string]any:
			if p.merge, err = parseMerge(document); err == nil && entry.Target == nil {
				p.target, err = targetNamedBy(&unstructured.Unstructured{Object: document})
			}
		default:
			err = errors.New("it is neither a list of JSON patch operations nor a strategic merge patch: write the patch itself, and no file's name")
		}
		if err == nil && entry.Target != nil {
			p.target, err = parseTarget(*entry.Target)
		}
		if err != nil {
			return nil, err
		}
		patches = append(patches, p)
	}
	return patches, nil
}

func parseDocuments(text string) (documents []any, _ error) {
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		raw, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err == nil {
			raw, err = yaml.YAMLToJSONStrict(raw)
		}
		var document any
		if err == nil {
			err = utiljson.Unmarshal(raw, &document)
		}
		if err != nil {
			return nil, err
		}
		if document != nil {
			documents = append(documents, document)
		}
	}
}

var (
	identity  = []string{"", "/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"}
	errNoList = errors.New("it has no operations: write a list such as [{op: replace, path: /spec/replicas, value: 1}]")
)

func parseOperations(list []any) (jsonpatch.Patch, error) {
	if len(list) == 0 {
		return nil, errNoList
	}
	for i, element := range list {
		operation, _ := element.(map[string]any)
		verb, _ := operation["op"].(string)
		path, hasPath := operation["path"].(string)
		switch {
		case !slices.Contains([]string{"add", "remove", "replace", "move", "copy", "test"}, verb):
			return nil, fmt.Errorf("operation %d has the op %.40q: write add, remove, replace, move, copy or test", i+1, verb)
		case !hasPath || (path != "" && path[0] != '/'):
			return nil, fmt.Errorf("operation %d needs a path that begins with a slash, such as /spec/replicas", i+1)
		case verb != "test" && slices.Contains(identity, path):
			return nil, fmt.Errorf("operation %d would change the object's kind, name or namespace: remove it", i+1)
		}
	}
	encoded, err := json.Marshal(list)
	if err != nil {
		return nil, err
	}
	operations, err := jsonpatch.DecodePatch(encoded)
	if err != nil {
		// The library's own message quotes the whole operation, which may hold a Secret's value.
		return nil, errors.New("an operation is incomplete: add and replace need a value, and move and copy need a from")
	}
	return operations, nil
}

// parseMerge returns the patch without the fields that name its object, which kustomize does not apply either.
func parseMerge(document map[string]any) (map[string]any, error) {
	if _, found := document[directive]; found {
		return nil, fmt.Errorf("%s is not supported for a whole object: to keep one from moving, label it %s=true", directive, lifeboatv1.LabelSiteLocal)
	}
	if document["op"] != nil && document["path"] != nil {
		return nil, errNoList
	}
	patch := (&unstructured.Unstructured{Object: document}).DeepCopy()
	for _, path := range identity[1:] {
		unstructured.RemoveNestedField(patch.Object, strings.Split(path[1:], "/")...)
	}
	return patch.Object, nil
}
