package node

import (
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestContainersAreKilledByTheirProgramsName(t *testing.T) {
	g, k := NewWithT(t), &kubelet{Config: Config{SiteDir: t.TempDir()}}
	path, err := exec.LookPath("sleep")
	g.Expect(err).NotTo(HaveOccurred())
	byName, byPath, other := exec.Command("sleep", "600"), exec.Command(path, "600"), exec.Command("sleep", "601")
	for _, cmd := range []*exec.Cmd{byName, byPath, other} {
		reap, err := k.launch(cmd, &sandbox{})
		g.Expect(err).NotTo(HaveOccurred())
		t.Cleanup(reap)
		// The kernel shows a command line only once it has loaded the program.
		g.Eventually(runs).WithArguments(cmd.Process.Pid, "sleep", cmd.Args[1]).WithTimeout(time.Minute).Should(BeTrue())
	}
	g.Expect(KillContainers(k.SiteDir, "sleep", "600")).To(Equal(2))
	g.Expect(byName.Wait()).To(MatchError("signal: killed"))
	g.Expect(byPath.Wait()).To(MatchError("signal: killed"))
}
