package main

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

const programDir = "usr/bin"

type entry struct {
	name    string
	mode    int64
	content []byte // nil for a directory
}

// build returns an image of one layer. It holds no time stamp, so the same programs give the same digest.
func build(arch, version string, programs []string) (v1.Image, error) {
	entries := []entry{
		{name: "etc", mode: 0o755},
		{name: "etc/passwd", mode: 0o644, content: []byte("root:x:0:0::/tmp:\nlifeboat:x:65532:65532::/tmp:\n")},
		{name: "tmp", mode: 0o1777},
		{name: "usr", mode: 0o755},
		{name: programDir, mode: 0o755},
	}
	for _, program := range programs {
		content, err := os.ReadFile(program)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{path.Join(programDir, filepath.Base(program)), 0o755, content})
	}
	layer, err := layerOf(entries)
	if err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			// Only a number lets the kubelet check runAsNonRoot.
			User: "65532:65532",
			Env:  []string{"PATH=/" + programDir, "HOME=/tmp"},
			Cmd:  []string{filepath.Base(programs[0]), "--version"},
			Labels: map[string]string{
				"org.opencontainers.image.title":    "Lifeboat",
				"org.opencontainers.image.version":  version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

func layerOf(entries []entry) (v1.Layer, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, e := range entries {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: e.name, Mode: e.mode, Size: int64(len(e.content))}
		if e.content == nil {
			header.Typeflag, header.Name = tar.TypeDir, e.name+"/"
		}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(e.content); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}
