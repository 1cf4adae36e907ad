package main

import (
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func TestEachArchitectureGetsItsOwnImage(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, arches := t.TempDir(), []string{"amd64", "arm64"}
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("HOME", dir)
	var archives []string
	for _, arch := range arches {
		program, archive := filepath.Join(dir, "program"), filepath.Join(dir, arch+".tar")
		must(os.WriteFile(program, []byte(arch), 0o600))
		must(pack(archive, "lifeboat:1.2.3", arch, []string{program}))
		archives = append(archives, archive)
	}
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository := strings.TrimPrefix(server.URL, "http://") + "/lifeboat"
	must(push(repository, "1.2.3", archives))
	if push(repository+":latest", "1.2.3", archives) == nil {
		t.Error("a repository with a tag was taken")
	}

	tag, err := name.NewTag(repository + ":1.2.3")
	must(err)
	for _, arch := range arches {
		image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		must(err)
		must(validate.Image(image))
		config, err := image.ConfigFile()
		must(err)
		if config.Architecture != arch || config.Config.User != "65532:65532" {
			t.Errorf("the image for %s is for %s, and runs as %q", arch, config.Architecture, config.Config.User)
		}
	}
}
