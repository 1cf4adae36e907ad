package lab

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Link is how works and views travel between the hub and both sites.
type Link string

// The links. The zero value is Direct.
const (
	Direct Link = "direct"
	Pull   Link = "pull"
)

// Wiring chooses the link, and who applies the works on it.
type Wiring struct {
	Link Link
	// WorkAgent is OCM's work binary, to run in place of the stand-in klusterlet. It implies Pull.
	WorkAgent string
}

// PullWiring is the pull link for a test, with the work agent that $LIFEBOAT_WORK_AGENT names, if any.
func PullWiring() Wiring { return Wiring{Link: Pull, WorkAgent: os.Getenv("LIFEBOAT_WORK_AGENT")} }

// BindFlags adds --link and --work-agent.
func (w *Wiring) BindFlags(flags *flag.FlagSet) {
	flags.StringVar((*string)(&w.Link), "link", "", "direct, the default, or pull, on which the hub has no credentials for the sites")
	flags.StringVar(&w.WorkAgent, "work-agent", "", "the path of OCM's work binary, to apply the works on the pull link")
}

// complete refuses what cannot work, and makes the work agent's path absolute.
func (w Wiring) complete() (Wiring, error) {
	switch {
	case w.Link != "" && w.Link != Direct && w.Link != Pull:
		return w, fmt.Errorf("there is no link %q: use direct or pull", w.Link)
	case w.WorkAgent == "":
		return w, nil
	case w.Link == Direct:
		return w, errors.New("a work agent runs only on the pull link: leave out --link direct")
	}
	path, err := filepath.Abs(w.WorkAgent)
	if err == nil {
		_, err = exec.LookPath(path)
	}
	if err != nil {
		return w, fmt.Errorf("--work-agent must be the path of OCM's work binary: %w", err)
	}
	return Wiring{Link: Pull, WorkAgent: path}, nil
}

// Pulls reports whether the sites are on the pull link.
func (l *Lab) Pulls() bool { return l.state.Wiring.Link == Pull }
