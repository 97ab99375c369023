package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/engine"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

// A prover judges a group's properties in one system. What it does, and in which
// order, is in strategy.go; here is its bookkeeping.
type prover struct {
	*plan
	group *group
	// ctx ends searches, and pauses them between turns. unpaused only ends them.
	ctx, unpaused context.Context
	rival         *rival
	sys           *system.System
	meter         *limits.Meter
	// budget, unless 0, is how many states each proof may visit.
	budget int64
	// pairBudget is what proofs by pairs may spend so far.
	pairBudget int64

	findings []finding
	entered  bool

	engine   *engine.Engine
	tracking catalog.Tracking
}

// attempt returns what is known once a prover has done some jobs.
func (g *group) attempt(
	ctx context.Context, sys *system.System, known []finding, budget int64, jobs ...func(*prover) error,
) ([]finding, error) {
	// A guard may abandon this and call it again, so it changes only its own copy.
	run := func(ctx context.Context) (*prover, error) {
		p := &prover{
			plan: g.plan, group: g, ctx: g.turn.Pausing(ctx), unpaused: ctx, sys: sys,
			budget: budget, pairBudget: firstPairBudget, findings: slices.Clone(known),
		}
		p.rival = &rival{Context: p.ctx, prover: p}
		p.meter = limits.NewMeter(p.rival, g.maxMemory)
		p.rival.follow(nil)
		defer p.closeEngine()
		for _, job := range jobs {
			if err := job(p); err != nil {
				return nil, err
			}
		}
		return p, nil
	}
	p, err := system.Guard(ctx, sys, run)
	// A step that an audit found erratic fails from now on, so another search leads to it.
	if erratic, ok := errors.AsType[*system.Mistake](err); ok {
		_, err = system.Guard(ctx, sys, run)
		if !errors.As(err, new(*MistakeError)) {
			err = erratic
		}
	}
	if err != nil {
		return nil, err
	}
	g.entered = g.entered || p.entered
	return p.findings, nil
}

// use makes p.engine one with the given tracking.
func (p *prover) use(tracking catalog.Tracking) (err error) {
	if p.engine == nil || p.tracking != tracking {
		p.closeEngine()
		p.engine, err = engine.New(p.sys, tracking, p.meter)
		p.tracking = tracking
		if err == nil {
			p.engine.Thresholds = cmp.Or(p.thresholds, engine.DefaultThresholds)
			if observer := p.findings[0].goal.Observer; observer != nil {
				p.engine.Observe(observer)
			}
		}
	}
	return err
}

func (p *prover) closeEngine() {
	if p.engine == nil {
		return
	}
	p.engine.Close()
	p.engine = nil
	// What comes next should not pile on top of this engine's garbage.
	if limits.ProcessMemory() > p.maxMemory/4 {
		debug.FreeOSMemory()
	}
}

// A search is one of the engine's.
type search func(*engine.Engine, engine.Query) engine.Outcome

// search runs one, and fails if it shows a mistake in the protocol's code.
func (p *prover) search(purpose string, tracking catalog.Tracking, run search, q engine.Query) (engine.Outcome, error) {
	if err := p.use(tracking); err != nil {
		return engine.Outcome{}, err
	}
	p.announce(purpose, q.Goals)
	q.Allowance = int(p.glanceStates) // so that a proof that leads nowhere costs a few glances
	o := run(p.engine, q)
	p.entered = p.entered || o.Entered
	if found := o.Found[counterexamples.Mistake]; found != nil {
		_, err := p.record(q.Goals[0], found.Run)
		return o, cmp.Or(err, errNotRepeatable)
	}
	if err := p.engine.Audit(); err != nil {
		return o, err
	}
	switch {
	case errors.Is(o.Stopped, engine.ErrDiverged):
		return o, errNotRepeatable
	case errors.Is(o.Stopped, limits.ErrMemory) && len(o.Found) == 0 && p.group.turn.Crowded():
		p.closeEngine()
		p.group.turn.AwaitAllMemory()
		again, err := p.search(purpose, tracking, run, q)
		again.States = max(again.States, o.States)
		return again, err
	}
	return o, nil
}

// race is [prover.search] for a proof, which one by pairs may overtake. It reports whether
// that happened; the goals then have their verdicts.
func (p *prover) race(
	purpose string, tracking catalog.Tracking, run search, q engine.Query,
) (o engine.Outcome, overtaken bool, err error) {
	if q.Budget == 0 {
		p.rival.follow(q.Goals)
	}
	o, err = p.search(purpose, tracking, run, q)
	p.rival.follow(nil)
	if err != nil || len(o.Found) > 0 || !errors.Is(o.Stopped, errProvedByPairs) {
		return o, false, err
	}
	p.tryPairs()
	return o, true, nil
}

// announce tells progress reports what is under way.
func (p *prover) announce(purpose string, goals []properties.Property) {
	p.group.task.Store(&task{purpose + " " + strings.Join(properties.Names(goals), ", "), p.meter})
}

var errNotRepeatable = errors.New(
	"the protocol is not deterministic: a run that the search found went differently when it was repeated")

// proof is the query for a search that should visit all that it must.
func (p *prover) proof(goals []properties.Property) engine.Query {
	if p.budget == 0 {
		return engine.Query{Goals: goals, Workers: p.workers}
	}
	// Where a budget runs out must not depend on a race.
	return engine.Query{Goals: goals, Workers: 1, Budget: p.budget}
}

func (p *prover) record(property properties.Property, run tracing.Run) (*counterexamples.Trace, error) {
	trace, err := tracing.Record(p.sys, property, run)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errNotRepeatable, err)
	case trace.Property == counterexamples.Mistake:
		return nil, &MistakeError{trace}
	}
	return trace, nil
}

func (p *prover) finding(goal properties.Property) *finding { return findingOf(p.findings, goal.Name) }

// open returns the properties that have no verdict yet.
func (p *prover) open() (goals []properties.Property) {
	for _, f := range p.findings {
		if f.Verdict == "" {
			goals = append(goals, f.goal)
		}
	}
	return goals
}

// conclude replaces all that was known of a property.
func (p *prover) conclude(goal properties.Property, r Result) {
	r.Property = goal.Name
	r.Says = goal.Says
	r.Rounds = p.sys.Settings().Rounds
	p.finding(goal).Result = r
}

func (p *prover) violated(goal properties.Property, found engine.Finding) error {
	trace, err := p.record(goal, found.Run)
	p.conclude(goal, Result{Verdict: Violated, Trace: trace, States: found.States})
	return err
}

func (p *prover) holds(goal properties.Property, o engine.Outcome) {
	method := EveryState
	if o.Reduced {
		method = Reduced
	}
	p.conclude(goal, Result{Verdict: Holds, Method: method, Reduced: o.Reduced, States: o.States})
}
