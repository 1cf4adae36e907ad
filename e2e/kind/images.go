package main

import (
	"context"
	"fmt"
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

// distribute puts an archive's image on the clusters' nodes. It is tagged by its content and a suffix, so that a new build replaces the pods.
func (l *lab) distribute(ctx context.Context, archive, repository, suffix string, to []cluster) (tag string, _ error) {
	image, err := l.loadArchive(ctx, archive)
	if err != nil {
		return "", err
	}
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
