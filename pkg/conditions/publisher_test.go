package conditions

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
)

func TestAClippedMessageKeepsBothEnds(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Clip("short", 5)).To(Equal("short"))
	for most := 60; most < 64; most++ {
		clipped := Clip("the hook failed: "+strings.Repeat("é", 500)+" disk is full", most)
		g.Expect(clipped).To(And(HavePrefix("the hook failed: "), HaveSuffix(" disk is full"), Satisfy(utf8.ValidString)))
		g.Expect(len(clipped)).To(BeNumerically("<=", most))
	}
}

func TestJoinedErrorsMakeOneLine(t *testing.T) {
	NewWithT(t).Expect(StalledError("HookFailed", errors.Join(errors.New("pre"), errors.New("post")))).To(MatchError("pre; post"))
}
