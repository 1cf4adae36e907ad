// Command image packs static programs into container images, with no daemon and
// no base image, and pushes them. It is a module of its own, so that the product
// does not depend on a registry client.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const usage = `usage: image pack ARCHIVE TAG ARCH PROGRAM...
       image push REPOSITORY VERSION ARCHIVE...`

func main() {
	err := errors.New(usage)
	switch args := os.Args[1:]; {
	case len(args) > 4 && args[0] == "pack":
		err = pack(args[1], args[2], args[3], args[4:])
	case len(args) > 3 && args[0] == "push":
		err = push(args[1], args[2], args[3:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func pack(archive, reference, arch string, programs []string) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	image, err := build(arch, tag.TagStr(), programs)
	if err != nil {
		return err
	}
	return tarball.WriteToFile(archive, tag, image)
}

// push writes one index, from which each node picks its architecture.
func push(repository, version string, archives []string) error {
	if !strings.Contains(repository, "/") {
		return fmt.Errorf("%q names no registry: give IMAGE=REGISTRY/REPOSITORY", repository)
	}
	target, err := name.NewRepository(repository)
	if err != nil {
		return fmt.Errorf("give IMAGE with no tag, and the tag as VERSION: %w", err)
	}
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, archive := range archives {
		image, err := tarball.ImageFromPath(archive, nil)
		if err != nil {
			return err
		}
		config, err := image.ConfigFile()
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	tag := target.Tag(version)
	if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	_, err = fmt.Println("pushed", tag)
	return err
}
