package monitoring

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/needs"
)

func read(g Gomega, path string) string {
	text, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func promtool(t *testing.T, args ...string) {
	needs.Lab(t)
	g := NewWithT(t)
	root, err := checkout.Find()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(root.Require("promtool")).To(Succeed())
	output, err := exec.Command(root.Bin("promtool"), args...).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
}

func TestEachAlertFiresWhenItShouldAndHasARunbook(t *testing.T) {
	g := NewWithT(t)
	promtool(t, "check", "rules", "alerts.yaml")
	promtool(t, "test", "rules", "alerts_test.yaml")
	rules, tests, runbooks := read(g, "alerts.yaml"), read(g, "alerts_test.yaml"), read(g, "../../docs/runbooks/alerts.md")
	alerts := regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(rules, -1)
	g.Expect(alerts).NotTo(BeEmpty())
	for _, alert := range alerts {
		g.Expect(tests).To(ContainSubstring("- alertname: %s\n", alert[1]))
		g.Expect(rules).To(ContainSubstring("/docs/runbooks/alerts.md#%s\n", strings.ToLower(alert[1])))
		g.Expect(runbooks).To(ContainSubstring("\n### %s\n", alert[1]))
	}
}

func TestGrafanasQueriesAreValid(t *testing.T) {
	g := NewWithT(t)
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	g.Expect(json.Unmarshal([]byte(read(g, "grafana.json")), &dashboard)).To(Succeed())
	g.Expect(dashboard.Panels).NotTo(BeEmpty())
	rules := "groups:\n- name: panels\n  rules:\n"
	for i, panel := range dashboard.Panels {
		g.Expect(panel.Targets).NotTo(BeEmpty())
		for j, target := range panel.Targets {
			rules += fmt.Sprintf("  - {record: panel%d_%d, expr: %q}\n", i, j, target.Expr)
		}
	}
	path := filepath.Join(t.TempDir(), "panels.yaml")
	g.Expect(os.WriteFile(path, []byte(rules), 0o600)).To(Succeed())
	promtool(t, "check", "rules", path)
}
