package main

import (
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

// printOutages writes a paragraph for a hub manager that has stopped, and for each outage. Each command has a line to itself, to be pasted.
func printOutages(out io.Writer, stale *application.Stale, outages ...application.Outage) {
	list := func(heading string, lines ...string) {
		if heading != "" {
			printer.Line(out, "%s", heading)
		}
		for _, line := range lines {
			printer.Line(out, "  %s", line)
		}
	}
	if stale != nil {
		list(joined(" ", stale.Message, ago("It last ran", stale.Since)))
		list("To see why, an administrator can run:", stale.Command)
		printer.Line(out, "")
	}
	for _, outage := range outages {
		list(joined(" ", outage.Message, ago("The hub noticed", outage.Since)))
		if outage.LostAfter != nil {
			printer.Line(out, "A failover would lose %s, %s ago.", outage.WouldLose, age(outage.LostAfter))
		} else if outage.WouldLose != "" {
			printer.Line(out, "A failover would lose %s.", outage.WouldLose)
		}
		list(outage.Advice, outage.Commands...)
		if len(outage.Alternatives) > 0 {
			list("Or one at a time:", outage.Alternatives...)
		}
		for _, note := range outage.Notes {
			list(note)
		}
		printer.Line(out, "")
	}
}

// ago is empty for no time.
func ago(what string, moment *metav1.Time) string {
	if moment.IsZero() {
		return ""
	}
	return what + " " + age(moment) + " ago."
}
