package main

import (
	"fmt"
	"html/template"
	"io"
	"regexp"
	"strings"

	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

// isList reports whether the section has lines, and not a table whose first row is its headings.
func (s section) isList() bool { return len(s.rows[0]) == 1 }

// markdownSyntax matches what could begin markup, a link or a cell anywhere in a line, or a block at its start.
var markdownSyntax = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$@!]|^[-+=]|://")

func markdownText(text string) string {
	return markdownSyntax.ReplaceAllString(printer.Safe(text), `\$0`)
}

func (p *page) printMarkdown(out io.Writer, title string) error {
	var text strings.Builder
	row := func(cells []string) {
		for _, cell := range cells {
			fmt.Fprintf(&text, "| %s ", markdownText(cell))
		}
		text.WriteString("|\n")
	}
	fmt.Fprintf(&text, "# %s\n\n", markdownText(title))
	for _, fact := range p.facts {
		fmt.Fprintf(&text, "- **%s** %s\n", fact[0], markdownText(fact[1]))
	}
	for _, section := range p.sections {
		fmt.Fprintf(&text, "\n## %s\n\n", markdownText(section.title))
		for i, cells := range section.rows {
			if section.isList() {
				fmt.Fprintf(&text, "- %s\n", markdownText(cells[0]))
			} else if row(cells); i == 0 {
				text.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
			}
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// htmlPage needs no other file, and its policy lets it load and run nothing.
const htmlPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{{safe .Title}}</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; margin: 2em; }
table { border-collapse: collapse; }
th, td { border: 1px solid #999; padding: .3em .6em; text-align: left; vertical-align: top; overflow-wrap: break-word; }
</style>
<h1>{{safe .Title}}</h1>
<table>
{{- range .Facts}}
<tr><th scope="row">{{index . 0}}</th><td>{{index . 1 | safe}}</td></tr>
{{- end}}
</table>
{{- range .Sections}}
<h2>{{safe .Title}}</h2>
{{- if .List}}
<ul>
{{- range .Rows}}
<li>{{index . 0 | safe}}</li>
{{- end}}
</ul>
{{- else}}
<table>
<tr>{{range index .Rows 0}}<th scope="col">{{.}}</th>{{end}}</tr>
{{- range slice .Rows 1}}
<tr>{{range .}}<td>{{safe .}}</td>{{end}}</tr>
{{- end}}
</table>
{{- end}}
{{- end}}
</html>
`

func (p *page) printHTML(out io.Writer, title string) error {
	type htmlSection struct {
		Title string
		List  bool
		Rows  [][]string
	}
	data := struct {
		Title    string
		Facts    [][]string
		Sections []htmlSection
	}{Title: title, Facts: p.facts}
	for _, section := range p.sections {
		data.Sections = append(data.Sections, htmlSection{section.title, section.isList(), section.rows})
	}
	document, err := template.New("page").Funcs(template.FuncMap{"safe": printer.Safe}).Parse(htmlPage)
	if err != nil {
		return err
	}
	return document.Execute(out, data)
}
