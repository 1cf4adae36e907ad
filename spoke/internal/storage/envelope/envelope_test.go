package envelope

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

var (
	secret = bytes.Repeat([]byte{1}, 32)
	texts  = Format[string]{Magic: "TEST", Version: 1, Valid: func(text *string) bool { return *text != "" }}
)

// authenticated is what a holder of the key could store, whatever Seal allows.
func authenticated(t testing.TB, packed []byte) []byte {
	aead, err := newAEAD(secret)
	NewWithT(t).Expect(err).To(Succeed())
	return aead.Seal([]byte("TEST\x01"), nil, packed, []byte("key"))
}

func pack(plain []byte) []byte {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write(plain) // A buffer takes all.
	_ = zip.Close()
	return packed.Bytes()
}

func TestWhatIsSealedCanBeOpened(t *testing.T) {
	g, largest := NewWithT(t), strings.Repeat("x", maxPlainSize-len(`""`))
	stored, err := texts.Seal(&largest, secret, "key")
	g.Expect(err).To(Succeed())
	g.Expect(texts.Open(stored, secret, "key")).To(HaveValue(HaveLen(len(largest))))

	g.Expect(texts.Seal(new(largest+"x"), secret, "key")).Error().To(MatchError(ErrTooLarge))
	noise := make([]byte, maxStoredSize)
	_, _ = rand.Read(noise)
	g.Expect(Format[[]byte]{}.Seal(&noise, secret, "key")).Error().To(MatchError(ErrTooLarge))
	g.Expect(texts.Seal(new(""), secret, "key")).Error().To(MatchError(ContainSubstring("incomplete")))
}

func TestABombIsNotUnpacked(t *testing.T) {
	// Members of gzip can follow each other. These hold 6 GiB.
	bomb := authenticated(t, bytes.Repeat(pack(bytes.Repeat([]byte(" "), 1<<20)), 6<<10))
	g := NewWithT(t)
	g.Expect(len(bomb)).To(BeNumerically("<", maxStoredSize))
	g.Expect(texts.Open(bomb, secret, "key")).Error().To(And(MatchError(ErrDamaged), MatchError(ContainSubstring("more than 32 MiB"))))
}

// FuzzOpen takes its input as stored bytes, and as what the encryption holds.
func FuzzOpen(f *testing.F) {
	for _, seed := range [][]byte{pack([]byte(`"text"`)), pack([]byte(`"text" "more"`)), []byte("TEST\x01"), []byte("TEST\x02")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if _, err := texts.Open(input, secret, "key"); !errors.Is(err, ErrDamaged) && !errors.Is(err, version.ErrNewer) {
			t.Fatalf("bytes that were not sealed gave %v", err)
		}
		if text, err := texts.Open(authenticated(t, input), secret, "key"); !errors.Is(err, ErrDamaged) && (err != nil || *text == "") {
			t.Fatalf("got %v and %v", text, err)
		}
	})
}
