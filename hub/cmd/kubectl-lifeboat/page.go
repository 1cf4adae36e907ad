package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

// page is what a describe prints: facts, and then tables.
type page struct {
	facts    [][]string
	sections []section
}

type section struct {
	title string
	rows  [][]string
}

func newPage(object client.Object) *page {
	return &page{facts: [][]string{{"Name:", object.GetName()}, {"Namespace:", object.GetNamespace()}}}
}

// fact is left out if it is empty.
func (p *page) fact(name, text string) {
	if text != "" {
		p.facts = append(p.facts, []string{name + ":", text})
	}
}

// table is left out if it has no rows.
func (p *page) table(title string, rows [][]string, headings ...string) {
	if len(rows) == 0 {
		return
	}
	if len(headings) > 0 {
		rows = append([][]string{headings}, rows...)
	}
	p.sections = append(p.sections, section{title, rows})
}

func (p *page) lines(title string, lines []string) {
	p.table(title, slices.Collect(slices.Chunk(lines, 1)))
}

func (p *page) print(out io.Writer) error {
	err := printer.Table(out, "", p.facts)
	for _, section := range p.sections {
		_, titleErr := fmt.Fprintf(out, "\n%s:\n", section.title)
		err = cmp.Or(err, titleErr, printer.Table(out, "  ", section.rows))
	}
	return err
}

// moment is a line of a timeline.
type moment struct {
	Time    metav1.Time `json:"time"`
	What    string      `json:"what"`
	Message string      `json:"message,omitempty"`
}

// timeline lists an object's Events.
func (s *session) timeline(ctx context.Context, object client.Object) ([]moment, error) {
	var events corev1.EventList
	err := s.hub.List(ctx, &events, client.InNamespace(object.GetNamespace()), client.MatchingFields{"involvedObject.uid": string(object.GetUID())})
	if apierrors.IsForbidden(err) {
		s.say("The timeline lacks Events, which you may not list.")
	} else if err != nil {
		return nil, err
	}
	moments := []moment{{Time: object.GetCreationTimestamp(), What: "Created"}}
	for _, event := range events.Items {
		m := moment{metav1.NewTime(cmp.Or(event.EventTime.Time, event.LastTimestamp.Time)), event.Reason, event.Message}
		if event.Series != nil {
			m.Time, m.What = metav1.Time(event.Series.LastObservedTime), fmt.Sprintf("%s (x%d)", m.What, event.Series.Count)
		}
		moments = append(moments, m)
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return a.Time.Compare(b.Time.Time) })
	return moments, nil
}

func (p *page) timeline(moments []moment) {
	var rows [][]string
	for _, m := range moments {
		rows = append(rows, []string{stamp(&m.Time), age(&m.Time), m.What, m.Message})
	}
	p.table("Timeline", rows, "TIME", "AGE", "WHAT", "MESSAGE")
}

// describeCommand shows one object of a kind, with its timeline.
func (k kind[T]) describeCommand(p plugin, fill func(*page, T)) *cobra.Command {
	return k.verb(p, "describe NAME", "Show all about a "+k.noun, func(ctx context.Context, s *session, object T) error {
		moments, err := s.timeline(ctx, object)
		if err != nil {
			return err
		}
		description := newPage(object)
		fill(description, object)
		description.timeline(moments)
		return description.print(s.out)
	})
}
