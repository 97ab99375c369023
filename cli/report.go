package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/model"
)

// writeReport prints what was assumed, the verdicts, and then the traces.
func (c *check) writeReport(f findings) {
	c.printf("%s\n", assumptions(f.Report))
	for _, warning := range f.Warnings {
		c.paragraph("warning: ", warning)
	}
	c.printf("\n")
	if f.find != "" {
		c.writeReachability(f)
	} else {
		c.writeVerdicts(f)
	}
	if notes := notes(f); len(notes) > 0 {
		c.printf("\n")
		for _, note := range notes {
			c.paragraph("", note)
		}
	}
	c.writeCoverage(f.Coverage, f.Sample != nil)
	c.writeTraces(f)
}

// paragraph prints any text, wrapped, to the right of a label.
func (s *session) paragraph(label, text string) { s.printf("%s\n", hang(label, printable.Line(text))) }

// assumptions is the line that stands above a trace of the same search.
func assumptions(r *explore.Report) string {
	line := (&counterexamples.Trace{Protocol: r.Protocol, Options: r.Options, Settings: r.Settings}).Assumptions()
	if r.Sample != nil {
		line += "\n" + describeSample(r.Sample)
	}
	if len(r.Bounds) > 0 {
		line += "\n" + hang("bounds: ", printable.Line("only states in which "+strings.Join(r.Bounds, "; and ")))
	}
	return line
}

func (s *session) writeVerdicts(f findings) {
	table := newTable(s.stdout)
	unit := "states"
	if f.Sample != nil {
		unit = "runs"
	}
	fmt.Fprintf(table, "property\tverdict\trounds\t%s\tclaim\n", unit)
	for _, r := range f.Results {
		effort := humanize.Comma(r.States)
		if f.Sample != nil {
			effort = humanize.Comma(r.Runs)
		} else if r.Reduced {
			effort += "*"
		}
		rounds, _ := r.Rounds.MarshalText()
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", printable.Line(r.Property), r.Verdict, rounds, effort, printable.Line(claim(r)))
	}
	table.Flush()
}

// claim lets what a property says stand as a plain sentence only if it was proved.
func claim(r explore.Result) string {
	switch {
	case r.Says == "":
		return "-"
	case r.Verdict == explore.Holds:
		return r.Says
	case r.Verdict == explore.Violated:
		return "refuted: " + r.Says
	}
	return "unproved: " + r.Says
}

// notes say how far the verdicts go.
func notes(f findings) (notes []string) {
	if slices.ContainsFunc(f.Results, func(r explore.Result) bool { return r.Reduced }) {
		notes = append(notes, "* States that cannot change the verdict were skipped; -reduce=false visits them all.")
	}
	if len(f.Settings.Rounds) == 0 && f.Has(explore.Holds) {
		notes = append(notes, "A proof covers only the rounds shown (requests per node); -rounds asks for more.")
	}
	if f.Has(explore.NotFound) {
		notes = append(notes, "not-found is no proof: another -seed, or more -runs, may still find a violation.")
	}
	if !f.Has(explore.Incomplete) {
		if f.interrupted {
			notes = append(notes, "The search was interrupted.")
		} else if f.deepeningTimedOut() {
			notes = append(notes, "The time limit was reached while more rounds were being tried.")
		}
		return notes
	}
	stopped := groupBy(f.Results, func(a, b explore.Result) bool { return a.Stopped == b.Stopped })
	for _, group := range stopped {
		if group[0].Verdict == explore.Incomplete {
			notes = append(notes, fmt.Sprintf("No verdict on %s: %s.", propertyNames(group), group[0].Stopped))
		}
	}
	notes = append(notes, "To get one, try:")
	for _, remedy := range remedies(f) {
		notes = append(notes, "  "+remedy)
	}
	return notes
}

// mostSearchable is about the largest N at which a search of every state ends.
const mostSearchable = 5

// remedies are what may get a verdict where a search stopped early.
func remedies(f findings) (all []string) {
	if slices.ContainsFunc(f.Results, func(r explore.Result) bool { return r.OutOfMemory }) {
		all = append(all, "more memory (-max-mem)")
	}
	if f.timedOut {
		all = append(all, "more time (-timeout)")
	}
	if f.Sample != nil {
		return append(all, "fewer runs (-runs)", "several machines (-shard)")
	}
	settings := f.Settings
	if slices.Contains(settings.Rounds, model.Unbounded) {
		all = append(all, "a bound on requests (-rounds 2)")
	} else if len(settings.Rounds) > 0 && slices.Max(settings.Rounds) > 1 {
		all = append(all, fmt.Sprintf("fewer rounds (-rounds %d)", slices.Max(settings.Rounds)-1))
	}
	if len(settings.Requesters) > 2 {
		all = append(all, "fewer requesters (-requesters 1,2)")
	}
	if settings.Nodes > 2 {
		all = append(all, fmt.Sprintf("fewer nodes (-n %d)", min(settings.Nodes-1, mostSearchable)))
	}
	return append(all, "-mode random, which finds violations but proves nothing")
}

func (s *session) writeCoverage(c *explore.Coverage, random bool) {
	if c == nil {
		return
	}
	from := "all " + counted(c.States, "state")
	if random {
		from = "the states of all runs"
	} else if !c.Complete {
		from = humanize.Comma(c.States) + " of the states"
	}
	s.printf("\nSteps taken from %s:\n", from)
	table := newTable(s.stdout)
	for _, name := range slices.Sorted(maps.Keys(c.Steps)) {
		fmt.Fprintf(table, "  %s\t%s\n", printable.Line(name), humanize.Comma(c.Steps[name]))
	}
	table.Flush()
}

// writeTraces prints once a run that violates several properties in the same way.
func (s *session) writeTraces(f findings) {
	violated := slices.DeleteFunc(slices.Clone(f.Results), func(r explore.Result) bool { return r.Trace == nil })
	for _, group := range groupBy(violated, func(a, b explore.Result) bool { return sameStory(a.Trace, b.Trace) }) {
		s.printf("\n%s\n", strings.Repeat("-", pageWidth))
		s.writeTrace(group[0].Trace, f.saved[group[0].Property])
		for _, r := range group[1:] {
			s.printf("The same run violates %s", printable.Line(r.Property))
			if path := f.saved[r.Property]; path != "" {
				s.printf(" (%s)", printable.Line(path))
			}
			s.printf(".\n")
		}
	}
}

func sameStory(a, b *counterexamples.Trace) bool {
	return slices.Equal(a.StepLines(), b.StepLines()) && slices.Equal(a.Explanation, b.Explanation)
}

// counted is "1 state" or "1,505 states".
func counted(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}

// groupBy keeps the order in which each group is first met.
func groupBy[T any](items []T, alike func(a, b T) bool) (groups [][]T) {
	for _, item := range items {
		if i := slices.IndexFunc(groups, func(group []T) bool { return alike(group[0], item) }); i >= 0 {
			groups[i] = append(groups[i], item)
		} else {
			groups = append(groups, []T{item})
		}
	}
	return groups
}

func propertyNames(results []explore.Result) string {
	names := make([]string, len(results))
	for i, r := range results {
		names[i] = r.Property
	}
	return english.WordSeries(names, "and")
}
