// Package engine searches all the states of a system. It puts together the packages that
// do the work, which docs/architecture.md draws, and offers four searches: for the nearest
// violations, of every state, of a reduced set of them, and for fair cycles.
package engine

import (
	"errors"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/judge"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/reduce"
	"github.com/dmxcheck/dmxcheck/explore/internal/retrace"
	"github.com/dmxcheck/dmxcheck/explore/internal/search"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

type id = intern.ID

// ErrDiverged means that the protocol did not do again what it had done before.
var ErrDiverged = retrace.ErrDiverged

// An Engine runs searches of one system, one at a time, which share what they learn.
type Engine struct {
	Thresholds Thresholds

	sys     *system.System
	meter   *limits.Meter
	catalog *catalog.Catalog
	full    *space.Space
	reads   judge.Reads
	// omit is for tests.
	omit reduce.Clause
}

// Thresholds are the sizes at which searches change their ways. Tests lower them, so that
// small systems take the ways of large ones.
type Thresholds struct {
	// Share is the least number of states that is worth waking another worker for.
	Share int
	// Estimate is the number of reduced states after which a search estimates whether
	// the reduction pays, and Sample is how many states that looks at.
	Estimate, Sample int
	// WholeGraph is the most states whose edges are kept in order to rule out fair cycles,
	// where rounds are unbounded.
	WholeGraph int64
	// Compact is [search.Sweep.CompactFrom], where rounds are unbounded.
	Compact int
	// ForgetPaths makes a sweep find its runs as it would if memory were short.
	ForgetPaths bool
}

// DefaultThresholds are those of a new Engine.
var DefaultThresholds = Thresholds{Share: 1024, Estimate: 400_000, Sample: 2000, WholeGraph: 16 << 20, Compact: 4 << 20}

// A Query says what to search for.
type Query struct {
	// Goals are the properties to look for violations of. Starvation stands for a
	// deadlock here, and fifo needs some [catalog.Tracking].
	Goals   []properties.Property
	Workers int
	// Paths asks for the runs that meet goals. They are the same every time.
	Paths bool
	// Exact forbids [Engine.Nearest] and [Engine.Lasso] to prove by hulls.
	Exact bool
	// Budget, unless 0, ends the search once it has visited more states.
	Budget int64
	// Within, unless 0, is the number of steps that the search should cover, and lets
	// it stop as soon as the Budget looks far too small for that.
	Within int
	// Allowance is how many steps the reduction's proofs may work out, beyond a
	// multiple of those that the search needs.
	Allowance int
}

// An Outcome is what a search found.
type Outcome struct {
	States int64
	// Depth, unless 0, is a number of steps within which every state was judged.
	Depth int
	// Entered is whether any node was ever inside.
	Entered bool
	// Found has the goals that were met, and perhaps [counterexamples.Mistake]. A
	// finding is nil unless paths were asked for, and no limit came in the way.
	Found map[string]*Finding
	// Complete is whether the search visited all that it should.
	Complete bool
	// Reduced is whether it left out states.
	Reduced bool
	// Stopped is the limit that ended it, if one did.
	Stopped error
}

// A Finding is a run that meets a goal, and how many states it took to find it.
type Finding struct {
	tracing.Run
	States int64
}

// New returns an Engine, which must be closed.
func New(sys *system.System, tracking catalog.Tracking, meter *limits.Meter) (*Engine, error) {
	e := &Engine{Thresholds: DefaultThresholds, sys: sys, meter: meter}
	err := limits.Attempt(func() {
		e.catalog = catalog.New(sys, tracking, meter)
		e.full = space.New(e.catalog, nil, meter)
	})
	if err != nil {
		return nil, err
	}
	return e, nil
}

// Observe must come before any search. From then on, the only goal that may be asked about
// is the property of this observer, and no search may be a reduced one.
func (e *Engine) Observe(observer *properties.Observer) { e.full.Observe(observer) }

// Close frees the engine's memory.
func (e *Engine) Close() {
	e.full.Free()
	e.catalog.Free()
}

// Audit is [system.Stepper.Audit] for the steps of all searches so far.
func (e *Engine) Audit() error { return e.catalog.Audit() }

// Growing returns what was still growing when a search stopped, if anything was.
func (e *Engine) Growing() *limits.GrowthError { return e.catalog.Growing() }

// plan is for a search that ends at its first hit. It preserves a reading of the goals.
func (e *Engine) plan(sp *space.Space, q Query, preserved judge.Reading) search.Plan {
	return search.Plan{
		Space: sp, Meter: e.meter, Goals: judge.NewGoals(sp, q.Goals, &e.reads, preserved, e.meter),
		Workers: q.Workers, ShareFrom: e.Thresholds.Share, Budget: q.Budget, Hits: 1,
	}
}

// fullPlan is for a search of every state, with sleep sets where they hide nothing. A step
// that sleeps is taken from another state, with its node as it is here; so they hide nothing
// from a goal that reads no more of a step than its node.
func (e *Engine) fullPlan(q Query) search.Plan {
	sleep := e.full.MaySleep() && len(properties.Bounds(e.sys.Protocol())) == 0 && !e.reads.By(q.Goals).FarFromSteps
	preserved := judge.Everything(e.sys)
	preserved.FarFromSteps = !sleep
	plan := e.plan(e.full, q, preserved)
	plan.Sleep = sleep
	return plan
}

// untilPreserved tries a search again for as long as its goals turn out to read more than
// it preserves. Each try knows what the last has learned.
func untilPreserved(try func() Outcome) Outcome {
	for {
		if o := try(); !errors.Is(o.Stopped, judge.ErrReadMore) {
			return o
		}
	}
}

// conduct runs a search and sums it up. The visit may fill in findings.
func conduct(plan search.Plan, visit func(*search.Search, map[string]*Finding)) (o Outcome) {
	var s *search.Search
	if err := limits.Attempt(func() { s = search.New(plan) }); err != nil {
		return Outcome{Stopped: err}
	}
	defer s.Free()
	return sumUp(s, func(found map[string]*Finding) { visit(s, found) })
}

func sumUp(s *search.Search, visit func(found map[string]*Finding)) Outcome {
	o := Outcome{Found: map[string]*Finding{}}
	o.Stopped = limits.Attempt(func() { visit(o.Found) })
	if o.Stopped == nil { // or else a goal may have been met, and its run lost
		o.Depth = s.Depth()
		o.Complete = s.Stopped() == nil
		if !errors.Is(s.Stopped(), search.ErrFound) {
			o.Stopped = s.Stopped()
		}
	}
	for _, hit := range s.Hits() {
		if _, known := o.Found[hit.Goal]; !known {
			o.Found[hit.Goal] = nil
		}
	}
	o.States, o.Entered = s.States()-s.Repeats(), s.Entered()
	return o
}

// Nearest searches breadth first until it has met every goal, and keeps paths.
func (e *Engine) Nearest(q Query) Outcome {
	if e.catalog.Timed {
		return e.nearestInTime(q)
	}
	return e.exactNearest(q)
}

func (e *Engine) exactNearest(q Query) Outcome {
	return untilPreserved(func() Outcome {
		plan := e.fullPlan(q)
		plan.InTurns, plan.Parents = true, true
		plan.Hits, plan.Zones = len(q.Goals), e.full.Inclusion()
		return conduct(plan, func(s *search.Search, found map[string]*Finding) {
			s.BreadthFirst(q.Within)
			addRuns(found, s, e.full, q.Goals, true)
		})
	})
}

// Sweep visits every state, unless it meets a goal.
func (e *Engine) Sweep(q Query) Outcome {
	if q.Paths && e.Thresholds.ForgetPaths && !e.catalog.Timed {
		return e.sweepForgettingPaths(q)
	}
	o := untilPreserved(func() Outcome {
		plan := e.fullPlan(q)
		plan.Parents = q.Paths || e.catalog.Timed
		if e.catalog.Timed {
			plan.InTurns, plan.Zones = true, e.full.Inclusion()
		} else if q.Paths {
			plan.Workers = 1
		}
		return conduct(plan, func(s *search.Search, found map[string]*Finding) {
			e.visitAll(s, q.Paths)
			if q.Paths {
				addRuns(found, s, e.full, q.Goals, false)
			}
		})
	})
	if q.Paths && errors.Is(o.Stopped, limits.ErrMemory) && !e.catalog.Timed {
		return e.sweepForgettingPaths(q)
	}
	return o
}

// visitAll goes class by class, unless the first class might have no end. Under time it
// goes breadth first too: which zones are kept depends on the order, and that one is fixed.
func (e *Engine) visitAll(s *search.Search, remember bool) {
	if e.sys.Unbounded() || e.catalog.Timed {
		s.BreadthFirst(0)
	} else {
		s.Sweep(search.Sweep{Remember: remember})
	}
}
