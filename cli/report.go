package cli

import (
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/model"
)

// writeReport prints the report, the flags that may get a missing verdict, and the traces.
func (c *check) writeReport(f findings) {
	_ = f.WriteText(c.stdout) // the output remembers its own errors
	if f.interrupted && !f.StoppedEarly() {
		c.printf("\nThe search was interrupted.\n")
	}
	if f.Has(explore.Incomplete) {
		c.printf("To get one, try:\n")
		for _, remedy := range remedies(f.Report) {
			c.printf("  %s\n", remedy)
		}
	}
	c.writeTraces(f)
}

// mostSearchable is about the largest N at which a search of every state ends.
const mostSearchable = 5

// remedies are what may get a verdict where a search stopped early.
func remedies(report *explore.Report) (all []string) {
	unsettled := func(is func(explore.Result) bool) bool {
		return slices.ContainsFunc(report.Results, func(r explore.Result) bool {
			return r.Verdict == explore.Incomplete && is(r)
		})
	}
	if unsettled(func(r explore.Result) bool { return r.OutOfMemory && !r.Endless }) {
		all = append(all, "more memory (-max-mem)")
	}
	if unsettled(func(r explore.Result) bool { return r.OutOfTime && !r.Endless }) {
		all = append(all, "more time (-timeout)")
	}
	if report.Sample != nil {
		return append(all, "fewer runs (-runs)", "several machines (-shard)")
	}
	settings := report.Settings
	if slices.Contains(settings.Rounds, model.Unbounded) {
		all = append(all, "a bound on requests (-rounds 2)")
	} else if len(settings.Rounds) > 0 && slices.Max(settings.Rounds) > 1 {
		all = append(all, fmt.Sprintf("fewer rounds (-rounds %d)", slices.Max(settings.Rounds)-1))
	}
	if unsettled(func(r explore.Result) bool { return r.Endless }) {
		all = append(all, "a bound on what grows (a rule with Within)")
	}
	if unsettled(func(r explore.Result) bool { return !r.Endless }) {
		all = append(all, smallerSystems(settings)...)
	}
	return append(all, "-mode random, which finds violations but proves nothing")
}

func smallerSystems(settings model.Settings) (all []string) {
	if len(settings.Requesters) > 2 {
		all = append(all, "fewer requesters (-requesters 1,2)")
	}
	if settings.Nodes > 2 {
		all = append(all, fmt.Sprintf("fewer nodes (-n %d)", min(settings.Nodes-1, mostSearchable)))
	}
	return all
}

// writeTraces prints once a run that violates several properties in the same way.
func (s *session) writeTraces(f findings) {
	for _, alike := range f.Violations() {
		s.printDivider()
		s.writeTrace(alike[0].Trace, f.saved[alike[0].Trace])
		for _, r := range alike[1:] {
			s.printf("The same run violates %s", printable.Line(r.Property))
			if path := f.saved[r.Trace]; path != "" {
				s.printf(" (%s)", printable.Line(path))
			}
			s.printf(".\n")
		}
	}
}
