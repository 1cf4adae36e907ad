package drdrill

import (
	"regexp"
	"strconv"
	"strings"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// maxCommand lets a status hold the commands of all its runs.
const maxCommand = 1024

// noteRun keeps with a run that has yet to start what its report needs, since the spec may be edited and the application may move.
func noteRun(drill *lifeboatv1.DRDrill, f facts) {
	run := &drill.Status.DrillRun
	// Whoever changes the check of a run that waits is the one who has asked for what it does.
	command := commandLine(drill.Spec.Check)
	if run.RequestedBy == (lifeboatv1.Requester{}) || run.Command != command {
		if run.RequestedBy = f.requester; drill.Spec.Schedule != "" {
			run.RequestedBy = lifeboatv1.Requester{Via: requester.Via("the schedule of DRDrill", drill), Time: drill.Status.LastScheduleTime}
		}
	}
	run.HubVersion, run.Command = version.String(), command
	if f.drpc != nil && f.drpc.Status.Protection != nil && f.drpc.Status.Protection.Live != nil {
		run.Primary = f.drpc.Status.Protection.Live.Cluster
	}
}

var plainWord = regexp.MustCompile(`^[-\w./=:,@%+]+$`)

func commandLine(check *lifeboatv1.DrillCheck) string {
	if check == nil {
		return ""
	}
	var words []string
	for _, word := range check.Command.Command {
		if !plainWord.MatchString(word) {
			word = strconv.Quote(word)
		}
		words = append(words, word)
	}
	line := strings.Join(words, " ")
	if len(line) > maxCommand {
		line = conditions.Clip(line, maxCommand) + "..."
	}
	return line
}
