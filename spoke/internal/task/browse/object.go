package browse

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lifeboat-dr/lifeboat/pkg/download"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// writeObject reads all objects before it writes one, since only their end proves them whole.
func (d *Download) writeObject(ctx context.Context, source Source, to io.Writer) error {
	var (
		order  = d.Order
		named  []archive.Header
		bodies = map[archive.Ref][]byte{}
	)
	err := source.Objects(ctx, func(header archive.Header, body []byte) {
		if strings.EqualFold(header.Name, order.Name) {
			named, bodies[header.Ref] = append(named, header), slices.Clone(body)
		}
	})
	if err != nil {
		return err
	}
	ofKind, err := d.Objects.KindMatcher(ctx, order.Kind, named)
	if err != nil {
		return err
	}
	found, err := source.pick(download.Object{Namespace: order.Namespace, Kind: order.Kind, Name: order.Name}, named, ofKind)
	if err == nil && found.Group == "" && found.Kind == "Secret" {
		err = d.Tenant.Check(ctx, tenant.ReadSecrets)
	}
	if err == nil {
		_, err = to.Write(bodies[found])
	}
	return err
}

// pick chooses what was typed from the objects of that name. As for kubectl, a kind of Kubernetes' own wins over a custom one.
func (s Source) pick(typed download.Object, named []archive.Header, ofKind func(archive.Header) bool) (archive.Ref, error) {
	where := func(headers []archive.Header, keep func(archive.Header) bool) []archive.Header {
		return slices.DeleteFunc(slices.Clone(headers), func(h archive.Header) bool { return !keep(h) })
	}
	matches := where(named, func(h archive.Header) bool {
		return ofKind(h) && (typed.Namespace == "" || h.Namespace == "" || h.Namespace == typed.Namespace)
	})
	if exact := where(matches, func(h archive.Header) bool { return h.Name == typed.Name }); len(exact) > 0 {
		matches = exact
	}
	if builtIn := where(matches, func(h archive.Header) bool { return !rewrite.Custom(h.Group) }); len(builtIn) > 0 &&
		!slices.ContainsFunc(matches, func(h archive.Header) bool { return h.Namespace != matches[0].Namespace }) {
		matches = builtIn
	}
	switch {
	case len(matches) == 1:
		return matches[0].Ref, nil
	case len(matches) > 1:
		return archive.Ref{}, fmt.Errorf("%s has %d objects that %s could mean: choose from %s", s.Noun, len(matches), typed, namesOf(matches))
	}
	remedy := "backup ls lists those that it has"
	switch {
	case slices.ContainsFunc(s.Volumes, func(v Volume) bool { return v.Namespace+"/"+v.Name == typed.String() }):
		remedy = "that is a volume, so add the path of a file"
	case slices.ContainsFunc(s.Volumes, func(v Volume) bool { return v.Namespace == typed.Namespace && v.Name == typed.Kind }):
		remedy = "for a file of that volume, put a space before its path"
	case len(named) > 0:
		remedy = "of that name it has " + namesOf(named)
	}
	return archive.Ref{}, download.NotFoundError(fmt.Sprintf("%s has no object %s: %s", s.Noun, typed, remedy))
}

func namesOf(headers []archive.Header) string {
	var names []string
	for _, header := range headers {
		names = append(names, download.Object(header.Ref).String())
	}
	return some(names)
}
