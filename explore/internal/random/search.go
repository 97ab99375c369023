// Package random searches by making many runs, each under a scheduler and a
// workload drawn for it, and judging every state on the way.
//
// A run is a function of the seed and its number. Runs are made in waves whose
// sizes do not depend on the number of workers, and of the runs in a wave that
// violate a property the one with the lowest number counts; so no result depends
// on the workers either.
package random

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

// A Plan says which runs to make.
type Plan struct {
	Seed uint64
	// Shard, from 0, makes the runs whose numbers leave it as the remainder by Shards.
	Shard, Shards int64
	Workers       int
	// MostRequests, unless 0, is about the most that one run makes. A run is kept in memory.
	MostRequests int
	// Tally fills in [Counts.Kinds].
	Tally bool
	// Schedulers defaults to [Mix].
	Schedulers []Scheduler
}

// A Target is a property that a search tries to violate.
type Target struct {
	Property properties.Property
	// Found is whether a wave has returned a violation of it.
	Found bool
}

// A Finding is a run that violates a property, or meets a mistake while judging it.
type Finding struct {
	Target *Target
	// Number counts the runs of all shards from 0.
	Number int64
	Run    tracing.Run
}

// findings are what one runner has from one wave.
type findings struct {
	Counts
	violations, mistakes []Finding
}

// A Search judges several properties on the same runs.
type Search struct {
	Targets []*Target
	// Total is of the waves so far.
	Total Counts
	// LiveRuns and LiveSteps are about as in Total, but may be read at any time.
	LiveRuns, LiveSteps atomic.Int64

	plan       Plan
	schedulers []Scheduler
	sys        *system.System
	bounded    bool
	prompts    bool
	// firstLinks have messages in flight at the start.
	firstLinks []actor
	// flood is the most messages that a run may have in flight.
	flood int

	// perRequest and perRun are mean numbers of steps, from [Search.Pilot].
	perRequest, perRun int
	// zoneSize is the mean number of bytes in the zone of a timed system.
	zoneSize int64

	runners []*runner
}

// Searches divides the work. Prompts exist only for fifo, so it has runs of its own. So
// has each property with an observer, since a run can be steered into only one cycle.
func Searches(sys *system.System, chosen []properties.Property, plan Plan) (searches []*Search) {
	shareRuns := func(a, b properties.Property) bool {
		return a.KnowsPrompts() == b.KnowsPrompts() && a.Observer == b.Observer
	}
	// The first search sets the default number of runs, so fifo comes last.
	for _, prompted := range []bool{false, true} {
		for _, group := range prose.Group(chosen, shareRuns) {
			if group[0].KnowsPrompts() != prompted {
				continue
			}
			s := newSearch(sys, plan)
			s.prompts = prompted && !sys.Settings().NoPrompts
			for _, p := range group {
				s.Targets = append(s.Targets, &Target{Property: p})
			}
			searches = append(searches, s)
		}
	}
	return searches
}

func newSearch(sys *system.System, plan Plan) *Search {
	nodes, start := sys.Nodes(), sys.Start()
	s := &Search{plan: plan, schedulers: plan.Schedulers, sys: sys, bounded: len(properties.Bounds(sys.Protocol())) > 0}
	s.flood = 10_000 + 16*len(nodes)*len(nodes)
	if s.schedulers == nil {
		s.schedulers = Mix
	}
	for to := range nodes {
		for from := range nodes {
			if len(start.Channel(nodes[from], nodes[to])) > 0 {
				s.firstLinks = append(s.firstLinks, actor{uint8(to), uint8(from)})
			}
		}
	}
	// Each step that never returns takes seconds to tell, and keeps its core busy.
	if sys.Erratic() {
		s.plan.Workers = 1
	}
	return s
}

// Share is how many of the first so many runs belong to the shard.
func (p Plan) Share(runs int64) int64 {
	if runs <= p.Shard {
		return 0
	}
	return (runs-p.Shard-1)/p.Shards + 1
}

// Done reports whether the search has made its share of so many runs, or has
// nothing left to find.
func (s *Search) Done(runs int64) bool {
	return s.Total.Runs >= s.plan.Share(runs) || s.unfound() == nil
}

func (s *Search) unfound() (open []*Target) {
	for _, t := range s.Targets {
		if !t.Found {
			open = append(open, t)
		}
	}
	return open
}

// Waves start small, so that an easy bug costs little, and double until they have
// this many steps, or runs, which is enough to keep many cores busy.
const (
	waveSteps = 4 << 20
	waveRuns  = 512
)

// Wave makes the next few of its share of so many runs. It returns the first
// violation of each property that had none, or else the first mistake.
func (s *Search) Wave(ctx context.Context, runs int64) (violations []Finding, mistake *Finding) {
	first, open := s.Total.Runs, s.unfound()
	size := min(max(first, 8), int64(max(waveSteps/s.perRun, waveRuns)), s.plan.Share(runs)-first)
	for len(s.runners) < int(min(int64(s.plan.Workers), size)) {
		s.runners = append(s.runners, s.newRunner())
	}
	// Workers that took short runs one by one would wait for each other.
	batch := int64(max(1, 2048/s.perRun))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for _, r := range s.runners {
		r.findings = findings{}
		if s.plan.Tally {
			r.Kinds = map[string]int64{}
		}
		workers.Go(func() {
			for r.mistakes == nil && ctx.Err() == nil {
				end := taken.Add(batch)
				if end-batch >= size {
					return
				}
				before := r.Counts
				for i := end - batch; i < min(end, size) && r.mistakes == nil; i++ {
					r.play(ctx, s.plan.Seed, (first+i)*s.plan.Shards+s.plan.Shard, open)
				}
				s.LiveRuns.Add(r.Runs - before.Runs)
				s.LiveSteps.Add(r.Steps - before.Steps)
			}
		})
	}
	workers.Wait()
	return s.gather()
}

func (s *Search) gather() (violations []Finding, mistake *Finding) {
	var all, mistakes []Finding
	for _, r := range s.runners {
		s.Total.Add(r.Counts)
		all, mistakes = append(all, r.violations...), append(mistakes, r.mistakes...)
	}
	earlier := func(a, b Finding) int { return cmp.Compare(a.Number, b.Number) }
	if mistakes != nil {
		return nil, new(slices.MinFunc(mistakes, earlier))
	}
	slices.SortStableFunc(all, earlier)
	for _, f := range all {
		if !f.Target.Found {
			f.Target.Found, violations = true, append(violations, f)
		}
	}
	return violations, nil
}

// Shorter looks for a shorter run with the same violation, among runs with smaller
// workloads. In a crowd each request may hold up the next, so that shrinking can
// take out none of them, although two nodes alone show the same bug.
func (s *Search) Shorter(ctx context.Context, f Finding) Finding {
	const effort, mostSteps = 200, 2_000_000
	r, budget := s.newRunner(), int64(min(effort*len(f.Run.Steps), mostSteps))
	for number := int64(0); r.Steps < budget && ctx.Err() == nil; number++ {
		r.Steps += int64(len(r.nodes)) // for drawing it
		r.begin(s.plan.Seed, math.MinInt64+number, []*Target{f.Target})
		if r.length > len(f.Run.Steps) {
			continue
		}
		r.finish(ctx)
		if r.violations != nil && len(r.violations[0].Run.Steps) < len(f.Run.Steps) {
			f.Run = r.violations[0].Run
		}
		r.violations = nil
	}
	return f
}
