package engine

import (
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/cycles"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/retrace"
	"github.com/dmxcheck/dmxcheck/explore/internal/search"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/explore/internal/store"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

// Acyclic reports whether the steps that searches have met so far cannot form a cycle.
func (e *Engine) Acyclic() bool { return cycles.RuledOut(e.catalog) }

// Lasso looks for a fair cycle on which a node waits for ever, which violates the one goal.
// With the path to it, it must have fewer steps than limit, unless that is 0. With a
// limit, Complete means that no such lasso was missed.
func (e *Engine) Lasso(q Query, limit int) Outcome {
	switch {
	case limit > 0 && e.catalog.Timed: // a run can repeat itself before its zones do
		return Outcome{Stopped: limits.ErrBudget}
	case limit > 0:
		return e.nearestLasso(q, limit)
	case e.catalog.Timed:
		return e.lassoInTime(q)
	case q.Budget > 0:
		return e.nearestLasso(q, math.MaxInt)
	}
	// A class may have no end, and hide a lasso in the next.
	if e.sys.Unbounded() {
		small := q
		small.Budget = e.Thresholds.WholeGraph
		o := e.nearestLasso(small, math.MaxInt)
		if len(o.Found) > 0 || !errors.Is(o.Stopped, limits.ErrBudget) && !errors.Is(o.Stopped, limits.ErrMemory) {
			return o
		}
	}
	o, w := e.cycleInSomeClass(e.fullPlan(Query{Workers: q.Workers}))
	if w == nil {
		return o
	}
	if !e.Thresholds.ForgetPaths {
		if nearest := e.nearestLasso(q, math.MaxInt); nearest.Found[q.Goals[0].Name] != nil {
			return nearest
		}
	}
	o.Found[q.Goals[0].Name] = nil
	o.Stopped = limits.Attempt(func() {
		run := e.runTo([][]id{w.entry})
		for i, edge := range w.cycle {
			run.Follow(edge, w.states[i])
		}
		o.Found[q.Goals[0].Name] = &Finding{tracing.Run{Steps: run.Steps, Cycle: len(w.cycle)}, o.States}
	})
	return o
}

// nearestLasso builds the whole graph, breadth first.
func (e *Engine) nearestLasso(q Query, limit int) Outcome {
	g, err := e.graph(Query{Workers: q.Workers, Budget: q.Budget}, true)
	if err != nil {
		return Outcome{Stopped: err}
	}
	defer g.Free()
	return sumUp(g.Search, func(found map[string]*Finding) {
		// The states may have no end, so look at what there is from time to time.
		for wanted := 1 << 10; g.Stopped() == nil; wanted = 8 * g.Len() {
			complete, err := g.Extend(wanted)
			if err != nil {
				addRuns(found, g.Search, e.full, nil, true)
				return
			}
			best := e.shortestLasso(g, q.Workers, limit)
			covered := complete || g.Depth() >= best.Length-1
			switch {
			case best.Cycle != nil && (covered || !best.Shortest || g.Len() > cycles.Effort/4):
				found[q.Goals[0].Name] = e.lassoFinding(g, best, covered)
				g.Stop(search.ErrFound)
			case covered && !best.Shortest:
				g.Stop(limits.ErrBudget)
			case covered:
				return
			}
		}
	})
}

// shortestLasso finds the components of several nodes at once, and then tries them in order.
func (e *Engine) shortestLasso(g *search.Graph, workers, limit int) cycles.Lasso {
	nodes := e.full.Waiters()
	finders := make([]*cycles.Finder, max(1, min(workers, nodes, g.Len()/e.Thresholds.Share)))
	for i := range finders {
		finders[i] = cycles.NewFinder(e.full, e.meter)
	}
	best, starving := cycles.NoLasso(limit), make([][]id, len(finders))
	for first := 0; first < nodes; first += len(finders) {
		count := min(len(finders), nodes-first)
		g.InParallel(count, count, func(_, i int) { starving[i] = finders[i].Starving(cycles.Stored(g), first+i) })
		if err := g.Stopped(); err != nil {
			limits.Halt(err)
		}
		for i := range count {
			finders[i].Improve(&best, starving[i])
		}
	}
	return best
}

func (e *Engine) lassoFinding(g *search.Graph, l cycles.Lasso, covered bool) *Finding {
	run := retrace.Along(e.full, g.Visited().PathTo(l.Entry))
	for _, edge := range l.Cycle {
		run.Follow(edge, g.Visited().State(edge.To))
	}
	shortest := l.Shortest && covered && !e.catalog.Timed
	return &Finding{tracing.Run{Steps: run.Steps, Cycle: len(l.Cycle), Shortest: shortest}, g.States()}
}

// A witness is a fair cycle, with copies of the state where it starts and of those that
// its edges lead to.
type witness struct {
	entry  []id
	cycle  []space.Edge
	states [][]id
}

// largeClass is a size from which the memory for a class's components is worth sparing.
const largeClass = 1 << 22

// cycleInSomeClass keeps no edges, and only one class of states for each worker.
func (e *Engine) cycleInSomeClass(plan search.Plan) (Outcome, *witness) {
	finders := make([]*cycles.Finder, max(plan.Workers, 1))
	expanders := make([]*space.Expander, len(finders))
	renew := func(finders []*cycles.Finder) {
		for i := range finders {
			finders[i] = cycles.NewFinder(e.full, e.meter)
		}
	}
	renew(finders)
	for i := range expanders {
		expanders[i] = e.full.NewExpander(plan.Goals.NewJudge())
		expanders[i].ShowAll = plan.Goals.NeedEveryStep()
	}
	var found atomic.Pointer[witness]
	o := conduct(plan, func(s *search.Search, _ map[string]*Finding) {
		how := e.frugalSweep()
		how.Inspect = func(class *store.Set, first, workers int) {
			size := int64(class.End())
			workers = min(workers, 1+int(size)/e.Thresholds.Share)
			if size > largeClass {
				class.ForgetSleeps()
				for workers > 1 && e.meter.Check(cycles.BytesPerState*size*int64(workers)) != nil {
					workers--
				}
				defer renew(finders[first : first+workers])
			}
			s.InParallel(workers, e.full.Waiters(), func(worker, node int) {
				finder := finders[first+worker]
				starving := finder.Starving(cycles.Recomputed(class, expanders[first+worker]), node)
				if len(starving) > 0 {
					found.CompareAndSwap(nil, witnessOf(class, starving[0], finder.SomeCycle(starving[0])))
					s.Stop(search.ErrFound)
				}
			})
		}
		s.Sweep(how)
	})
	return o, found.Load()
}

func witnessOf(class *store.Set, entry id, cycle []space.Edge) *witness {
	w := &witness{entry: slices.Clone(class.State(entry)), cycle: cycle}
	for _, edge := range cycle {
		w.states = append(w.states, slices.Clone(class.State(edge.To)))
	}
	return w
}
