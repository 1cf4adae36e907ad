// Command demo fails an application over to another cluster and brings it back, in a lab of its own.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

func main() {
	class := flag.String("storage-class", "standard", "the StorageClass of the application's volume")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*class); err != nil {
		fmt.Fprintln(os.Stderr, "\ndemo:", err)
		os.Exit(1)
	}
}

func run(class string) error {
	began := time.Now()
	var steps stopwatch
	steps.begin("Bring up a hub and two sites, east and west")
	err := lab.Temporary(lab.Options{}, func(ctx context.Context, l *lab.Lab) error {
		if err := l.Root().Require("kubectl"); err != nil {
			return err
		}
		fleet, err := app.Connect(l)
		if err != nil {
			return err
		}
		s := &story{App: fleet.New("shop")}
		s.StorageClass = class
		s.WithoutGitOps()
		say("kubectl below uses %s", l.Kubeconfig(lab.Hub))
		for _, step := range s.steps() {
			steps.begin(step.title)
			if err := step.run(ctx); err != nil {
				return err
			}
		}
		steps.begin("Take the lab down")
		return nil
	})
	if err != nil {
		return err
	}
	steps.end()
	fmt.Printf("The application failed over and came back, in %.0f s altogether.\n", time.Since(began).Seconds())
	return nil
}

// stopwatch prints numbered steps, each with the time that it took.
type stopwatch struct {
	number int
	began  time.Time
}

func (w *stopwatch) begin(title string) {
	if w.number > 0 {
		w.end()
	}
	w.number, w.began = w.number+1, time.Now()
	fmt.Printf("%2d. %s\n", w.number, title)
}

func (w *stopwatch) end() { say("took %.2f s\n", time.Since(w.began).Seconds()) }

func say(format string, args ...any) { fmt.Printf("    "+format+"\n", args...) }
