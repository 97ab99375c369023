package explore

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
)

// WriteText writes what was assumed, the verdicts, and how far they go, as the
// command line does. It leaves out the traces.
func (r *Report) WriteText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintln(&text, r.Assumptions())
	for _, warning := range r.Warnings {
		fmt.Fprintln(&text, prose.Hang("warning: ", printable.Line(warning)))
	}
	fmt.Fprintln(&text)
	if r.isFind() {
		r.writeReachability(&text)
	} else {
		r.writeVerdicts(&text)
	}
	if notes := r.notes(); len(notes) > 0 {
		fmt.Fprintln(&text)
		for _, note := range notes {
			fmt.Fprintln(&text, prose.Hang("", printable.Line(note)))
		}
	}
	r.writeCoverage(&text)
	_, err := io.WriteString(w, text.String())
	return err
}

// Assumptions says, in a line or a few, what no verdict goes beyond.
func (r *Report) Assumptions() string {
	assumed := counterexamples.Trace{
		Protocol: r.Protocol, Options: r.Options, Settings: r.Settings, IgnoresBounds: r.IgnoresBounds,
	}
	lines := assumed.Assumptions()
	if s := r.Sample; s != nil {
		lines += fmt.Sprintf("\nrandom search: seed %d, %s runs", s.Seed, humanize.Comma(s.Runs))
		if s.Shards > 1 {
			lines += fmt.Sprintf(", shard %d/%d", s.Shard, s.Shards)
		}
	}
	if len(r.Bounds) > 0 {
		lines += "\n" + prose.Hang("bounds: ", printable.Line("only states in which "+strings.Join(r.Bounds, "; and ")))
	}
	return lines
}

func (r *Report) isFind() bool { return len(r.Results) == 1 && r.Results[0].find != "" }

func (r *Report) writeVerdicts(w io.Writer) {
	table := prose.NewTable(w)
	unit := "states"
	if r.Sample != nil {
		unit = "runs"
	}
	fmt.Fprintf(table, "property\tverdict\trounds\t%s\tclaim\n", unit)
	for _, result := range r.Results {
		effort := humanize.Comma(result.States)
		if r.Sample != nil {
			effort = humanize.Comma(result.Runs)
		} else if result.Method == Pairs {
			effort = "-" // it visits no state of the whole system
		}
		rounds, _ := result.Rounds.MarshalText()
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
			printable.Line(result.Property), result.Verdict, rounds, effort, printable.Line(r.claim(result)))
	}
	table.Flush()
}

// claim lets what a property says stand as a plain sentence only if it was proved.
func (r *Report) claim(result Result) string {
	switch {
	case result.Says == "":
		return "-"
	case result.Verdict == Holds && r.Empty():
		return "empty proof: " + result.Says
	case result.Verdict == Holds:
		return result.Says
	case result.Verdict == Violated:
		return "refuted: " + result.Says
	}
	return "unproved: " + result.Says
}

// writeReachability stands for the table of verdicts, where "violated" would be the wrong word.
func (r *Report) writeReachability(w io.Writer) {
	result := r.Results[0]
	answer := "unknown with " + result.bound() + ": not found in " + prose.Count(result.States, "state")
	switch {
	case result.Verdict == Holds:
		answer = "unreachable with " + result.bound() + ": " + result.Evidence()
	case result.Verdict == Violated:
		answer = fmt.Sprintf("reachable with %v: %s", result.Rounds, result.Evidence())
	case r.Sample != nil:
		answer = "unknown with " + result.bound() + ": not found in " + prose.Count(result.Runs, "random run")
	}
	fmt.Fprintf(w, "%s\n%s\n", printable.Line(result.find), answer)
}

func boundInWords(rounds model.Rounds) string {
	if slices.Equal(rounds, model.Rounds{model.Unbounded}) {
		return "any number of requests"
	}
	return rounds.String()
}

func (r Result) bound() string { return boundInWords(r.Rounds) }

// Evidence says in a few words what the verdict rests on, such as "proved by a
// complete search of 4,522 states".
func (r Result) Evidence() string {
	states := prose.Count(r.States, "state")
	switch {
	case r.Method == Pairs:
		return fmt.Sprintf(
			"proved by pairs of nodes, from %s of single nodes and %s",
			states,
			prose.Count(r.Views, "view"),
		)
	case r.Method == Reduced:
		return "proved by a reduced search of " + states
	case r.Method == EveryState:
		return "proved by a complete search of " + states
	case r.Verdict == NotFound:
		return "not found in " + prose.Count(r.Runs, "random run")
	case r.Verdict == Incomplete:
		return fmt.Sprintf("incomplete after %s: %s", states, r.Stopped)
	case r.Trace == nil:
		return fmt.Sprintf("it happens, but %s before its trace was found", r.Stopped)
	case len(r.Trace.Steps) == 0:
		return "it is so at the start"
	case r.Trace.Shortest:
		return "it happens in " + english.Plural(len(r.Trace.Steps), "step", "") + ", and in no fewer"
	}
	return "it happens in " + english.Plural(len(r.Trace.Steps), "step", "")
}

func (r *Report) writeCoverage(w io.Writer) {
	c := r.Coverage
	if c == nil {
		return
	}
	from := "all " + prose.Count(c.States, "state")
	if r.Sample != nil {
		from = "the states of all runs"
	} else if !c.Complete {
		from = humanize.Comma(c.States) + " of the states"
	}
	fmt.Fprintf(w, "\nSteps taken from %s:\n", from)
	table := prose.NewTable(w)
	for _, name := range slices.Sorted(maps.Keys(c.Steps)) {
		fmt.Fprintf(table, "  %s\t%s\n", printable.Line(name), humanize.Comma(c.Steps[name]))
	}
	table.Flush()
}

// Violations returns the results that have a trace. Those whose traces are the same run
// with the same explanation, as for deadlock and starvation, are together in one slice.
func (r *Report) Violations() [][]Result {
	violated := slices.DeleteFunc(slices.Clone(r.Results), func(r Result) bool { return r.Trace == nil })
	return prose.Group(violated, func(a, b Result) bool { return tracing.SameStory(a.Trace, b.Trace) })
}
