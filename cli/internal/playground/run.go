package playground

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/question"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracefile"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

// A replay is the beginning of a [Run], as today's code takes it.
type replay struct {
	*tracing.Outcome
	judged []properties.Property
	// world is nil if the run cannot go on.
	world *system.World
}

// replay takes the first steps of a run, or as many of them as can happen.
func (p *Program) replay(ctx context.Context, run Run, at int) (*replay, error) {
	if run.Saved != "" {
		return asSaved(run.Saved, at)
	}
	sys, judged, err := p.systemOf(ctx, run)
	if err != nil {
		return nil, err
	}
	script, err := run.script(at)
	if err != nil {
		return nil, err
	}
	outcome, err := script.Replay(ctx, sys, judged)
	if err != nil {
		return nil, err
	}
	r := &replay{Outcome: outcome, judged: judged}
	if slices.ContainsFunc(r.Violations, isMistake) {
		return r, nil
	}
	steps, _ := script.Follow(sys) // the outcome says why it stops short, if it does
	walk, err := tracing.NewWalk(ctx, sys, judged, steps[:min(len(steps), len(r.Run.Steps))])
	if err == nil {
		r.world = walk.World
	}
	return r, nil
}

func isMistake(t *counterexamples.Trace) bool { return t.Property == counterexamples.Mistake }

// systemOf lets a player request without end, unless the flags give a number of rounds.
func (p *Program) systemOf(ctx context.Context, run Run) (*system.System, []properties.Property, error) {
	search, err := p.Plan(ctx, slices.Concat([]string{"-rounds", "inf"}, run.Flags))
	if err != nil {
		// Some expressions count requests, which takes a bound.
		search, err = p.Plan(ctx, slices.Concat([]string{"-rounds", strconv.Itoa(system.MaxRounds)}, run.Flags))
	}
	if err != nil {
		return nil, nil, err
	}
	sys, judged, err := question.Resolve(search.Protocol, search.Options...)
	if err != nil || run.Property == "" || slices.Contains(properties.Names(judged), run.Property) {
		return sys, judged, err
	}
	own, err := properties.Select(sys.Protocol(), run.Property)
	return sys, append(own, judged...), err
}

func (run Run) script(at int) (tracing.Script, error) {
	lines := run.Steps[:min(max(at, 0), len(run.Steps))]
	if len(lines) == 0 {
		return tracing.Script{}, nil
	}
	if run.Cycle < 0 || run.Cycle > len(run.Steps) {
		return tracing.Script{}, errors.New("the cycle is not a part of the run")
	}
	if run.Cycle > 0 && len(lines) == len(run.Steps) {
		lines = slices.Insert(slices.Clone(lines), len(lines)-run.Cycle, tracefile.CycleMark)
	}
	return tracing.ParseScript([]byte(strings.Join(lines, "\n")))
}

// runOf has no flags.
func runOf(t *counterexamples.Trace) Run {
	run := Run{Steps: []string{}, Cycle: t.Cycle, Property: t.Property}
	if isMistake(t) {
		run.Property = t.Checking
	}
	for _, step := range t.Steps {
		run.Steps = append(run.Steps, step.Text)
	}
	return run
}

// shown is the trace to draw: a violation, if one ends at the last step.
func (r *replay) shown() *counterexamples.Trace {
	for _, t := range r.Violations {
		if len(t.Steps) >= len(r.Run.Steps) {
			return t
		}
	}
	return r.Run
}
