package explore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore/internal/random"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

const (
	// randomRounds is the default. Many real bugs need a second or third request.
	randomRounds = 3
	// shrinkGrace is how long a violation is still shrunk once the search must stop.
	shrinkGrace = 300 * time.Millisecond
)

func (p *plan) searchRandomly(
	ctx context.Context, sys *system.System, chosen []properties.Property, report *Report,
) (err error) {
	if len(p.Settings.Rounds) == 0 {
		report.Settings.Rounds = nil
		sys, err = withRounds(sys, randomRounds)
		if err != nil {
			return err
		}
	}
	sample := p.random.sample()
	var current atomic.Pointer[sampling] // Guard may start the search again
	if p.progress != nil {
		defer regularly(func() {
			if s := current.Load(); s != nil {
				p.progress(s.progress())
			}
		})()
	}
	done, err := system.Guard(ctx, sys, func(ctx context.Context) (*sampling, error) {
		s := newSampling(sys, chosen, sample, random.Plan{Workers: p.workers, Tally: p.tally})
		return s, s.run(ctx, &current)
	})
	if err == nil {
		done.fill(report, chosen, ctx.Err())
	}
	return err
}

func (r randomPlan) sample() Sample {
	// A short seed is easy to type, and any JSON reader keeps it exact.
	s := Sample{Seed: rand.Uint64N(1_000_000_000), Shard: 1, Shards: 1}
	if r.shard != nil {
		s = Sample{Seed: 1, Shard: r.shard[0], Shards: r.shard[1]}
	}
	if r.seed != nil {
		s.Seed = *r.seed
	}
	if r.runs != nil {
		s.Runs = *r.runs
	}
	return s
}

// A sampling is a random search under way.
type sampling struct {
	Sample
	sys      *system.System
	plan     random.Plan
	searches []*random.Search
	// results has the violations so far.
	results map[string]Result
}

func newSampling(sys *system.System, chosen []properties.Property, sample Sample, plan random.Plan) *sampling {
	plan.Seed = sample.Seed
	plan.Shard, plan.Shards = int64(sample.Shard-1), int64(sample.Shards)
	return &sampling{sample, sys, plan, random.Searches(sys, chosen, plan), map[string]Result{}}
}

func (s *sampling) run(ctx context.Context, current *atomic.Pointer[sampling]) error {
	if err := s.pilot(ctx); err != nil {
		return err
	}
	current.Store(s)
	// The searches take turns, so that a time limit leaves no property untried.
	for busy := true; busy; {
		busy = false
		for _, search := range s.searches {
			if ctx.Err() != nil || search.Done(s.Runs) {
				continue
			}
			busy = true
			violations, mistake := search.Wave(ctx, s.Runs)
			if mistake != nil {
				return s.record(ctx, *mistake)
			}
			for _, f := range violations {
				if err := s.record(ctx, search.Shorter(ctx, f)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *sampling) pilot(ctx context.Context) error {
	// A search of a few runs should not spend most of its time on checking steps.
	verified := s.Runs/16 + 1
	if s.Runs == 0 {
		verified = maxRuns
	}
	for _, search := range s.searches {
		if mistake := search.Pilot(ctx, verified); mistake != nil {
			return s.record(ctx, *mistake)
		}
	}
	if s.Runs == 0 {
		s.Runs = s.searches[0].DefaultRuns()
	}
	if s.plan.Share(s.Runs) == 0 && ctx.Err() == nil {
		return fmt.Errorf("shard %d/%d would get none of the %d runs", s.Shard, s.Shards, s.Runs)
	}
	return nil
}

// record shrinks a finding and puts it in words. A mistake becomes the error.
func (s *sampling) record(ctx context.Context, f random.Finding) error {
	p := f.Target.Property
	trace, err := tracing.Record(s.sys, p, shrink(ctx, s.sys, p, verified(s.sys, p, f.Run)))
	switch {
	case err != nil:
		return fmt.Errorf("a run went differently when it was repeated, "+
			"so %s or one of its rules is not deterministic: %w", s.sys.About().Name, err)
	case trace.Property == counterexamples.Mistake:
		return &MistakeError{trace}
	}
	s.results[p.Name] = Result{Verdict: Violated, Runs: s.plan.Share(f.Number + 1), Trace: trace}
	return nil
}

// verified repeats each step of a run, and ends it at one that is not deterministic.
func verified(sys *system.System, p properties.Property, run tracing.Run) tracing.Run {
	w := sys.Start()
	w.Verify(true)
	for i, step := range run.Steps {
		if !w.Enabled(step, p.KnowsPrompts()) {
			break
		}
		if _, err := w.Do(step); err != nil {
			return tracing.Run{Steps: run.Steps[:i+1]}
		}
	}
	return run
}

func (s *sampling) progress() Progress {
	now := Progress{Task: "random runs", PlannedRuns: s.plan.Share(s.Runs)}
	for _, search := range s.searches {
		now.Runs = max(now.Runs, search.LiveRuns.Load())
		now.States += search.LiveSteps.Load()
	}
	return now
}

func (s *sampling) fill(report *Report, chosen []properties.Property, stopped error) {
	var total random.Counts
	for _, search := range s.searches {
		total.Add(search.Total)
		made, planned := search.Total.Runs, s.plan.Share(s.Runs)
		for _, t := range search.Targets {
			result := Result{Verdict: NotFound, Runs: made, States: search.Total.Steps}
			if made < planned || made == 0 {
				result.Verdict = Incomplete
				result.OutOfTime = errors.Is(stopped, context.DeadlineExceeded)
				result.Stopped = fmt.Sprintf("%s after %s of %s runs",
					whyStopped(stopped), humanize.Comma(made), humanize.Comma(planned))
			}
			if !t.Found {
				s.results[t.Property.Name] = result
			}
		}
	}
	for _, p := range chosen {
		result := s.results[p.Name]
		result.Property, result.Says = p.Name, p.Says
		result.Rounds = s.sys.Settings().Rounds
		report.Results = append(report.Results, result)
	}
	report.Sample, report.Warnings = &s.Sample, slices.Concat(report.Warnings, doubts(total, report))
	report.Entered = total.Entries > 0
	if s.plan.Tally {
		report.Coverage = &Coverage{States: total.Steps, Steps: total.Kinds}
	}
}

// doubts says why finding nothing may mean even less than usual.
func doubts(total random.Counts, report *Report) (warnings []string) {
	if !report.Has(NotFound) {
		return nil
	}
	if total.Entries == 0 {
		warnings = append(warnings, "no node entered the critical section in any run")
	}
	if 2*total.CutOff > total.Runs {
		warnings = append(warnings, "most runs were cut off at their step limit while a node still waited")
	}
	return warnings
}
