package doctor

import (
	"fmt"
	"strings"
)

// Grade says how much a finding matters.
type Grade string

// The grades. A Problem stands in the way of protection or of a recovery.
const (
	OK      Grade = "OK"
	Warning Grade = "Warning"
	Problem Grade = "Problem"
)

// Finding is the result of one check of one thing. Only an OK has no remedy.
type Finding struct {
	Grade   Grade  `json:"grade"`
	Check   string `json:"check"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
	Remedy  string `json:"cure,omitempty"`
}

// exam is one check of one thing, before its result is known.
type exam struct{ check, subject string }

func (e exam) ok(format string, args ...any) Finding {
	return e.found(OK, fmt.Sprintf(format, args...), "")
}

func (e exam) found(grade Grade, detail, remedy string) Finding {
	return Finding{Grade: grade, Check: e.check, Subject: e.subject, Detail: strings.TrimSpace(detail), Remedy: remedy}
}
