// Package engine searches all the states of a system.
//
// It runs the protocol's code once for each situation of one node (site.go), and
// interns each node with its inbox, so that a state is a few integers (space.go).
// Workers expand states (worker.go) into an exact visited set (visited.go). On that
// rest four searches: breadth first for shortest traces, by classes that are then
// forgotten (sweep.go), reduced (reduction.go), and for fair cycles (lasso.go).
package engine

import (
	"errors"
	"math"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

// An Engine runs searches of one system, one at a time, which share what they learn.
type Engine struct {
	*catalog
	meter *Meter
	full  *space
	// omit is for tests.
	omit clause
}

// A Query says what to search for.
type Query struct {
	// Goals are the properties to look for violations of. Starvation stands for a
	// deadlock here, and fifo needs a [Watch].
	Goals   []properties.Property
	Workers int
	// Paths asks for the runs that meet goals. They take one worker, and so are the
	// same every time.
	Paths bool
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
	// finding is nil unless paths were asked for.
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
func New(sys *system.System, watch Watch, meter *Meter) (e *Engine, err error) {
	err = limits.Attempt(func() {
		c := newCatalog(sys, watch, meter)
		e = &Engine{catalog: c, meter: meter, full: newSpace(c, meter)}
	})
	return e, err
}

// Close frees the engine's memory.
func (e *Engine) Close() {
	e.full.free()
	e.free()
}

// conduct runs a search and sums it up.
func (s *search) conduct(run func(found map[string]*Finding)) Outcome {
	o := Outcome{Found: map[string]*Finding{}}
	if o.Stopped = limits.Attempt(func() { run(o.Found) }); o.Stopped != nil {
		s.depth = 0 // a goal may have been met, and its run lost
	}
	reason := s.stopped.Load()
	if o.Stopped == nil && reason != nil && !errors.Is(*reason, errFound) {
		o.Stopped = *reason
	}
	o.States, o.Depth, o.Entered, o.Complete = s.states.Load(), s.depth, s.entered.Load(), reason == nil && o.Stopped == nil
	return o
}

// retrace adds the goals that were met, with their runs if there are paths.
func (c *crew) retrace(found map[string]*Finding, shortest bool) {
	for goal, at := range c.hits {
		if !c.paths {
			found[goal] = nil
			continue
		}
		t := c.trace(at.state)
		if i := slices.IndexFunc(c.goals, func(p properties.Property) bool { return p.Name == goal }); at.oneMore && i >= 0 {
			t.finish(&c.goals[i])
		} else if at.oneMore {
			t.finish(nil)
		}
		found[goal] = &Finding{tracing.Run{Steps: t.steps, Shortest: shortest}, int64(at.state)}
	}
}

// by conducts a search in which one crew visits states in some order.
func (s *search) by(visit func(*crew), shortest bool) Outcome {
	return s.conduct(func(found map[string]*Finding) {
		c := s.newCrew()
		defer c.set.free()
		visit(c)
		c.retrace(found, shortest)
	})
}

// inFull conducts a search of every state, and if its sleep sets turn out to hide
// steps from a scenario, another without them.
func (e *Engine) inFull(q Query, visit func(*crew), nearest bool) Outcome {
	for {
		s := e.newSearch(e.full, q)
		s.all = nearest
		if o := s.by(visit, nearest); !errors.Is(o.Stopped, errSleptTooMuch) {
			return o
		}
	}
}

// Nearest searches breadth first until it has met every goal, and keeps paths.
func (e *Engine) Nearest(q Query) Outcome {
	q.Paths = true
	return e.inFull(q, (*crew).breadthFirst, true)
}

func (c *crew) breadthFirst() {
	c.start()
	for before := int64(1); c.deeper(); before = c.states.Load() {
		// Give up early if the states would outgrow the budget even at half their pace.
		states := float64(c.states.Load())
		if c.within > 0 && c.budget > 0 && states > float64(c.budget)/32 && states*math.Pow(states/float64(before), float64(c.within-1-c.depth)/2) > float64(c.budget) {
			c.stop(ErrBudget)
		}
	}
}

// Sweep visits every state, unless it meets a goal.
func (e *Engine) Sweep(q Query) Outcome {
	if e.sys.Unbounded() { // the first class might have no end
		return e.inFull(q, (*crew).breadthFirst, false)
	}
	return e.inFull(q, (*crew).sweep, false)
}

// Reduced is Sweep for a [Reducible] system, and for the goals that the reduction
// keeps: mutex, deadlock, and fifo under [LooseStamps]. It turns into a Sweep
// if that looks to be quicker.
func (e *Engine) Reduced(q Query) Outcome { return e.reduced(q, func(*crew) {}) }

func (e *Engine) reduced(q Query, inspect func(*crew)) Outcome {
	var sp *space
	if err := limits.Attempt(func() { sp = newSpace(e.catalog, e.meter) }); err != nil {
		return Outcome{Stopped: err}
	}
	defer sp.free()
	sp.reduction = e.newReduction(q.Allowance)
	var swept Outcome
	o := e.newSearch(sp, q).by(func(c *crew) {
		c.reduce(func() bool {
			// With unbounded rounds a sweep could forget nothing.
			if q.Paths || q.Budget > 0 || e.sys.Unbounded() {
				return true
			}
			var done bool
			swept, done = e.sweepUnlessProfitable(q, sp.reduction)
			return !done
		})
		inspect(c)
	}, false)
	if o.Reduced = true; errors.Is(o.Stopped, errOvertaken) {
		return swept
	}
	return o
}

// Lasso looks for a fair cycle on which a node waits for ever, and that with the
// path to it has fewer steps than limit, unless that is 0. It finds starvation.
// With a limit, Complete means that no such lasso was missed.
func (e *Engine) Lasso(q Query, limit int) Outcome {
	g, err := e.Graph()
	if err != nil {
		return Outcome{Stopped: err}
	}
	defer g.Close()
	c := g.crew
	c.budget = q.Budget
	if limit == 0 {
		limit = math.MaxInt
	}
	return c.conduct(func(found map[string]*Finding) {
		// The states may have no end, so look at what there is from time to time.
		for wanted := 1 << 10; ; wanted = 8 * g.Len() {
			complete, err := g.Extend(wanted)
			if errors.Is(err, errFound) {
				c.retrace(found, true)
			}
			if err != nil {
				return
			}
			best := newFairness(g).shortestLasso(limit)
			covered := complete || c.depth >= best.length-1
			if best.cycle != nil && (covered || !best.shortest || g.Len() > shortestEffort/4) {
				t := c.trace(best.entry)
				for _, edge := range best.cycle {
					t.follow(g, edge)
				}
				run := tracing.Run{Steps: t.steps, Cycle: len(best.cycle), Shortest: best.shortest && covered}
				found[properties.Starvation] = &Finding{run, c.states.Load()}
				c.stop(errFound)
				return
			}
			if covered {
				if !best.shortest {
					c.stop(ErrBudget)
				}
				return
			}
		}
	})
}

// Audit is [system.Stepper.Audit] for the steps of all searches so far.
func (e *Engine) Audit() error { return e.stepper.Audit() }
