package engine

import (
	"errors"
	"math"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/judge"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/reduce"
	"github.com/dmxcheck/dmxcheck/explore/internal/search"
	"github.com/dmxcheck/dmxcheck/explore/internal/store"
	"github.com/dmxcheck/dmxcheck/internal/properties"
)

// Under time one state can be reached with thousands of zones. So searches first keep just
// their hull, the least zone that holds them all. That sees every run and perhaps more: it
// can prove, but what it finds has to be confirmed with exact zones.

// preservedByHulls is all that a search can rule out if it sees every run, and more.
const preservedByHulls = properties.Holders | properties.Deadlocks | properties.Cycles |
	properties.States | properties.Steps

// A state with a zone costs about so many times as much as one without. Budgets beyond
// smallBudget are divided by that.
const (
	hullCost    = 5
	zoneCost    = 100
	smallBudget = 50_000
)

func scaled(q Query, cost int64) Query {
	q.Budget = min(q.Budget, max(q.Budget/cost, smallBudget))
	return q
}

// withHulls changes nothing if the system is not timed.
func withHulls(plan search.Plan) search.Plan {
	if plan.Space.Timed {
		plan.InTurns, plan.Zones = true, plan.Space.Hulls()
	}
	return plan
}

func (e *Engine) proveByHulls(q Query) Outcome {
	if !q.Paths {
		prove := e.sweepHulls
		if reduce.Applies(e.sys) && !properties.ObservedBy(q.Goals...).Has(properties.Steps) {
			prove = e.absorbing
		}
		if o := prove(q); len(o.Found) == 0 && !errors.As(o.Stopped, new(*limits.GrowthError)) {
			return o
		}
	}
	if o, _ := e.nearestByHulls(q, 1); len(o.Found) > 0 {
		return o
	}
	return e.Sweep(q)
}

func (e *Engine) sweepHulls(q Query) Outcome {
	o := conduct(withHulls(e.fullPlan(q)), func(s *search.Search, _ map[string]*Finding) {
		if e.sys.Unbounded() {
			s.BreadthFirst(0)
		} else {
			s.Sweep(search.Sweep{})
		}
	})
	o.Reduced = true
	return o
}

func (e *Engine) nearestInTime(q Query) Outcome {
	hulls, settled := e.nearestByHulls(scaled(q, hullCost), len(q.Goals))
	if settled && (!q.Exact || !hulls.Complete) {
		return hulls
	}
	o := e.exactNearest(scaled(q, zoneCost))
	for goal, run := range hulls.Found {
		if run.Shortest || o.Found[goal] == nil {
			o.Found[goal] = run
		}
	}
	return o
}

// nearestByHulls searches breadth first until it has some number of hits, and returns
// those runs that can really happen. The matter is settled unless a hit has no run, or only
// a longer one: no real run can be shorter than the way to the hit.
func (e *Engine) nearestByHulls(q Query, hits int) (o Outcome, settled bool) {
	plan := withHulls(e.fullPlan(q))
	plan.Hits, plan.Parents = hits, true
	o = conduct(plan, func(s *search.Search, found map[string]*Finding) {
		s.BreadthFirst(q.Within)
		for _, hit := range s.Hits() {
			found[hit.Goal] = e.confirm(s, hit, q)
		}
	})
	settled = !errors.As(o.Stopped, new(*limits.GrowthError))
	for goal, run := range o.Found {
		settled = settled && run != nil && run.Shortest
		if run == nil {
			delete(o.Found, goal)
		}
	}
	o.Reduced = true
	return o, settled
}

// confirm searches with exact zones, but only the states on the way to a hit. It returns
// nil if that finds no run.
func (e *Engine) confirm(hulls *search.Search, hit judge.Hit, q Query) *Finding {
	ancestors := store.NewSet(store.Layout{Width: e.full.Width}, e.meter)
	defer ancestors.Free()
	hulls.Ancestors(hit.State, ancestors)

	otherGoal := func(p properties.Property) bool { return p.Name != hit.Goal }
	goals := slices.DeleteFunc(slices.Clone(q.Goals), otherGoal)
	plan := e.fullPlan(Query{Goals: goals, Workers: q.Workers, Budget: 10 * smallBudget})
	plan.InTurns, plan.Parents = true, true
	plan.Zones, plan.Within = e.full.Inclusion(), ancestors
	o := conduct(plan, func(s *search.Search, found map[string]*Finding) {
		s.BreadthFirst(0)
		addRuns(found, s, e.full, goals, false)
	})
	run := o.Found[hit.Goal]
	if run != nil {
		least := len(hulls.Visited().PathTo(hit.State)) - 1
		if hit.OneMore {
			least++
		}
		run.Shortest, run.States = len(run.Steps) == least, int64(hit.State)
	}
	return run
}

// lassoInTime first looks among hulls. Each run is a path through them, so if they have no
// fair cycle, no run starves a node. Otherwise it searches zones, and merges none.
//
// A fair cycle lets time pass without end: it starts each clock afresh or stops it, and no
// clock has to stop at once.
func (e *Engine) lassoInTime(q Query) Outcome {
	if !q.Exact {
		hulls := Query{Workers: q.Workers, Budget: q.Budget}
		if q.Budget == 0 && e.sys.Unbounded() { // a class may have no end
			hulls.Budget = DefaultThresholds.WholeGraph
		}
		if o, _ := e.cycleInSomeClass(withHulls(e.fullPlan(scaled(hulls, hullCost)))); o.Complete {
			o.Reduced = true
			return o
		}
	}
	return e.nearestLasso(scaled(q, zoneCost), math.MaxInt)
}
