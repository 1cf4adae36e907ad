package main

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestReadPatches(t *testing.T) {
	g, file := NewWithT(t), filepath.Join(t.TempDir(), "patches.yaml")
	g.Expect(readPatches(file)).Error().To(MatchError(ContainSubstring("no such file")))
	for text, refusal := range map[string]string{"# none": "has no patches", "- path: web.yaml": `unknown field "path"`, "kind: Deployment": "must be a list"} {
		g.Expect(os.WriteFile(file, []byte(text), 0o600)).To(Succeed())
		g.Expect(readPatches(file)).Error().To(MatchError(ContainSubstring(refusal)))
	}
	g.Expect(os.WriteFile(file, []byte("- target: {kind: Deployment}\r\n  patch: |\r\n    spec: {replicas: 0}\r\n"), 0o600)).To(Succeed())
	g.Expect(readPatches(file)).To(ConsistOf(And(HaveField("Target.Kind", "Deployment"), HaveField("Patch", "spec: {replicas: 0}\n"))))
}
