package main

import (
	"io"
	"os"

	"sigs.k8s.io/yaml"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// maxPatchesFile is more than a Restore can hold.
const maxPatchesFile = 1 << 20

// readPatches reads a file that holds what a Restore's spec.patches would.
func readPatches(name string) (patches []lifeboatv1.Patch, _ error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fail(exitUsage, "--patches: %v", err)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxPatchesFile+1))
	switch {
	case err != nil:
		return nil, fail(exitUsage, "--patches: %v", err)
	case len(text) > maxPatchesFile:
		return nil, fail(exitUsage, "--patches: %s is larger than 1 MiB", name)
	}
	if err := yaml.UnmarshalStrict(text, &patches); err != nil {
		return nil, fail(exitUsage, "--patches: %s must be a list whose entries have a patch and perhaps a target: %v", name, err)
	}
	if len(patches) == 0 {
		return nil, fail(exitUsage, "--patches: %s has no patches: write some, or leave the flag out", name)
	}
	return patches, nil
}
