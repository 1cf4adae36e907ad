package tasklog_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/tasklog"
)

func TestALongLogKeepsItsStartAndItsEnd(t *testing.T) {
	g, log := NewWithT(t), &tasklog.Log{}
	for i := range 5000 {
		log.Printf("line %d %s", i, strings.Repeat("x", i))
	}
	log.Printf("the cause\nand its remedy")
	g.Expect(len(log.Text())).To(BeNumerically("<=", lifeboatv1.MaxAttemptLog))
	g.Expect(string(log.Text())).To(And(ContainSubstring("Z line 0 \n"), ContainSubstring("lines are left out"), HaveSuffix("Z and its remedy\n")))
}

func TestOneCommandCannotCrowdOutTheRest(t *testing.T) {
	g, log := NewWithT(t), &tasklog.Log{}
	out := log.Output("pod shop/web stdout")
	_, _ = fmt.Fprint(out, "fir")
	_, _ = fmt.Fprint(out, "st\r\n")
	g.Expect(string(log.Text())).To(HaveSuffix("Z pod shop/web stdout: first\n"), "a line shows before the command ends")
	_, _ = fmt.Fprint(out, strings.Repeat("\n", 100_000), strings.Repeat("y", 100_000), "last")
	out.Flush()
	g.Expect(len(log.Text())).To(BeNumerically("<", lifeboatv1.MaxAttemptLog/4))
	g.Expect(string(log.Text())).To(HaveSuffix("yylast\n"))
}
