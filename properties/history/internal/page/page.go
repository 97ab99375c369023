// Package page draws a part of a lock's history as one HTML file, without scripts.
package page

import (
	_ "embed"
	"html/template"
	"io"
)

// A Page has a verdict, a chart with a row for each process, and a table. Each mark is a column of the chart and a
// line of the table. All strings are plain text.
type Page struct {
	Verdict  string // a class of the style sheet: linearizable, not-linearizable or unknown
	Summary  string
	Sentence string
	Notes    []string
	Caption  string
	Marks    []Mark
	Rows     []*Row
}

// A Mark is an event, or the end of a lease.
type Mark struct {
	Label, Place, Time string
	Process, What      string
	Skipped            int  // events just before it that are not shown
	Evidence           bool // the sentence rests on it
	Focus              bool // the page opens here
}

// A Row is a process.
type Row struct {
	Name string
	Bars []Bar
}

// A Bar runs from one mark to another. The number of marks stands for the right edge.
type Bar struct {
	Class         string // for the style sheet
	From, To      int
	Label, Detail string
}

var (
	//go:embed page.html
	source string
	//go:embed page.css
	style string

	layout = template.Must(template.New("page").
		Funcs(template.FuncMap{"style": func() template.CSS { return template.CSS(style) }}).
		Parse(source))
)

// Write writes the page.
func (p Page) Write(w io.Writer) error { return layout.Execute(w, p) }
