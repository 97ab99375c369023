package explore

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/engine"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// Budgets of states, for searches that are worth a try.
const (
	// glanceBudget finds shallow violations at once, and settles small systems.
	glanceBudget = 40_000
	// lassoBudget looks for a lasso that is shorter than a deadlock.
	lassoBudget = 2_000_000
)

// A route is the kind of search that proves a property.
type route int

// The routes, the quickest first.
const (
	byReduction route = iota
	bySweep
	byCausality
)

func (p *plan) routeOf(sys *system.System, goal properties.Property) route {
	switch {
	case goal.Observes.Has(properties.Causality):
		return byCausality
	case p.mayReduce(sys) && engine.Preserved(sys).Preserve(goal):
		return byReduction
	}
	return bySweep
}

// Steps that cannot really happen are part of the reduction's proof, and in an
// erratic protocol any of them might never return.
func (p *plan) mayReduce(sys *system.System) bool {
	return !p.noReduce && engine.Preserved(sys) != 0 && !sys.Erratic()
}

// divide puts together the properties that can share their searches.
func (p *plan) divide(sys *system.System, chosen []properties.Property) [][]properties.Property {
	groups := prose.Group(chosen, func(a, b properties.Property) bool {
		// What a rule reads limits the reduction, so it would slow the others down.
		bothOrNeitherRules := (a.Rule == nil) == (b.Rule == nil)
		// An observer adds to the states, so it has searches of its own.
		if a.Observer != b.Observer {
			return false
		}
		return p.routeOf(sys, a) == p.routeOf(sys, b) && needsBound(a) == needsBound(b) && bothOrNeitherRules
	})
	slices.SortStableFunc(groups, func(a, b []properties.Property) int {
		return int(p.routeOf(sys, a[0]) - p.routeOf(sys, b[0]))
	})
	return groups
}

// trackingFor is what an exact search for a group's properties must add to the states.
func trackingFor(goals []properties.Property) catalog.Tracking {
	if properties.ObservedBy(goals...).Has(properties.Causality) {
		return catalog.Causes
	}
	return catalog.Plain
}

// glance finds what lies near the start, and settles a small system.
func (p *prover) glance() error {
	// A state costs more the more nodes it has.
	budget := max(1, min(p.glanceStates, p.glanceStates*10/int64(len(p.sys.Nodes()))))
	if _, err := p.nearest(engine.Query{Goals: p.open(), Budget: budget}); err != nil {
		return err
	}
	for _, goal := range p.open() {
		if !goal.Observes.Has(properties.Cycles) || p.engine.Acyclic() {
			continue
		}
		if _, err := p.lasso(goal, engine.Query{Budget: budget}, 0); err != nil {
			return err
		}
		// A deadlock could lie between what the glance covered and the lasso's end.
		if f := p.finding(goal); f.Trace != nil && len(f.Trace.Steps) > f.depth+1 {
			f.Trace.Shortest = false
		}
	}
	return nil
}

// repeatFirstSteps looks for one that depends on the order of a map which it makes itself.
// Nothing shows that it has one, and a small map's order differs only one time in eight.
func (p *prover) repeatFirstSteps() error {
	const repeats = 40
	for i := 0; i < repeats && p.engine != nil && p.unpaused.Err() == nil; i++ {
		if err := p.engine.Audit(); err != nil {
			return err
		}
	}
	return nil
}

// prove gives every open property a verdict.
func (p *prover) prove() error {
	p.tryPairs()
	if err := p.proveBySearch(); err != nil {
		return err
	}
	p.concludeByPairs()
	return nil
}

func (p *prover) proveBySearch() error {
	goals := p.open()
	if len(goals) == 0 {
		return nil
	}
	switch p.routeOf(p.sys, goals[0]) {
	case byReduction:
		return p.settle((*engine.Engine).Reduced)
	case byCausality:
		if err := p.proveByStamps(goals[0]); err != nil {
			return err
		}
	}
	return p.settle((*engine.Engine).Sweep)
}

// nearest searches breadth first, and draws what conclusions it can.
func (p *prover) nearest(q engine.Query) (engine.Outcome, error) {
	if len(q.Goals) == 0 {
		return engine.Outcome{}, nil
	}
	q.Workers, q.Exact = p.workers, !p.mayReduce(p.sys)
	o, err := p.search("looking for the shortest violation of", trackingFor(q.Goals), (*engine.Engine).Nearest, q)
	for _, goal := range q.Goals {
		run := o.Found[goal.Name]
		switch {
		case err != nil:
		case run != nil && goal.Observes.Has(properties.Cycles):
			err = p.starvedByDeadlock(goal, *run)
		case run != nil:
			err = p.violated(goal, *run)
		case o.Complete && p.finding(goal).Verdict == Violated:
			err = errNotRepeatable
		case o.Complete:
			err = p.proved(goal, o)
		default:
			f := p.finding(goal)
			f.depth = max(f.depth, o.Depth)
			f.States = max(f.States, o.States)
		}
	}
	return o, err
}

