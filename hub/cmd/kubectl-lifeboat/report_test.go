package main

import "testing"

func TestReport(t *testing.T) {
	golden(t, lines("report drill audited -n audit", "report drill audited -n audit --run 2", "report drill audited -n audit --run 2 -o json",
		"report drill audited -n audit -o Markdown", "report drill audited -n audit --run 3", "report drill audited -n audit -o pdf", "report drill audited",
		"report plan partial -n audit", "report plan partial -n audit -o markdown", "report plan partial -n audit -o html", "report plan partial -n audit -o json",
		"report plan running -n audit", "report plan partial", "report backup")...)
}
