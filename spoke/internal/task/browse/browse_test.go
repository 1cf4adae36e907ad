package browse

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

func header(group, kind, namespace, name string) archive.Header {
	return archive.Header{Item: archive.Item{Ref: archive.Ref{Group: group, Kind: kind, Namespace: namespace, Name: name}}}
}

func TestAWindowPassesOnOnlyItsRange(t *testing.T) {
	for want, r := range map[string][2]int64{"abcdefghi": {0, 99}, "cdefg": {2, 5}, "def": {3, 3}, "": {9, 1}} {
		var got strings.Builder
		w := &window{to: &got, offset: r[0], length: r[1]}
		for _, piece := range []string{"abc", "", "def", "ghi"} {
			_, _ = w.Write([]byte(piece))
		}
		if got.String() != want || w.size != 9 {
			t.Errorf("range %v gave %q of %d bytes", r, got.String(), w.size)
		}
	}
}

func TestAnObjectIsPickedOnlyIfThereIsNoDoubt(t *testing.T) {
	g, source := NewWithT(t), Source{Noun: "the backup", Volumes: []Volume{{Volume: download.Volume{Namespace: "shop", Name: "web"}}}}
	named := []archive.Header{header("serving.knative.dev", "Service", "shop", "web"), header("", "Service", "shop", "web"), header("serving.knative.dev", "Service", "blog", "web")}
	pick := func(namespace, kind string) (archive.Ref, error) {
		return source.pick(download.Object{Namespace: namespace, Kind: kind, Name: "web"}, named, func(h archive.Header) bool { return h.Kind == kind })
	}
	g.Expect(pick("shop", "Service")).To(Equal(named[1].Ref))
	g.Expect(pick("blog", "Service")).To(Equal(named[2].Ref))
	g.Expect(pick("", "Service")).Error().To(MatchError(ContainSubstring("3 objects")))
	g.Expect(pick("", "Secret")).Error().To(MatchError(ContainSubstring("of that name it has shop/Service.serving.knative.dev/web")))
	g.Expect(pick("", "shop")).Error().To(MatchError(ContainSubstring("add the path of a file")))
	g.Expect(pick("shop", "web")).Error().To(MatchError(ContainSubstring("put a space before its path")))
}

func TestATenantsPartTellsOfNoOtherNamespace(t *testing.T) {
	g := NewWithT(t)
	whole := Source{
		Lacks: "a hook failed in bank", Dump: &Dump{Dump: download.Dump{Namespace: "bank"}},
		Volumes: []Volume{{Volume: download.Volume{Namespace: "bank", Name: "data"}}, {Volume: download.Volume{Namespace: "shop", Name: "data", Inconsistency: "with bank/data"}}},
		Objects: func(_ context.Context, visit func(archive.Header, []byte)) error {
			for _, h := range []archive.Header{header("", "Namespace", "", "bank"), header("", "Secret", "bank", "key"), header("", "Secret", "shop", "key"), header("", "Node", "", "bank-1")} {
				visit(h, []byte(h.String()))
			}
			return nil
		},
	}
	part, shown := whole.partOf("shop", true), &bytes.Buffer{}
	g.Expect(part.writeContents(t.Context(), shown)).To(Succeed())
	g.Expect(part.WriteAll(t.Context(), shown)).To(Succeed())
	g.Expect(shown.String() + part.Lacks).To(And(ContainSubstring("Secret shop/key"), ContainSubstring("an administrator"), Not(ContainSubstring("bank"))))
	g.Expect(part.volume("bank", "data")).Error().To(MatchError(HaveSuffix("choose from shop/data")))
}

func TestAPointSaysWhyAMirrorHasNoFiles(t *testing.T) {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}}
	point := ofPoint(nil, "shop", &recoverypoint.Record{Volumes: []recoverypoint.Volume{{Method: dr.MethodStorage, Claim: claim}}})
	NewWithT(t).Expect(point.volume("shop", "data")).Error().To(MatchError(ContainSubstring("it is mirrored by its storage")))
}

func TestOnlyOwnAndAbandonedPartsAreDeleted(t *testing.T) {
	now := time.Now()
	parts := []objectstore.Object{
		{Key: partsOf("a") + "1", Modified: now}, {Key: partsOf("ab") + "1", Modified: now.Add(-time.Hour)}, {Key: partsOf("c") + "1", Modified: now.Add(-4 * time.Hour)},
	}
	NewWithT(t).Expect(unneeded(parts, "a", now)).To(HaveExactElements(parts[0].Key, parts[2].Key))
}

func TestOnlyTheRepositoriesOfAnAnswerAreOpened(t *testing.T) {
	for _, c := range []struct {
		tenant     string
		content    lifeboatv1.ContentType
		shop, bank bool
	}{
		{"", lifeboatv1.ContentContents, true, true}, {"shop", lifeboatv1.ContentContents, true, false},
		{"", lifeboatv1.ContentFile, true, false}, {"bank", lifeboatv1.ContentDirectory, false, false}, {"", lifeboatv1.ContentObject, false, false},
	} {
		d := Download{Order: lifeboatv1.DownloadOrder{Tenant: c.tenant, DownloadContent: lifeboatv1.DownloadContent{Type: c.content, Namespace: "shop"}}}
		NewWithT(t).Expect([]bool{d.needsVolumesOf("shop"), d.needsVolumesOf("bank")}).To(Equal([]bool{c.shop, c.bank}), "%+v", c)
	}
}
