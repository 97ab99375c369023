package explore

import (
	"slices"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/engine"
	"github.com/dmxcheck/dmxcheck/explore/internal/random"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

const (
	// shortestBudget is how many states the shortest trace may cost, once there is another.
	shortestBudget = 20_000_000
	// From scoutNodes on, a violation can lie beyond any search in order, and still be
	// common. So scoutRuns random runs come first.
	scoutNodes = 6
	scoutRuns  = 64
)

const untraced = "something does go wrong, but no trace of it was found: "

func (p *prover) scout() error {
	goals := p.open(func(properties.Property) bool { return true })
	if len(goals) == 0 || p.budget > 0 || p.sys.Settings().Nodes < scoutNodes {
		return nil
	}
	p.closeEngine()
	s := newSampling(p.sys, goals, Sample{Seed: 1, Runs: scoutRuns, Shard: 1, Shards: 1}, random.Plan{Workers: 1})
	if err := s.run(p.ctx, new(atomic.Pointer[sampling])); err != nil {
		return err
	}
	for _, goal := range goals {
		found, ok := s.results[goal.Name]
		if !ok {
			continue
		}
		r, watch := p.result(goal), engine.Plain
		if r.Verdict, r.Trace = Violated, found.Trace; goal.Name == properties.FIFO {
			watch = engine.Causes
		}
		if r.Trace.Cycle == 0 {
			if err := p.shorten(watch, []properties.Property{goal}); err != nil {
				return err
			}
		}
	}
	return nil
}

// locate finds traces for violations that a fast search has met: first by that
// search, in case the shortest are out of reach.
func (p *prover) locate(watch engine.Watch, goals []properties.Property, fast search) error {
	for _, goal := range goals {
		p.closeEngine() // what it learned in a race that was cut short differs from run to run
		o, err := p.search("tracing a violation of", watch, fast, engine.Query{Goals: []properties.Property{goal}, Paths: true})
		if run := o.Found[goal.Name]; err == nil && run != nil {
			run.Run = tracing.Shrink(p.ctx, p.sys, goal, run.Run)
			err = p.violated(goal, *run)
		}
		if err != nil {
			return err
		}
	}
	return p.shorten(watch, goals)
}

// shorten looks for the shortest traces of properties that are known to be violated.
func (p *prover) shorten(watch engine.Watch, goals []properties.Property) error {
	q := engine.Query{Goals: goals}
	if !slices.ContainsFunc(goals, func(g properties.Property) bool { return p.result(g).Trace == nil }) {
		q.Budget = shortestBudget
		for _, goal := range goals {
			q.Within = max(q.Within, len(p.result(goal).Trace.Steps))
		}
	}
	o, err := p.nearest(watch, q)
	for _, goal := range goals {
		switch r := p.result(goal); {
		case err != nil:
			return err
		case r.Verdict == "":
			p.incomplete(goal, o)
			r.Stopped = untraced + r.Stopped
		case r.Trace != nil && goal.Name != properties.Starvation && len(r.Trace.Steps) <= o.Depth+1:
			r.Trace.Shortest = true
		}
	}
	return nil
}
