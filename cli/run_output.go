//go:build !js

package cli

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/cli/internal/timing"
	"github.com/dmxcheck/dmxcheck/internal/atomicfile"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/prose"
)

// runFigures are a row as JSON and CSV give it.
type runFigures struct {
	Protocol         string         `json:"protocol"`
	Requesters       int            `json:"requesters"`
	Outcome          timing.Outcome `json:"outcome"`
	Entries          int            `json:"entries"`
	Seconds          float64        `json:"seconds"`
	EntriesPerSecond float64        `json:"entries_per_second"`
	MeanWaitSeconds  float64        `json:"mean_wait_seconds"`
	Messages         int            `json:"messages"`
	MessagesPerEntry float64        `json:"messages_per_entry"`
	GaveUp           int            `json:"gave_up"`
	Problem          string         `json:"problem,omitempty"`
	Trace            string         `json:"trace,omitempty"`
}

func (r runRow) figures() runFigures {
	ratio := func(a, b float64) float64 {
		if b == 0 {
			return 0
		}
		return a / b
	}
	entries := float64(r.Entries)
	f := runFigures{
		Protocol: r.protocol, Requesters: r.requesters, Outcome: r.Outcome, Problem: r.Problem,
		Entries: r.Entries, Seconds: r.Time.Seconds(), Messages: r.Messages, GaveUp: r.GaveUp,
		EntriesPerSecond: ratio(entries, r.Time.Seconds()),
		MeanWaitSeconds:  ratio(r.Waiting.Seconds(), entries),
		MessagesPerEntry: ratio(float64(r.Messages), entries),
	}
	if r.diagnosis != nil {
		f.Trace = r.diagnosis.path
	}
	return f
}

// A runMeasure is a column of the table, or a chart of the plot.
type runMeasure struct {
	title string
	of    func(runFigures) float64
}

// runMeasures are those by which protocols are compared. None depends on how many
// entries a run had time for.
var runMeasures = []runMeasure{
	{"mean wait (ms)", func(f runFigures) float64 { return 1000 * f.MeanWaitSeconds }},
	{"entries a second", func(f runFigures) float64 { return f.EntriesPerSecond }},
	{"messages an entry", func(f runFigures) float64 { return f.MessagesPerEntry }},
}

var runTime = runMeasure{"time (ms)", func(f runFigures) float64 { return 1000 * f.Seconds }}

// writeRows prints the table. What went wrong follows it, or goes to standard error if
// standard output has a format that cannot say it.
func (j *runJob) writeRows(rows []runRow) error {
	var figures []runFigures
	for _, row := range rows {
		figures = append(figures, row.figures())
	}
	if j.file == "" && *j.format != "text" {
		_, _ = j.stdout.Write(j.formatRows(*j.format, figures)) // the output remembers its own errors
		j.writeProblems(j.stderr, rows)
		return nil
	}
	_, _ = j.stdout.Write(j.formatRows("text", figures))
	j.writeProblems(j.stdout, rows)
	if j.file == "" {
		return nil
	}
	if err := atomicfile.Write(j.file, j.formatRows(*j.format, figures)); err != nil {
		return err
	}
	j.printf("\nWrote %s.\n", printable.Line(j.file))
	return nil
}

func (j *runJob) formatRows(format string, rows []runFigures) []byte {
	var text bytes.Buffer
	switch {
	case format == "svg":
		return j.plot(rows).SVG()
	case format == "json":
		j.writeRunJSON(&text, rows)
	case format == "csv":
		writeRunCSV(&text, rows)
	case len(j.systems) == 1:
		fmt.Fprintf(&text, "%s: %s\n\n", printable.Line(j.systems[0].About().Name), j.describeLoad())
		writeRunTable(&text, rows)
	default:
		fmt.Fprintf(&text, "%s\n", j.describeLoad())
		for _, measure := range slices.Concat([]runMeasure{runTime}, runMeasures) {
			j.writeComparison(&text, measure, rows)
		}
	}
	return text.Bytes()
}