// settle proves or refutes the open properties. A fast search stops at the first
// violation, and starts again without its property.
func (p *prover) settle(fast search) error {
	for goals := p.open(); len(goals) > 0; goals = p.open() {
		o, overtaken, err := p.race("proving", trackingFor(goals), fast, p.proof(goals))
		if err != nil || overtaken {
			return err
		}
		if len(o.Found) > 0 {
			if err := p.locate(met(goals, o), fast, o); err != nil {
				return err
			}
			p.tryPairs()
			continue
		}
		for _, goal := range goals {
			if !o.Complete {
				p.incomplete(goal, o)
			} else if err := p.proved(goal, o); err != nil {
				return err
			}
		}
	}
	return nil
}

// met returns the goals that a search has met. A mistake could be met on the way to any.
func met(goals []properties.Property, o engine.Outcome) []properties.Property {
	if _, mistaken := o.Found[counterexamples.Mistake]; mistaken {
		return goals
	}
	return slices.DeleteFunc(goals, func(goal properties.Property) bool {
		_, found := o.Found[goal.Name]
		return !found
	})
}

// proved concludes from a complete search that found nothing. For starvation it
// has only ruled out deadlock.
func (p *prover) proved(goal properties.Property, o engine.Outcome) (err error) {
	if goal.Observes.Has(properties.Cycles) && !p.engine.Acyclic() {
		o, err = p.lasso(goal, p.proof(nil), 0)
		if err != nil || p.finding(goal).Verdict != "" {
			return err
		}
		if !o.Complete {
			p.incomplete(goal, o)
			return nil
		}
	}
	p.holds(goal, o)
	return nil
}

// starvedByDeadlock reports the shortest deadlock, unless a lasso is shorter still.
func (p *prover) starvedByDeadlock(goal properties.Property, run engine.Finding) error {
	if !p.engine.Acyclic() {
		o, err := p.lasso(goal, engine.Query{Budget: p.atMost(lassoBudget)}, len(run.Steps))
		if err != nil || o.Found[goal.Name] != nil {
			return err
		}
		run.Shortest = o.Complete && knowsShortestLassos(goal)
	}
	return p.violated(goal, run)
}

// knowsShortestLassos is false for a goal with an observer, whose cycles start only once
// it expects something. A shorter lasso may come to that during its first lap.
func knowsShortestLassos(goal properties.Property) bool { return goal.Observer == nil }

// atMost lowers the budget for a better trace if the proofs have a budget too.
func (p *prover) atMost(states int64) int64 {
	const tracesPerProof = 8
	if p.budget == 0 {
		return states
	}
	return min(states, tracesPerProof*p.budget)
}

// lasso looks for a fair cycle on which a node starves, and reports it if there is one.
func (p *prover) lasso(goal properties.Property, q engine.Query, limit int) (engine.Outcome, error) {
	q.Goals, q.Workers = []properties.Property{goal}, p.workers
	q.Exact = !p.mayReduce(p.sys)
	lasso := func(e *engine.Engine, q engine.Query) engine.Outcome { return e.Lasso(q, limit) }
	o, _, err := p.race("looking for cycles that violate", catalog.Plain, lasso, q)
	switch run, met := o.Found[goal.Name]; {
	case err != nil:
	case run != nil:
		run.Shortest = run.Shortest && knowsShortestLassos(goal)
		err = p.violated(goal, *run)
	case met: // a limit came before the way to the cycle was found
		r := p.stoppedBy(o.Stopped)
		r.Verdict, r.States = Violated, o.States
		p.conclude(goal, r)
	}
	return o, err
}

// proveByStamps tries the cheap proof of fifo: that nodes enter in the order of their
// timestamps. If they do not, the property stays open.
func (p *prover) proveByStamps(goal properties.Property) error {
	if !p.sys.StampsKeepOrder() {
		return nil
	}
	tracking, fast := catalog.Stamps, (*engine.Engine).Sweep
	if p.mayReduce(p.sys) && !p.sys.Protocol().IsPrompter() {
		tracking, fast = catalog.LooseStamps, (*engine.Engine).Reduced
	}
	o, overtaken, err := p.race("proving", tracking, fast, p.proof([]properties.Property{goal}))
	switch {
	case err != nil || overtaken:
		return err
	case o.Complete:
		p.holds(goal, o)
	case len(o.Found) == 0:
		p.incomplete(goal, o)
	}
	return nil
}
