package hubloss

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// runbook runs the shell commands under a heading of the runbook, in dir, against the hub.
func (w *world) runbook(dir, heading string) {
	w.t.Helper()
	page, err := os.ReadFile("../../../docs/runbooks/lost-hub.md")
	w.must(err)
	block := regexp.MustCompile("(?s)# " + heading + "\n.*?```sh\n(.*?)```").FindSubmatch(page)
	w.Expect(block).NotTo(BeNil(), "the runbook has no commands under %q", heading)
	shell := exec.CommandContext(w.t.Context(), "bash", "-euo", "pipefail", "-c", string(block[1]))
	shell.Dir = dir
	shell.Env = append(os.Environ(), "KUBECONFIG="+w.Lab.Kubeconfig(lab.Hub), "KUBECACHEDIR="+filepath.Join(dir, "cache"),
		"PATH="+filepath.Dir(w.Lab.Root().Bin("kubectl"))+":"+os.Getenv("PATH"))
	output, err := shell.CombinedOutput()
	w.Expect(err).NotTo(HaveOccurred(), "%s", output)
}

// save returns a directory with all that the runbook keeps outside the hub.
func (w *world) save() string {
	dir := w.t.TempDir()
	w.runbook(dir, "What to keep outside the hub")
	return dir
}

func (w *world) wipe() { w.must(w.Lab.Wipe(w.t.Context(), lab.Hub)) }

func (w *world) restore(dir string) {
	for _, heading := range []string{"Restore the Secrets", "Restore the fleet", "Restore the applications"} {
		w.runbook(dir, heading)
	}
}
