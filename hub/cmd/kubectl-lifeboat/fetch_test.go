package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
)

func TestBrowse(t *testing.T) {
	golden(t, lines("backup ls", "backup ls dnoe", "backup ls queued", "backup ls done data", "backup ls done --point=", "backup ls wiki", "backup ls 7-cd-1 shop/data",
		"backup cat wiki --point yesterday cm/a", "backup cat done settings", "backup cat done shop/data log -o log", "backup cat done cm/a --via wset", "restore logs absent")...)
}

// answerer plays the hub, an agent and a store, for one file.
type answerer struct {
	content []byte
	// serve may change what the store gives of a part, and spoil an answer.
	serve func(part []byte) []byte
	spoil func(*lifeboatv1.DownloadRequest)
}

func (a answerer) fetch(t *testing.T) ([]byte, error) {
	g, parts := NewWithT(t), map[string][]byte{}
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(a.serve(parts[r.URL.Path])) }))
	defer store.Close()
	hub := interceptor.NewClient(newHub(t), interceptor.Funcs{Create: func(ctx context.Context, hub client.WithWatch, object client.Object, _ ...client.CreateOption) error {
		request := object.(*lifeboatv1.DownloadRequest)
		spec, size := request.Spec, int64(len(a.content))
		piece := a.content[spec.Offset:min(spec.Offset+spec.Length, size)]
		sealed, err := download.Seal(piece, spec.Recipient)
		g.Expect(err).NotTo(HaveOccurred())
		answer := &lifeboatv1.DownloadAnswer{ID: "one", Size: size, Length: int64(len(piece)), Sealed: sealed, InBucket: len(sealed) > download.MaxInline}
		if answer.InBucket {
			var list download.Parts
			for _, part := range [][]byte{sealed[:len(sealed)/2], sealed[len(sealed)/2:]} {
				path := fmt.Sprintf("/%d", len(parts))
				parts[path], list.Parts = part, append(list.Parts, download.Part{URL: store.URL + path + "?signature=secret", SHA256: fmt.Sprintf("%x", sha256.Sum256(part))})
			}
			text, _ := json.Marshal(list)
			answer.Sealed, _ = download.Seal(text, spec.Recipient)
		}
		if request.Status.Phase, request.Status.Answer = lifeboatv1.PhaseCompleted, answer; a.spoil != nil {
			a.spoil(request)
		}
		return hub.Create(ctx, request)
	}})
	var out bytes.Buffer
	s := &session{plugin: plugin{isTerminal: printer.IsTerminal}, hub: hub, namespace: "shop", log: io.Discard}
	err := s.fetch(t.Context(), lifeboatv1.DownloadRequestSpec{BackupName: "done"}, 0, &out)
	g.Expect(downloads.all(t.Context(), s, "")).To(BeEmpty(), "each request is deleted")
	g.Expect(bytes.HasPrefix(a.content, out.Bytes())).To(BeTrue(), "no wrong byte is written")
	return out.Bytes(), err
}

func TestAFetchSucceedsOnlyWithEveryByte(t *testing.T) {
	noise := make([]byte, 2<<20)
	_, _ = rand.Read(noise)
	large := append(bytes.Clone(noise), make([]byte, download.MaxThroughHub)...)
	whole, short, served := func(part []byte) []byte { return part }, func(part []byte) []byte { return part[1:] }, 0
	expiring := func(part []byte) []byte {
		if served++; served > 1 && served < 5 {
			return nil
		}
		return part
	}
	for name, c := range map[string]struct {
		answerer
		failure string
	}{
		"an empty file":                    {answerer{}, ""},
		"several ranges":                   {answerer{content: large, serve: whole}, ""},
		"parts that expire meanwhile":      {answerer{content: large, serve: expiring}, ""},
		"a bad store, and a small file":    {answerer{content: noise, serve: short}, ""},
		"a bad store, and a large file":    {answerer{content: large, serve: short}, "can't go through the hub"},
		"an answer that is cut short":      {answerer{content: noise[:200<<10], spoil: func(r *lifeboatv1.DownloadRequest) { r.Status.Answer.Sealed = r.Status.Answer.Sealed[:150<<10] }}, "bytes were read"},
		"an answer with less than it says": {answerer{content: noise[:10], spoil: func(r *lifeboatv1.DownloadRequest) { r.Status.Answer.Length, r.Status.Answer.Size = 11, 11 }}, "only 10 of 11"},
		"a backup that is replaced":        {answerer{content: large, serve: whole, spoil: func(r *lifeboatv1.DownloadRequest) { r.Status.Answer.ID = fmt.Sprint(r.Spec.Offset) }}, "was replaced"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			got, err := c.fetch(t)
			if c.failure != "" {
				g.Expect(err).To(MatchError(And(ContainSubstring(c.failure), Not(ContainSubstring("secret")))))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(len(got)).To(Equal(len(c.content)))
		})
	}
}
