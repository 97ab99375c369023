// Package explore checks a protocol: it drives the step function through every
// ordering of events, or through random ones, and judges each property.
//
// [Check] returns the verdicts and [Measure] the costs; both take [Option] values.
// In a test, package exploretest is shorter.
package explore

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// maxWorkers is far more than a search can keep busy.
const maxWorkers = 1024

// Check judges each property of a protocol. If ctx ends first, the report has
// what is known so far; if it has a deadline, the properties share the time.
// The error is about the options, or is a [*MistakeError].
func Check[S, M any](ctx context.Context, p model.Protocol[S, M], options ...Option) (*Report, error) {
	return Run(ctx, system.Of(p), options...)
}

// Run is [Check] for a protocol that is chosen at run time.
func Run(ctx context.Context, p system.Protocol, options ...Option) (*Report, error) {
	plan := planOf(options)
	if plan.workers < 0 || plan.workers > maxWorkers {
		return nil, fmt.Errorf("the number of workers must be from 1 to %d, not %d", maxWorkers, plan.workers)
	}
	plan.workers = cmp.Or(plan.workers, runtime.GOMAXPROCS(0))

	if err := plan.checkMode(); err != nil {
		return nil, err
	}

	sys, chosen, err := plan.Resolve(p)
	if err != nil {
		return nil, err
	}
	report := newReport(sys)
	report.Untried = untried(sys, len(plan.Settings.Rounds) > 0 || plan.random.on)
	if len(plan.Properties) == 0 {
		report.Unpromised = properties.Unpromised(p)
	}
	search := plan.searchExhaustively
	if plan.random.on {
		search = plan.searchRandomly
	}
	unchanged := sys.RememberFields()
	if err := search(ctx, sys, chosen, report); err != nil {
		return nil, err
	}
	if err := unchanged(); err != nil {
		return nil, err
	}
	for i, property := range chosen {
		if property.Rule != nil && property.Rule.Find != "" {
			asked := property.Rule.Expressions
			report.Results[i].find = asked.String()
		}
	}
	return report, nil
}

// newReport says what is assumed, and has no results yet.
func newReport(sys *system.System) *Report {
	p := sys.Protocol()
	report := &Report{
		Protocol:      sys.About().Name,
		Options:       p.ChangedOptions(),
		Settings:      sys.Settings(),
		Warnings:      sys.Warnings(),
		IgnoresBounds: p.IgnoresBounds(),
	}
	if permits := sys.About().Permits; permits > 1 && permits >= len(report.Settings.Requesters) {
		report.Warnings = append(slices.Clip(report.Warnings), fmt.Sprintf(
			"mutex cannot fail here: with %d permits, that takes %d nodes that request", permits, permits+1))
	}
	for _, bound := range properties.Bounds(p) {
		report.Bounds = append(report.Bounds, cmp.Or(bound.Says, bound.Name))
	}
	return report
}

func planOf(options []Option) plan {
	plan := plan{glanceStates: glanceBudget}
	plan.SetDefaults()
	for _, option := range options {
		option(&plan)
	}
	return plan
}

// withRounds returns the same system with another bound on requests.
func withRounds(sys *system.System, rounds ...int) (*system.System, error) {
	settings := sys.Settings()
	settings.Rounds = rounds
	return system.New(sys.Protocol(), settings)
}
