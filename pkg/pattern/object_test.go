package pattern_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
)

func TestParseObject(t *testing.T) {
	g := NewWithT(t)
	for _, typed := range []string{"pvc/data", " pvc/data\r\n", "pvc/data/", "pvc / data"} {
		g.Expect(pattern.ParseObject(typed)).To(Equal(pattern.Object{Kind: "pvc", Name: "data"}), typed)
	}
	for typed, remedy := range map[string]string{
		"": "deployment/web", "web": "deployment/web", "pvc/": "deployment/web", "/data": "deployment/web", "pvc data": "deployment/web",
		"shop/pvc/data": "includedNamespaces", "pvc/a,pvc/b": "one object in each entry", "pvc/*": "includedKinds", "*/web": "includedKinds",
	} {
		g.Expect(pattern.ParseObject(typed)).Error().To(MatchError(ContainSubstring(remedy)), typed)
	}
}
