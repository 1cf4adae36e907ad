package lab_test

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

func TestUpRefusesAWiringThatCannotWork(t *testing.T) {
	g := NewWithT(t)
	dir := filepath.Join(t.TempDir(), "lab")
	for remedy, wiring := range map[string]lab.Wiring{
		"use direct or pull":      {Link: "push"},
		"leave out --link direct": {Link: lab.Direct, WorkAgent: "work"},
		"OCM's work binary":       {WorkAgent: filepath.Join(dir, "missing")},
	} {
		g.Expect(lab.Up(t.Context(), dir, lab.Options{Wiring: wiring})).Error().To(MatchError(ContainSubstring(remedy)))
	}
	g.Expect(dir).NotTo(BeADirectory())
}
