package playground

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/question"
)

// What a check may take of a browser.
const (
	timeLimit   = time.Minute
	memoryLimit = 1 << 30
)

// A Report is the outcome of a check.
type Report struct {
	Assumptions string   `json:"assumptions"`
	Results     []result `json:"results"`
	Warnings    []string `json:"warnings"`
	Untried     []string `json:"untried"`
	// Text is the report as the command line prints it.
	Text string `json:"text"`
}

type result struct {
	Property string          `json:"property"`
	Says     string          `json:"says"`
	Verdict  explore.Verdict `json:"verdict"`
	IsGoal   bool            `json:"isGoal"`
	Rounds   string          `json:"rounds"`
	Evidence string          `json:"evidence"`
	// Counterexample has the flags of the check.
	Counterexample *Run `json:"counterexample"`
}

func (p *Program) check(ctx context.Context, flags []string) (*Report, error) {
	search, err := p.Plan(ctx, flags)
	if err != nil {
		return nil, err
	}
	_, judged, err := question.Resolve(search.Protocol, search.Options...)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	search.Options = append(search.Options, explore.MaxMemory(memoryLimit), explore.OnProgress(p.Progress))
	found, err := explore.Run(ctx, search.Protocol, search.Options...)
	if mistake, ok := errors.AsType[*explore.MistakeError](err); ok {
		run := runOf(mistake.Trace)
		run.Flags = flags
		return &Report{Assumptions: mistake.Trace.Assumptions(), Text: mistake.Error(), Results: []result{{
			Property: mistake.Trace.Property, Verdict: explore.Violated,
			Evidence: mistake.Error(), Counterexample: &run,
		}}}, nil
	}
	if err != nil {
		return nil, err
	}
	if !found.Has(explore.Violated) {
		found.Warnings = append(found.Warnings, search.Doubts...)
	}
	var text strings.Builder
	if err := found.WriteText(&text); err != nil {
		return nil, err
	}
	report := &Report{
		Assumptions: found.Assumptions(), Warnings: found.Warnings, Untried: found.Untried,
		Text: text.String(),
	}
	if slices.ContainsFunc(found.Results, func(r explore.Result) bool { return r.OutOfMemory }) {
		report.Warnings = append(report.Warnings,
			"in a browser one table can be full well before that limit, so the command line reaches further")
	}
	for _, bound := range found.Bounds {
		report.Warnings = append(report.Warnings, "the verdicts are only for runs within the protocol's bound "+bound)
	}
	for _, r := range found.Results {
		each := result{
			Property: r.Property, Says: r.Says, Verdict: r.Verdict, Rounds: r.Rounds.String(), Evidence: r.Evidence(),
			IsGoal: slices.ContainsFunc(judged, func(p properties.Property) bool {
				return p.Name == r.Property && isGoal(p)
			}),
		}
		if r.Verdict == explore.Holds && r.Stopped != "" {
			report.Warnings = append(report.Warnings, r.Property+" was not searched beyond that: "+r.Stopped)
		}
		if r.Trace != nil {
			each.Counterexample = new(runOf(r.Trace))
			each.Counterexample.Flags = flags
		}
		report.Results = append(report.Results, each)
	}
	return report, nil
}
