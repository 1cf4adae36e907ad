package browse

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
)

// window is the range of some content that is asked for. As a writer it takes all of the content, and passes on that range.
type window struct {
	to             io.Writer
	offset, length int64
	// size counts what has been written.
	size int64
}

func (w *window) Write(p []byte) (int, error) {
	within := func(at int64) int64 { return min(max(at-w.size, 0), int64(len(p))) }
	_, err := w.to.Write(p[within(w.offset):within(w.offset+w.length)])
	w.size += int64(len(p))
	return len(p), err
}

// write writes the window's range of what the order asks for, and sets the window's size to that of all of it.
func (d *Download) write(ctx context.Context, source Source, w *window) error {
	switch order := d.Order; {
	case order.Type == lifeboatv1.ContentContents:
		return source.writeContents(ctx, w)
	case order.Type == lifeboatv1.ContentDirectory, order.Type == lifeboatv1.ContentFile:
		return d.writeFromVolume(ctx, source, w)
	case order.Type == lifeboatv1.ContentObject:
		return d.writeObject(ctx, source, w)
	case order.Type != lifeboatv1.ContentDump && order.Type != lifeboatv1.ContentAll:
		return fmt.Errorf("this agent cannot read content of type %s: upgrade the agent", order.Type)
	case source.Dump != nil:
		w.size = source.Dump.Size
		return source.Dump.Copy(ctx, w.to, w.offset, w.length)
	case order.Type == lifeboatv1.ContentDump:
		return download.NotFoundError(source.Noun + " holds no dump: name a file as NAMESPACE/PVC PATH, or an object as KIND/NAME")
	}
	if err := d.Tenant.Check(ctx, tenant.ReadSecrets); err != nil {
		return err
	}
	return source.WriteAll(ctx, w)
}

func (s Source) writeContents(ctx context.Context, to io.Writer) error {
	contents := download.Contents{ID: s.ID, Captured: s.Captured}
	for _, volume := range s.Volumes {
		contents.Volumes = append(contents.Volumes, volume.Volume)
	}
	if s.Dump != nil {
		contents.Dump = &s.Dump.Dump
	}
	err := s.Objects(ctx, func(header archive.Header, _ []byte) {
		contents.Objects = append(contents.Objects, download.Object(header.Ref))
	})
	if err != nil {
		return err
	}
	slices.SortFunc(contents.Objects, func(a, b download.Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
	})
	return json.NewEncoder(to).Encode(contents)
}

// WriteAll writes the dump, or a v1 List with one object a line. It closes the List only if the objects were whole.
func (s Source) WriteAll(ctx context.Context, to io.Writer) error {
	if s.Dump != nil {
		return s.Dump.Copy(ctx, to, 0, s.Dump.Size)
	}
	_, failure := io.WriteString(to, `{"apiVersion":"v1","kind":"List","items":[`)
	separator := "\n"
	err := s.Objects(ctx, func(_ archive.Header, body []byte) {
		if failure == nil {
			_, failure = fmt.Fprintf(to, "%s%s", separator, body)
			separator = ",\n"
		}
	})
	if err = cmp.Or(err, failure); err == nil {
		_, err = io.WriteString(to, "\n]}\n")
	}
	return err
}

func (d *Download) writeFromVolume(ctx context.Context, source Source, w *window) error {
	path, pathErr := url.PathUnescape(d.Order.Path)
	volume, err := source.volume(d.Order.Namespace, d.Order.Name)
	if err = cmp.Or(pathErr, err); err != nil {
		return err
	}
	if volume.Inconsistency != "" {
		d.Warn(volume.Inconsistency)
	}
	files, err := volume.Open(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = files.Close(context.WithoutCancel(ctx)) }()
	if d.Order.Type == lifeboatv1.ContentFile {
		w.size, err = files.Copy(ctx, w.to, path, w.offset, w.length)
		return err
	}
	entries, err := files.List(ctx, path)
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(entries)
}

func (s Source) volume(namespace, name string) (Volume, error) {
	var others []string
	for _, volume := range s.Volumes {
		switch {
		case volume.Namespace != namespace || volume.Name != name:
			others = append(others, volume.Namespace+"/"+volume.Name)
		case volume.NoFiles != "":
			return Volume{}, fmt.Errorf("%s has no files of PVC %s/%s: %s", s.Noun, namespace, name, volume.NoFiles)
		default:
			return volume, nil
		}
	}
	remedy := "it holds no volumes"
	if len(others) > 0 {
		remedy = "choose from " + some(others)
	}
	return Volume{}, download.NotFoundError(fmt.Sprintf("%s has no volume %s/%s: %s", s.Noun, namespace, name, remedy))
}

// some lists a few names for a message.
func some(names []string) string {
	const few = 8
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
