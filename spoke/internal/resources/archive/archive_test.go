package archive_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
)

var (
	header = archive.Header{Item: archive.Item{Ref: archive.Ref{Kind: "ConfigMap", Namespace: "shop", Name: "a"}, Version: "v1", Resource: "configmaps"}}
	gaps   = []archive.Gap{{Ref: archive.Ref{Group: "example.com"}, Reason: "down\nagain"}}
)

func sample(t testing.TB, data string) []byte {
	g := NewWithT(t)
	var out bytes.Buffer
	w := archive.NewWriter(&out)
	g.Expect(w.Add(header, map[string]any{"data": data})).To(Succeed())
	g.Expect(w.Close(gaps)).To(HaveLen(64))
	return out.Bytes()
}

func walk(in io.Reader) error {
	_, err := archive.Walk(in, func(int, archive.Header, []byte) {})
	return err
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	g, long := NewWithT(t), strings.Repeat("x", 1<<20)
	r, err := archive.NewReader(bytes.NewReader(sample(t, long+"\n")))
	g.Expect(err).To(Succeed())
	g.Expect(r.Next()).To(BeTrue())
	g.Expect(r.Header()).To(Equal(header))
	g.Expect(string(r.Body())).To(Equal(`{"data":"` + long + `\n"}`))
	g.Expect(r.Next()).To(BeFalse())
	g.Expect(archive.Walk(bytes.NewReader(sample(t, "value")), func(int, archive.Header, []byte) {})).To(Equal(gaps))
}

func TestEveryCutAndFlipIsNoticed(t *testing.T) {
	g, whole := NewWithT(t), sample(t, "value")
	for i := range whole {
		g.Expect(walk(bytes.NewReader(whole[:i]))).To(MatchError(archive.ErrDamaged), "cut at %d", i)
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1
		g.Expect(walk(bytes.NewReader(flipped))).To(MatchError(archive.ErrDamaged), "flip at %d", i)
	}
	g.Expect(walk(bytes.NewReader(append(whole, '\n')))).To(MatchError(archive.ErrDamaged))
}

func TestLimitsAndCauses(t *testing.T) {
	g, outage := NewWithT(t), errors.New("the bucket is away")
	g.Expect(walk(strings.NewReader("lifeboat-objects 2\n"))).To(And(MatchError(version.ErrNewer), MatchError(ContainSubstring("format version 2"))))
	huge := strings.Repeat("x", archive.MaxLine)
	g.Expect(walk(strings.NewReader("lifeboat-objects 1\n" + huge + "\n"))).To(MatchError(ContainSubstring("longer than")))
	g.Expect(archive.NewWriter(io.Discard).Add(header, map[string]any{"data": huge})).To(MatchError(ContainSubstring("ConfigMap shop/a is larger")))
	cutOff := io.MultiReader(bytes.NewReader(sample(t, "value")[:40]), iotest.ErrReader(outage))
	g.Expect(walk(cutOff)).To(And(MatchError(outage), Not(MatchError(archive.ErrDamaged))))
}

func TestNothingIsWrittenThatCannotBeRead(t *testing.T) {
	g := NewWithT(t)
	g.Expect(archive.NewWriter(io.Discard).Add(archive.Header{}, nil)).To(MatchError(ContainSubstring("without a name")))
	many := slices.Repeat([]archive.Gap{{}, {Reason: strings.Repeat("x", 8<<20)}}, 8)
	g.Expect(archive.NewWriter(io.Discard).Close(many)).Error().To(MatchError(ContainSubstring("more than an archive can list")))
	var out bytes.Buffer
	g.Expect(archive.NewWriter(&out).Close(many[:15])).Error().To(Succeed())
	g.Expect(archive.Walk(&out, nil)).To(HaveLen(15))
}

// FuzzReader also gives its input the checksum that a holder of the key could.
func FuzzReader(f *testing.F) {
	whole := sample(f, "value")
	f.Add(whole)
	unsummed, _, _ := bytes.Cut(whole, []byte("sha256 "))
	f.Add(unsummed)
	f.Add([]byte("lifeboat-objects 1\nnull\nnull\n\nnull\nsha256 \n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		checkWalk(t, data)
		checkWalk(t, fmt.Appendf(slices.Clone(data), "sha256 %x\n", sha256.Sum256(data)))
	})
}

func checkWalk(t *testing.T, data []byte) {
	_, err := archive.Walk(bytes.NewReader(data), func(_ int, h archive.Header, _ []byte) {
		if h.Name == "" || h.Kind == "" {
			t.Errorf("a header names nothing: %+v", h)
		}
	})
	if err != nil && !errors.Is(err, archive.ErrDamaged) && !errors.Is(err, version.ErrNewer) {
		t.Errorf("an error of no known kind: %v", err)
	}
	if err == nil && walk(bytes.NewReader(data[:len(data)-1])) == nil {
		t.Error("a cut archive passed for whole")
	}
}
