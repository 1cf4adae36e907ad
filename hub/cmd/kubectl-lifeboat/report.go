package main

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// result is the first thing that a report says.
type result string

const (
	resultPassed    result = "PASSED"
	resultNotPassed result = "NOT PASSED"
)

// reportHead is what every report has. A report is made from the object's status alone, so it reads the same later.
type reportHead struct {
	Kind      string           `json:"kind"`
	Namespace string           `json:"namespace"`
	Name      string           `json:"name"`
	Result    result           `json:"result"`
	Phase     lifeboatv1.Phase `json:"phase"`
	// Message is the cause of any phase but Completed.
	Message        string               `json:"message,omitempty"`
	RequestedBy    lifeboatv1.Requester `json:"requestedBy"`
	StartTime      *metav1.Time         `json:"startTime,omitempty"`
	CompletionTime *metav1.Time         `json:"completionTime,omitempty"`
	HubVersion     string               `json:"hubVersion"`
	PluginVersion  string               `json:"pluginVersion"`
}

func newReportHead(kind string, object metav1.Object, run lifeboatv1.Run, by lifeboatv1.Requester, hubVersion string) reportHead {
	head := reportHead{
		Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName(), Result: resultNotPassed, Phase: run.Phase, Message: run.Message,
		RequestedBy: cmp.Or(by, lifeboatv1.Requester{User: lifeboatv1.UnknownUser}), StartTime: run.StartTime, CompletionTime: run.CompletionTime,
		HubVersion: cmp.Or(hubVersion, unrecorded), PluginVersion: version.String(),
	}
	if run.Phase == lifeboatv1.PhaseCompleted {
		head.Result = resultPassed
	}
	return head
}

// unrecorded stands for what an earlier release did not keep.
const unrecorded = "not recorded"

func (h reportHead) head() reportHead { return h }

func (h reportHead) begin() *page {
	sheet := &page{}
	sheet.fact("Result", string(h.Result))
	sheet.fact("Phase", joined(": ", string(h.Phase), h.Message))
	sheet.fact("Requested by", h.RequestedBy.String())
	sheet.fact("Requested", stamp(h.RequestedBy.Time))
	sheet.fact("Started", stamp(h.StartTime))
	sheet.fact("Ended", stamp(h.CompletionTime))
	sheet.fact("Lifeboat", "hub manager "+h.HubVersion+", plugin "+h.PluginVersion)
	return sheet
}

func (h reportHead) title() string { return "Report of " + h.Kind + " " + h.Namespace + "/" + h.Name }

// report is a drill's or a plan's. Its fields are its JSON.
type report interface {
	head() reportHead
	page() *page
}

// reportFormat is the flag --output of the verb report.
type reportFormat string

const (
	reportText     reportFormat = "text"
	reportMarkdown reportFormat = "markdown"
	reportHTML     reportFormat = "html"
)

var reportFormats = []string{string(reportText), string(reportMarkdown), string(reportHTML), string(formatJSON), string(formatYAML)}

func (f *reportFormat) bind(command *cobra.Command) {
	*f = reportText
	command.Flags().VarP(f, "output", "o", "Print as "+strings.Join(reportFormats, ", "))
	cobra.CheckErr(command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(reportFormats, cobra.ShellCompDirectiveNoFileComp)))
}

func (f *reportFormat) String() string { return string(*f) }

func (f *reportFormat) Type() string { return "format" }

func (f *reportFormat) Set(value string) error {
	if *f = reportFormat(strings.ToLower(strings.TrimSpace(value))); !slices.Contains(reportFormats, string(*f)) {
		return errors.New("choose from " + strings.Join(reportFormats, ", "))
	}
	return nil
}

func printReport(out io.Writer, as reportFormat, r report) error {
	switch title := r.head().title(); as {
	case reportText:
		printer.Line(out, "%s", title)
		return r.page().print(out)
	case reportMarkdown:
		return r.page().printMarkdown(out, title)
	case reportHTML:
		return r.page().printHTML(out, title)
	default:
		return new(format(as)).print(out, r)
	}
}

// reprint fails after the report of what has not passed, so that a script can't take it for a success.
func (s *session) reprint(as reportFormat, r report) error {
	if err := printReport(s.out, as, r); err != nil || r.head().Result == resultPassed {
		return err
	}
	return fail(exitFailed, "%s %s has not passed: it ended %s", r.head().Kind, r.head().Name, r.head().Phase)
}

func newReportCommand(p plugin) *cobra.Command {
	return group("report", "Print the report of a drill or an evacuation again, for an auditor", newDrillReportCommand(p), newPlanReportCommand(p))
}

// showReport puts a report between the steps and the outcome of a verb.
func (s *session) showReport(r report) error {
	printer.Line(s.out, "")
	defer printer.Line(s.out, "")
	return printReport(s.out, reportText, r)
}
