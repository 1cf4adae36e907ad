// Package checkout finds the repository's bin/ and deploy/ from a test or from a binary in bin/.
package checkout

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

const module = "github.com/lifeboat-dr/lifeboat"

// Root is the absolute path of the repository.
type Root string

// Find looks above the running executable, and then above the working directory.
func Find() (Root, error) {
	for _, locate := range []func() (string, error){os.Executable, os.Getwd} {
		start, err := locate()
		if err != nil {
			continue
		}
		for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if mod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil && modfile.ModulePath(mod) == module {
				return Root(dir), nil
			}
		}
	}
	return "", errors.New("cannot find Lifeboat's repository: run this from inside it")
}

// Bin is the path of bin/ or of something in it. An absolute path stands for itself.
func (r Root) Bin(elem ...string) string {
	if path := filepath.Join(elem...); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(string(r), "bin", filepath.Join(elem...))
}

// Deploy is the path of deploy/ or of something in it.
func (r Root) Deploy(elem ...string) string {
	return filepath.Join(string(r), "deploy", filepath.Join(elem...))
}

// OCMCRDs is the directory of Open Cluster Management's CRDs, which a hub needs.
func (r Root) OCMCRDs() string { return r.Bin("crds", "ocm") }

// StorageCRDs is the directory of the csi-addons and snapshot CRDs, which a site may have.
func (r Root) StorageCRDs() string { return r.Bin("crds", "storage") }

// Require fails unless bin/ holds each of the names.
func (r Root) Require(names ...string) error {
	for _, name := range names {
		if _, err := os.Stat(r.Bin(name)); err != nil {
			return fmt.Errorf("%s is missing: run make build, or run make test for the tests", r.Bin(name))
		}
	}
	return nil
}
