package race_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/race"
)

func TestOnlyARaceIsReported(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	run := func(env string, command ...string) {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Env = append(os.Environ(), env)
		output, err := cmd.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	}
	racy := filepath.Join(dir, "racy")
	run("CGO_ENABLED=0", "go", "build", "-o", racy, "./testdata/racy")
	g.Expect(race.RequireDetector(racy)).To(MatchError(ContainSubstring("without -race")))
	run("CGO_ENABLED=1", "go", "build", "-race", "-o", racy, "./testdata/racy")
	g.Expect(race.RequireDetector(racy)).To(Succeed())

	run(race.Env(dir), racy)
	g.Expect(race.Reported(dir)).To(Succeed())
	run(race.Env(dir), racy, "second writer")
	g.Expect(race.Reported(dir)).To(MatchError(ContainSubstring("WARNING: DATA RACE")))
}
