package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
)

func TestEveryDurationFlagTakesDaysAndWeeks(t *testing.T) {
	g, flags, found := NewWithT(t), genericclioptions.NewConfigFlags(false), 0
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if strings.HasPrefix(flag.Value.Type(), "duration") || strings.HasSuffix(flag.Name, "timeout") {
				found++
				what := fmt.Sprintf("%s --%s: use package durationflag, or durationFlag for a field of the API", command.CommandPath(), flag.Name)
				g.Expect(flag.Value.Set("2w1d12h")).To(Succeed(), what)
				g.Expect(flag.Value.Set("-1h")).NotTo(Succeed(), what)
				g.Expect(flag.Value.Set("999999w")).NotTo(Succeed(), what)
			}
		})
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(newRootCommand(plugin{flags: flags}))
	g.Expect(found).To(BeNumerically(">", 20))
	g.Expect(time.ParseDuration(*flags.Timeout)).To(Equal(372 * time.Hour))
}

func TestSchedules(t *testing.T) {
	const create = "schedule create nightly --cron @daily --from east "
	completed := func(status string) []string {
		return []string{"Backup shop/b {status: {phase: Completed}}", "Backup shop/b {status: {conditions: [{type: Copied, observedGeneration: 1, " + status + "}]}}"}
	}
	golden(t, append(lines(
		create+"--keep-last 24 --keep-daily 14 --keep-yearly 0 --ttl 2w --wait=false", create+"--keep-daily 0", create+"--keep-weekly -1", create+"--keep 3 --keep-daily 7",
		create+"--copy-to west", create+"--copy-to wset", create+"--ttl 1M", create+"--timeout 999999w", "schedule run nihgtly"),
		scene{line: "backup create b --from east --wait=false --ttl 1d12h"},
		scene{line: "backup create b --from east", manager: append([]string{"Backup shop/b {spec: {copyTo: [east]}}"}, completed(`status: "True", message: It was copied`)...)},
		scene{line: "backup create b --from east", manager: append([]string{"Backup shop/b {spec: {copyTo: [east]}}"}, completed(`status: "False", message: It has no copy`)...)},
	)...)
}
