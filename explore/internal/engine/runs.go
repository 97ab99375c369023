package engine

import (
	"cmp"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/judge"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/retrace"
	"github.com/dmxcheck/dmxcheck/explore/internal/search"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

// addRuns finds the runs to the hits of a search that has kept parents.
func addRuns(found map[string]*Finding, s *search.Search, sp *space.Space, goals []properties.Property, shortest bool) {
	for _, hit := range s.Hits() {
		found[hit.Goal] = findingOf(hit, retrace.Along(sp, s.Visited().PathTo(hit.State)), goals)
		found[hit.Goal].Shortest = shortest
	}
}

// findingOf completes a run that has come to the state of a hit.
func findingOf(hit judge.Hit, run *retrace.Run, goals []properties.Property) *Finding {
	if hit.OneMore {
		var violated *properties.Property // nil for a mistake
		if i := slices.IndexFunc(goals, func(p properties.Property) bool { return p.Name == hit.Goal }); i >= 0 {
			violated = &goals[i]
		}
		run.Finish(violated)
	}
	return &Finding{tracing.Run{Steps: run.Steps}, int64(hit.State)}
}

// sweepForgettingPaths finds runs in no more memory than it takes to meet the goals. It
// pays in time: the way to a state is worked out backwards, a class at a time.
func (e *Engine) sweepForgettingPaths(q Query) Outcome {
	q.Workers = 1
	ways := map[judge.Hit][][]id{}
	o := untilPreserved(func() Outcome {
		clear(ways)
		return conduct(e.fullPlan(q), func(s *search.Search, _ map[string]*Finding) {
			e.visitAll(s, false)
			for _, hit := range s.Hits() {
				ways[hit] = s.WayBack(hit.State)
			}
		})
	})
	for hit, way := range ways {
		err := limits.Attempt(func() {
			o.Found[hit.Goal] = findingOf(hit, e.runTo(way), q.Goals)
			o.Found[hit.Goal].States = o.States
		})
		o.Stopped = cmp.Or(err, o.Stopped)
	}
	return o
}

// runTo extends a way that leads backwards from a state until it comes to the initial one,
// and returns the run along it. Each extension takes a sweep, but only of those classes
// from which the way's end can be reached, and they get fewer with every step.
func (e *Engine) runTo(way [][]id) *retrace.Run {
	for initial := e.full.Initial(); !slices.Equal(way[len(way)-1], initial); {
		plan := e.fullPlan(Query{})
		plan.Target = way[len(way)-1]
		// Sleep sets may skip the step by which a class is entered, and so lead in a circle.
		if slices.ContainsFunc(way[:len(way)-1], func(state []id) bool { return slices.Equal(state, plan.Target) }) {
			plan.Sleep = false
		}
		var more [][]id
		o := conduct(plan, func(s *search.Search, _ map[string]*Finding) {
			s.Sweep(e.frugalSweep())
			for _, hit := range s.Hits() {
				if hit.Goal == search.TargetGoal {
					more = s.WayBack(hit.State)
				}
			}
		})
		if more == nil {
			limits.Halt(cmp.Or(o.Stopped, ErrDiverged))
		}
		way = append(way, more...)
	}
	slices.Reverse(way)
	return retrace.Along(e.full, way)
}

// frugalSweep forgets each class. With unbounded rounds only faults lead to a later class,
// and they take many states to the same one.
func (e *Engine) frugalSweep() (how search.Sweep) {
	if e.sys.Unbounded() {
		how.CompactFrom = e.Thresholds.Compact
	}
	return how
}
