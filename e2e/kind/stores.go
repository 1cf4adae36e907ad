package main

import (
	"archive/tar"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"
)

// storeDir is the one directory that the image's user can write.
const storeDir = "/tmp"

// startStores runs an S3 server for each spoke, outside the clusters and on their network.
func (l *lab) startStores(ctx context.Context) error {
	image, err := l.loadArchive(ctx, l.root.Bin("versitygw.tar"))
	if err != nil {
		return err
	}
	return each(spokes, func(site cluster) error {
		if exists, err := l.hasStore(ctx, site); err != nil {
			return err
		} else if exists {
			return l.run(ctx, "docker", "start", site.store())
		}
		return l.run(ctx, "docker", "run", "--detach", "--name", site.store(), "--network=kind", "--volume", storeDir,
			"--env=ROOT_ACCESS_KEY_ID="+rand.Text(), "--env=ROOT_SECRET_ACCESS_KEY="+rand.Text(),
			image, "versitygw", "--port=:7070", "--keep-alive", "--quiet", "posix", storeDir)
	})
}

func (l *lab) hasStore(ctx context.Context, site cluster) (bool, error) {
	return l.lists(ctx, site.store(), "docker", "ps", "--all", "--format={{.Names}}")
}

func (l *lab) removeStore(ctx context.Context, site cluster) error {
	if exists, err := l.hasStore(ctx, site); err != nil || !exists {
		return err
	}
	return l.run(ctx, "docker", "rm", "--force", "--volumes", site.store())
}

// addFleet tells the hub of the stores and pairs the spokes.
func (l *lab) addFleet(ctx context.Context) error {
	err := each(spokes, func(site cluster) error {
		keys, err := l.output(ctx, "", "docker", "inspect", "--format={{range .Config.Env}}{{println .}}{{end}}", site.store())
		if err != nil {
			return err
		}
		args := []string{"secret", "generic", string(site) + "-s3", "--namespace", system, "--dry-run=client", "--output=yaml"}
		for _, variable := range strings.Fields(keys) {
			if key, ok := strings.CutPrefix(variable, "ROOT_"); ok {
				args = append(args, "--from-literal=AWS_"+key)
			}
		}
		secret, err := l.kubectl(ctx, hub, "create", args...)
		if err != nil {
			return err
		}
		return l.apply(ctx, hub, secret)
	})
	if err != nil {
		return err
	}
	if err := l.apply(ctx, hub, manifest("fleet", nil)); err != nil {
		return err
	}
	if err := l.await(ctx, hub, "condition=Ready", "backupbucket/east", "backupbucket/west"); err != nil {
		return err
	}
	return l.await(ctx, hub, "condition=Validated", "drpolicy/east-west")
}

// storedFiles lists a store's disk, which needs neither Lifeboat nor a route to the container.
func (l *lab) storedFiles(ctx context.Context, site cluster) (names []string, _ error) {
	archive, err := l.output(ctx, "", "docker", "cp", site.store()+":"+storeDir+"/lifeboat", "-")
	if err != nil {
		return nil, err
	}
	for reader := tar.NewReader(strings.NewReader(archive)); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return names, nil
		} else if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg {
			names = append(names, header.Name)
		}
	}
}
