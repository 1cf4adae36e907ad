package main

import (
	"fmt"
	"strings"
	"testing"
)

// rolledBack has the hub answer a rollback of wiki to its newest point.
func rolledBack(phase, more string) string {
	answer := fmt.Sprintf("{status: {rollback: {request: {point: 1-ab-2, fromEpoch: 1-ab}, id: c, phase: %s, %s}, ", phase, more)
	return strings.Replace(arrived("wiki", 2, "east"), "{status: {", answer, 1)
}

func TestRollback(t *testing.T) {
	const undo = `undoPoint: {id: 1-ab-3, captureTime: "2000-01-01T00:00:01Z", keepUntil: "2000-01-08T00:00:01Z"}`
	const starting = `drpc shop/wiki {spec: {rollback: {point: 1-ab-2, fromEpoch: 1-ab}}, status: {phase: RollingBack, conditions: [{type: Available, status: "False", message: starting}], ` +
		`protection: {live: {epoch: {number: 2, id: c}, cause: Rollback, basePoint: 1-ab-2}}, rollback: {request: {point: 1-ab-2, fromEpoch: 1-ab}, id: c, phase: Starting}}}`
	golden(t, append(lines(
		"rollback wiki", "rollback wiki --point 1-ab-2 --before 1h", "rollback wiki --point latest", "rollback wiki --point 1-ab-9", "rollback wiki --point 1-ab-2",
		"rollback wiki --point '1-AB-2', --dry-run", "rollback wiki --before 5S --dry-run", "rollback wiki --before 2000-01-01T00:59:55+01:00 -y --wait=false",
		"rollback wiki --before 12s", "rollback wiki --before 1999-12-31T23:59:55", "rollback wiki --before 2000-01-01T01:00Z",
		"rollback wiki --point 1-ab-9 --force --keep-new-pvcs -y --wait=false", "rollback moving --point 1-ab-2 -y", "rollback ledger -n bank --point 1-ab-2 -y",
		"rollback stranded --point 1-ab-2 -y", "rollback rehearsed --point 1-ab-2 -y"),
		scene{line: "rollback wiki --point 1-ab-2", typed: "y\n", manager: []string{underWay("wiki", 2, "saving", "phase: RollingBack"), rolledBack("Completed", undo)}},
		scene{line: "rollback wiki --point 1-ab-2 -y", manager: []string{rolledBack("Refused", "message: no store has it")}},
		scene{line: "rollback wiki --point 1-ab-2 -y", manager: []string{rolledBack("Failed", "message: it is damaged, "+undo)}},
		scene{line: "rollback wiki --point 1-ab-2 -y", manager: []string{
			strings.Replace(rolledBack("Completed", undo), "conditions: [", `conditions: [{type: WorkloadsReady, status: "False", reason: CrashLoopBackOff, message: see the pods}, `, 1),
		}},
		scene{line: "rollback wiki --point 1-ab-2 -y", manager: []string{"drpc shop/wiki {spec: {rollback: null}}"}},
		scene{line: "rollback wiki --point 1-ab-2 -y", earlier: starting, manager: []string{strings.Replace(rolledBack("Completed", undo), "observedGeneration: 2, ", "", 1)}},
	)...)
}
