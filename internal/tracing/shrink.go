package tracing

import (
	"cmp"
	"context"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// shrinkEffort is how many steps Shrink may replay. Trying to take out each step of
// a run costs the square of its length, so this suffices for over a thousand.
const shrinkEffort = 30_000_000

// Shrink takes steps, requests, faults and prompts out of a run that violates a
// property, or ends in a [system.Mistake], until none can go without losing that
// ending, or a fixed effort is spent. The result is never longer, stays within the
// protocol's bounds, and depends on the arguments alone; if ctx ends, it is the best
// so far. It need not be the shortest run there is. A run with no such ending is
// returned as it came.
func Shrink(ctx context.Context, sys *system.System, p properties.Property, run Run) Run {
	return shrink(ctx, sys, p, run, shrinkEffort)
}

func shrink(ctx context.Context, sys *system.System, p properties.Property, run Run, effort int) Run {
	run.Shortest = false
	s := &shrinker{ctx: ctx, effort: effort, sandbox: newSandbox(sys, p)}
	if !s.adopt(run) {
		return run
	}
	passes := []func(){
		func() { s.thin(s.byNode, isChoice) },
		func() { s.thin(s.singly, isChoice) },
		s.shiftCycle,
		func() { s.thin(s.byNode, isAny) },
		func() { s.thin(s.singly, isAny) },
		s.dropPrompts,
		s.deleteSingleSteps,
	}
	for i, inVain := 0, 0; inVain < len(passes) && s.goesOn(); i++ {
		before := s.best
		passes[i%len(passes)]()
		if s.best == before {
			inVain++
		} else {
			inVain = 0
		}
	}
	return s.best.Run
}

// A shrinker holds the smallest run so far, and tries smaller ones.
type shrinker struct {
	ctx context.Context
	*sandbox
	best *indexedRun
	// effort is how many more steps it may replay.
	effort int
}

func (s *shrinker) goesOn() bool { return s.effort > 0 && s.ctx.Err() == nil }

// A size orders runs. Every accepted change lowers it, so shrinking ends.
type size struct{ steps, choices int }

func (a size) less(b size) bool { return cmp.Or(a.steps-b.steps, a.choices-b.choices) < 0 }

func (s *indexedRun) size() size {
	total := size{steps: len(s.Steps)}
	for _, step := range s.Steps {
		if isChoice(step) {
			total.choices++
		}
		if step.IsPrompted() {
			total.choices++
		}
	}
	return total
}

// isChoice reports whether a step is a request or a fault, which no run has to take.
func isChoice(step system.Step) bool { return !system.Obligatory(step.Kind) }

func isAny(system.Step) bool { return true }

// adopt makes a run the best, if it has one of the endings that can be kept.
func (s *shrinker) adopt(run Run) bool {
	// A mistake comes first, since the run may violate the property on its way there.
	for _, s.wanted = range []ending{mistaken, violated} {
		attempt := s.play(len(run.Steps))
		attempt.literally(run)
		if attempt.ending == s.wanted {
			s.best, s.onlyFamiliar = attempt.keep(), true
			return true
		}
	}
	return false
}

// try plays a variant of the best run, and keeps it if it is smaller and ends alike.
func (s *shrinker) try(direct func(*attempt)) bool {
	if !s.goesOn() {
		return false
	}
	s.effort -= len(s.best.Steps)
	attempt := s.play(len(s.best.Steps))
	direct(attempt)
	if attempt.ending != s.wanted || !attempt.size().less(s.best.size()) {
		return false
	}
	s.best = attempt.keep()
	return true
}

// thin takes out as many groups of steps as it can: large batches first, and the
// latest first, since less depends on them.
func (s *shrinker) thin(group func(places []int) [][]int, wanted func(system.Step) bool) {
	groups := group(s.where(wanted))
	for batch := len(groups); batch > 0; {
		batch = (batch + 1) / 2
		for end := len(groups); end > 0 && s.goesOn(); end = min(end-batch, len(groups)) {
			omitted := make([]bool, len(s.best.Steps))
			for _, i := range slices.Concat(groups[max(end-batch, 0):end]...) {
				omitted[i] = true
			}
			if s.try(func(a *attempt) { a.follow(s.best, omitted) }) {
				groups = group(s.where(wanted))
			}
		}
		if batch == 1 {
			return
		}
	}
}

func (s *shrinker) where(wanted func(system.Step) bool) (places []int) {
	for i, step := range s.best.Steps {
		if wanted(step) {
			places = append(places, i)
		}
	}
	return places
}

func (*shrinker) singly(places []int) [][]int { return slices.Collect(slices.Chunk(places, 1)) }

func (s *shrinker) byNode(places []int) [][]int {
	sys := s.world.System()
	groups := make([][]int, len(sys.Nodes()))
	for _, i := range places {
		at := sys.Index(s.best.Steps[i].Node)
		groups[at] = append(groups[at], i)
	}
	return slices.DeleteFunc(groups, func(g []int) bool { return g == nil })
}

// shiftCycle starts the cycle earlier, where the steps before it already repeat.
func (s *shrinker) shiftCycle() {
	for by := len(s.best.Steps) - s.best.Cycle; s.best.Cycle > 0 && by > 0; {
		kept := max(len(s.best.Steps)-by, 0)
		run := Run{Steps: s.best.Steps[:kept], Cycle: s.best.Cycle}
		if kept < run.Cycle || !s.try(func(a *attempt) { a.literally(run) }) {
			by /= 2
		}
	}
}

func (s *shrinker) dropPrompts() {
	for i := 0; i < len(s.best.Steps) && s.goesOn(); i++ {
		if s.best.Steps[i].IsPrompted() {
			run := Run{Steps: slices.Clone(s.best.Steps), Cycle: s.best.Cycle}
			run.Steps[i].Peer = 0
			s.try(func(a *attempt) { a.literally(run) })
		}
	}
}

// deleteSingleSteps leaves all other steps as they are written, so that a later
// delivery may get a different message, which [attempt.follow] avoids.
func (s *shrinker) deleteSingleSteps() {
	for i := len(s.best.Steps) - 1; i >= 0 && s.goesOn(); i = min(i, len(s.best.Steps)) - 1 {
		run := Run{Steps: slices.Concat(s.best.Steps[:i], s.best.Steps[i+1:]), Cycle: s.best.Cycle}
		if i >= len(s.best.Steps)-run.Cycle {
			run.Cycle--
		}
		s.try(func(a *attempt) { a.literally(run) })
	}
}