func (j *runJob) describeLoad() string {
	parts := []string{fmt.Sprintf("N=%d", j.nodes()), "in memory", english.Plural(j.load.Rounds, "round", "")}
	if *j.transport == "tcp" {
		parts[1] = "over TCP"
	}
	if j.load.Budget > 0 {
		parts[2] += fmt.Sprintf(" or %v", j.load.Budget)
	}
	if j.load.Latency > 0 {
		parts = append(parts, fmt.Sprint("latency ", j.load.Latency))
	}
	if j.load.Hold > 0 {
		parts = append(parts, fmt.Sprint("hold ", j.load.Hold))
	}
	for _, name := range slices.Sorted(maps.Keys(j.settings.options)) {
		parts = append(parts, name+"="+j.settings.options[name])
	}
	return printable.Line(strings.Join(parts, ", "))
}

// roughly gives three significant digits, or a whole number.
func roughly(value float64) string {
	if value >= 99.95 {
		return humanize.Comma(int64(math.Round(value)))
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func newNumberTable(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
}

func writeRunTable(w io.Writer, rows []runFigures) {
	measures := slices.Concat([]runMeasure{runTime}, runMeasures)
	table := newNumberTable(w)
	fmt.Fprint(table, "requesters\tentries\t")
	for _, measure := range measures {
		fmt.Fprintf(table, "%s\t", measure.title)
	}
	fmt.Fprintln(table, "  check")
	for _, row := range rows {
		fmt.Fprintf(table, "%d\t%s\t", row.Requesters, humanize.Comma(int64(row.Entries)))
		for _, measure := range measures {
			cell := "-"
			if row.Outcome == timing.OK {
				cell = roughly(measure.of(row))
			}
			fmt.Fprintf(table, "%s\t", cell)
		}
		fmt.Fprintf(table, "  %s\n", row.Outcome)
	}
	table.Flush()
}

// findRow has a dash as the outcome of a run that was not made.
func findRow(rows []runFigures, protocol string, requesters int) runFigures {
	for _, row := range rows {
		if row.Protocol == protocol && row.Requesters == requesters {
			return row
		}
	}
	return runFigures{Outcome: "-"}
}

// writeComparison has a line for each protocol, and a column for each number of requesters.
func (j *runJob) writeComparison(w io.Writer, measure runMeasure, rows []runFigures) {
	labels := []string{"requesters"}
	for _, sys := range j.systems {
		labels = append(labels, printable.Line(sys.About().Name))
	}
	width := len(slices.MaxFunc(labels, func(a, b string) int { return len(a) - len(b) }))
	fmt.Fprintf(w, "\n%s\n", measure.title)
	table := newNumberTable(w)
	fmt.Fprintf(table, "%-*s\t", width, labels[0])
	for _, requesters := range j.concurrent {
		fmt.Fprintf(table, "%d\t", requesters)
	}
	for i, sys := range j.systems {
		fmt.Fprintf(table, "\n%-*s\t", width, labels[i+1])
		for _, requesters := range j.concurrent {
			row := findRow(rows, sys.About().Name, requesters)
			cell := string(row.Outcome)
			if row.Outcome == timing.OK {
				cell = roughly(measure.of(row))
			}
			fmt.Fprintf(table, "%s\t", cell)
		}
	}
	fmt.Fprintln(table)
	table.Flush()
}

func (j *runJob) writeProblems(w io.Writer, rows []runRow) {
	for _, row := range rows {
		if row.diagnosis == nil && row.Outcome != timing.Stopped {
			continue
		}
		sentence := fmt.Sprintf("With %s, %s %s.", english.Plural(row.requesters, "requester", ""), row.protocol,
			strings.TrimSuffix(row.Problem, "."))
		fmt.Fprintf(w, "\n%s\n", prose.Hang("", printable.Line(sentence)))
		if row.diagnosis != nil {
			j.writeDiagnosis(w, row.diagnosis)
		}
	}
}
