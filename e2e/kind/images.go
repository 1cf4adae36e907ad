package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// loadArchive gives an archive's image to Docker, and returns its name.
func (l *lab) loadArchive(ctx context.Context, archive string) (string, error) {
	text, err := l.output(ctx, "", "docker", "load", "--quiet", "--input", archive)
	if err != nil {
		return "", err
	}
	_, image, found := strings.Cut(text, "Loaded image: ")
	if !found {
		return "", fmt.Errorf("%s holds no named image: docker printed %q", archive, text)
	}
	return strings.TrimSpace(image), nil
}

// distribute puts one of Docker's images on the clusters' nodes. It is tagged by its content and a suffix, so that a new build replaces the pods.
func (l *lab) distribute(ctx context.Context, image, repository, suffix string, to []cluster) (tag string, _ error) {
	id, err := l.output(ctx, "", "docker", "image", "inspect", "--format={{slice .Id 7 19}}", image)
	if err != nil {
		return "", err
	}
	tag = "kind-" + strings.TrimSpace(id) + suffix
	if err := l.run(ctx, "docker", "tag", image, repository+":"+tag); err != nil {
		return "", err
	}
	return tag, each(to, func(c cluster) error {
		return l.run(ctx, "kind", "load", "docker-image", "--name", c.kindName(), repository+":"+tag)
	})
}

// imageField matches an image in a pod, and in the objects of OCM's operators.
var imageField = regexp.MustCompile(`(?m)(?:image|PullSpec): "?([^"\s]+)"?$`)

// preload gives a node those images of some objects that Docker has. The node pulls any other.
func (l *lab) preload(ctx context.Context, on cluster, objects string) error {
	known, err := l.output(ctx, "", "docker", "images", "--format={{.Repository}}:{{.Tag}}")
	if err != nil {
		return err
	}
	var images []string
	for _, match := range imageField.FindAllStringSubmatch(objects, -1) {
		if image := match[1]; slices.Contains(strings.Fields(known), image) && !slices.Contains(images, image) {
			images = append(images, image)
		}
	}
	if len(images) == 0 {
		return nil
	}
	return l.run(ctx, "kind", append([]string{"load", "docker-image", "--name", on.kindName()}, images...)...)
}

// writerImages returns the applications' image, and one that differs only in running as root.
func (l *lab) writerImages(ctx context.Context) (unprivileged, root string, _ error) {
	const repository, asRoot = "lifeboat-writer", "lifeboat-writer:root"
	built, err := l.loadArchive(ctx, l.root.Bin("writer.tar"))
	if err != nil {
		return "", "", err
	}
	if _, err := l.output(ctx, "FROM "+built+"\nUSER 0\n", "docker", "build", "--quiet", "--tag", asRoot, "-"); err != nil {
		return "", "", err
	}
	if unprivileged, err = l.distribute(ctx, built, repository, "", spokes); err != nil {
		return "", "", err
	}
	root, err = l.distribute(ctx, asRoot, repository, "", spokes)
	return repository + ":" + unprivileged, repository + ":" + root, err
}
