// Package overrides parses registries and kustomize's patches, and applies them to one image or object. It does no I/O.
package overrides

import (
	"fmt"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// Rules are overrides that were found to be valid.
type Rules struct {
	Registries Registries
	Patches    []*Patch
}

// Parse checks all that can be checked without the objects. Its error begins with the name of the field.
func Parse(spec lifeboatv1.Overrides) (rules Rules, err error) {
	if rules.Registries, err = parseRegistries(spec.Registries); err != nil {
		return Rules{}, err
	}
	for i, entry := range spec.Patches {
		field := fmt.Sprintf("patches[%d]", i)
		patches, err := parsePatches(field, entry)
		if err != nil {
			return Rules{}, fmt.Errorf("%s: %w", field, err)
		}
		rules.Patches = append(rules.Patches, patches...)
	}
	return rules, nil
}
