package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore/internal/engine"
	"github.com/dmxcheck/dmxcheck/explore/internal/random"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

const (
	// shortestBudget is how many states the shortest trace may cost, once there is another.
	shortestBudget = 20_000_000
	scoutRuns      = 64
	// sampledRequests keeps each random run to a few megabytes, however many rounds are allowed.
	sampledRequests = 256
)

// scout makes a few random runs. A violation can lie beyond any search in order, and still
// be common. The runs also show what a proof by pairs does not: that a node can get inside.
func (p *prover) scout() error {
	if p.searchOnly {
		return nil
	}
	goals := p.open()
	if err := p.sample(scoutRuns); err != nil {
		return err
	}
	return p.shorten(goals)
}

// sample looks for violations of the open properties in a few random runs, which are
// the same every time.
func (p *prover) sample(runs int64) error {
	goals := p.open()
	if len(goals) == 0 {
		return nil
	}
	p.closeEngine()
	p.announce("trying random runs for", goals)
	how := random.Plan{Workers: p.workers, MostRequests: sampledRequests}
	s := newSampling(p.sys, goals, Sample{Seed: 1, Runs: runs, Shard: 1, Shards: 1}, how)
	if err := s.run(p.ctx, new(atomic.Pointer[sampling])); err != nil {
		return err
	}
	for _, search := range s.searches {
		p.entered = p.entered || search.Total.Entries > 0
	}
	for _, goal := range goals {
		if found, ok := s.results[goal.Name]; ok {
			p.conclude(goal, Result{Verdict: Violated, Trace: found.Trace, States: p.finding(goal).States})
		}
	}
	return nil
}

// locate finds traces for violations that a fast search has met: first by that
// search, in case the shortest are out of reach.
func (p *prover) locate(goals []properties.Property, fast search, meeting engine.Outcome) error {
	for _, goal := range goals {
		if err := p.retrace(goal, fast, meeting); err != nil {
			return err
		}
	}
	return p.shorten(goals)
}

// retrace runs a fast search again, on one core and with paths. A limit may end that too,
// but the verdict stands: the first search has met the violation.
func (p *prover) retrace(goal properties.Property, fast search, meeting engine.Outcome) error {
	p.closeEngine() // what it learned in a race that was cut short differs from run to run
	goals := []properties.Property{goal}
	o, err := p.search("tracing a violation of", trackingFor(goals), fast, engine.Query{Goals: goals, Paths: true})
	if err != nil {
		return err
	}
	first, violated := meeting.Found[goal.Name]
	if run := cmp.Or(o.Found[goal.Name], first); run != nil {
		run.Run = shrink(p.ctx, p.sys, goal, run.Run)
		return p.violated(goal, *run)
	}
	switch {
	case o.Complete:
		return errNotRepeatable
	case !violated:
		return fmt.Errorf("the protocol's code fails in some step, but %s before the way there was found",
			p.stoppedBy(o.Stopped).Stopped)
	}
	r := p.stoppedBy(o.Stopped)
	r.Verdict = Violated
	r.States = meeting.States
	p.conclude(goal, r)
	return nil
}

// shrink gets a moment for its work even if the check must stop.
func shrink(ctx context.Context, sys *system.System, goal properties.Property, run tracing.Run) tracing.Run {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), shrinkGrace)
		defer cancel()
	}
	return tracing.Shrink(ctx, sys, goal, run)
}

// shorten looks for the shortest traces of those properties that are known to be violated.
func (p *prover) shorten(goals []properties.Property) error {
	goals = slices.DeleteFunc(slices.Clone(goals), func(goal properties.Property) bool {
		f := p.finding(goal)
		return f.Verdict != Violated || f.Trace != nil && f.Trace.Cycle > 0
	})
	length := func(goal properties.Property) int { return steps(p.finding(goal).Trace) }
	// The length to beat decides when a search gives up, so only equal ones share a search.
	for _, alike := range prose.Group(goals, func(a, b properties.Property) bool { return length(a) == length(b) }) {
		q := engine.Query{Goals: alike, Within: length(alike[0])}
		if q.Within > 0 {
			q.Budget = p.atMost(shortestBudget)
		}
		o, err := p.nearest(q)
		if err != nil {
			return err
		}
		for _, goal := range alike {
			trace := p.finding(goal).Trace
			if trace != nil && !goal.Observes.Has(properties.Cycles) && len(trace.Steps) <= o.Depth+1 {
				trace.Shortest = true
			}
		}
	}
	return nil
}

func steps(t *counterexamples.Trace) int {
	if t == nil {
		return 0
	}
	return len(t.Steps)
}
