package explore

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/turns"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// An exhaustive check divides its properties into groups, and takes each through
// the same stages.
type exhaustive struct {
	*plan
	groups []*group
	// pairProofs are those for the whole check, the strongest first.
	pairProofs []*pairProof
	impurity   atomic.Pointer[impurity]
	// leastStates is about the fewest that a complete search can have.
	leastStates func() int64
	// pilesUp is whether unbounded rounds let an inbox grow without end.
	pilesUp func() bool
	// running is the group that progress reports are about.
	running atomic.Pointer[group]
}

// A group is the properties that the same searches judge. Every budget belongs to
// one search, and a search takes the same course whichever of them it judges. So
// each gets the verdict that it would get alone.
type group struct {
	*exhaustive
	// sys has the rounds that were asked for, or else one.
	sys      *system.System
	findings []finding
	// entered is whether any search saw a node inside.
	entered bool

	turn *turns.Turn
	task atomic.Pointer[task]
}

// A finding is what is known of one property. Its Verdict is empty while it is open.
type finding struct {
	Result
	goal properties.Property
	// depth is the number of steps that are known to be free of violations.
	depth int
	// interrupted is whether that is why it is incomplete.
	interrupted bool
	// limited, unless nil, is the result of a search beyond the rounds that a limit cut short.
	limited *Result
}

// A task is a search under way.
type task struct {
	name  string
	meter *limits.Meter
}

// A stage is one part of the work on a group.
type stage func(*group, context.Context) error

func inSequence(stages []stage) stage {
	return func(g *group, ctx context.Context) error {
		for _, stage := range stages {
			if err := stage(g, ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

func (p *plan) searchExhaustively(
	ctx context.Context, sys *system.System, chosen []properties.Property, report *Report,
) error {
	if p.maxMemory <= 0 {
		p.maxMemory = limits.Usable()
	}
	x, err := p.newExhaustive(sys, chosen)
	if err != nil {
		return err
	}
	if err := x.planPairProofs(sys, chosen); err != nil {
		return err
	}
	if p.progress != nil {
		defer regularly(x.reportProgress)()
	}
	// Every group ends a short stage before any begins a long one, so that a check
	// that is interrupted has not missed what was easy to find.
	stages := []stage{(*group).glance, (*group).scout, (*group).prove}
	if len(p.Settings.Rounds) == 0 {
		stages = []stage{(*group).glance, (*group).scout, (*group).lookBeyond, (*group).proveAndDeepen}
		report.Settings.Rounds = nil
	}
	// Under a deadline the turns see to that, and no group should wait for another's stage.
	if _, limited := ctx.Deadline(); limited {
		stages = []stage{stages[0], inSequence(stages[1:])}
	}
	for _, stage := range stages {
		if err := x.takeTurns(ctx, stage); err != nil {
			return err
		}
	}
	x.fill(report, chosen)
	if report.Empty() {
		report.Warnings = append(
			report.Warnings,
			"the proof is empty: no node ever entered the critical section, "+
				"and what holds may hold only for that reason",
		)
	}
	if p.tally {
		report.Coverage, err = system.Guard(ctx, sys, func(ctx context.Context) (*Coverage, error) {
			return coverage(sys, limits.NewMeter(ctx, p.maxMemory))
		})
	}
	return err
}

func (p *plan) newExhaustive(sys *system.System, chosen []properties.Property) (*exhaustive, error) {
	x := &exhaustive{plan: p}
	for _, goals := range p.divide(sys, chosen) {
		// Groups run side by side, and only one guard may watch a system.
		own, err := withRounds(sys, sys.Settings().Rounds...)
		if err != nil {
			return nil, err
		}
		x.groups = append(x.groups, &group{exhaustive: x, sys: own, findings: unjudged(own, goals)})
	}
	return x, nil
}

func unjudged(sys *system.System, goals []properties.Property) (findings []finding) {
	for _, goal := range goals {
		result := Result{Property: goal.Name, Says: goal.Says, Rounds: sys.Settings().Rounds}
		findings = append(findings, finding{Result: result, goal: goal})
	}
	return findings
}

// takeTurns takes every group through a stage.
func (x *exhaustive) takeTurns(ctx context.Context, stage stage) error {
	jobs := make([]turns.Job, len(x.groups))
	for i, g := range x.groups {
		jobs[i] = turns.Job{
			Run: func(ctx context.Context, turn *turns.Turn) error {
				g.turn = turn
				return stage(g, ctx)
			},
			Resumed: func() { x.running.Store(g) },
		}
	}
	if err := turns.Take(ctx, jobs); err != nil {
		return err
	}
	return x.checkPurity(ctx)
}

func (g *group) glance(ctx context.Context) (err error) {
	jobs := []func(*prover) error{(*prover).glance}
	if g == g.groups[0] { // the others take the same steps
		jobs = append(jobs, (*prover).repeatFirstSteps)
	}
	g.findings, err = g.attempt(ctx, g.sys, g.findings, 0, jobs...)
	return err
}

func (g *group) scout(ctx context.Context) (err error) {
	g.findings, err = g.attempt(ctx, g.sys, g.findings, 0, (*prover).scout)
	return err
}

func (g *group) prove(ctx context.Context) (err error) {
	g.findings, err = g.attempt(ctx, g.sys, g.findings, 0, (*prover).prove)
	return err
}

// judge gives verdicts for another system, each search within a budget of states.
func (g *group) judge(
	ctx context.Context, sys *system.System, goals []properties.Property, budget int64,
) ([]finding, error) {
	return g.attempt(ctx, sys, unjudged(sys, goals), budget, (*prover).glance, (*prover).prove)
}

// goals returns the properties whose findings pass every filter.
func (g *group) goals(filters ...func(finding) bool) (goals []properties.Property) {
	for _, f := range g.findings {
		if !slices.ContainsFunc(filters, func(passes func(finding) bool) bool { return !passes(f) }) {
			goals = append(goals, f.goal)
		}
	}
	return goals
}

// reported is the result, with any limit that kept more rounds from being tried.
func (f *finding) reported() Result {
	r := f.Result
	if r.Verdict == Holds && mayImprove(*f) && f.limited != nil {
		r.Stopped = f.limited.Stopped
		r.OutOfMemory = f.limited.OutOfMemory
		r.OutOfTime = f.limited.OutOfTime
	}
	return r
}

func findingOf(findings []finding, property string) *finding {
	return &findings[slices.IndexFunc(findings, func(f finding) bool { return f.Property == property })]
}

func (x *exhaustive) fill(report *Report, chosen []properties.Property) {
	var all []finding
	for _, g := range x.groups {
		all = append(all, g.findings...)
		report.Entered = report.Entered || g.entered
	}
	for _, goal := range chosen {
		report.Results = append(report.Results, findingOf(all, goal.Name).reported())
	}
}

func (x *exhaustive) reportProgress() {
	g := x.running.Load()
	if g == nil {
		return
	}
	if t := g.task.Load(); t != nil {
		x.progress(Progress{Task: t.name, States: t.meter.States.Load(), Memory: t.meter.Memory()})
	}
}
