package tracing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/find"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// SystemOf returns today's code under the trace's options and settings, with the rule
// for its Find, if it has one.
func SystemOf(ctx context.Context, t *counterexamples.Trace, p system.Protocol) (sys *system.System, err error) {
	p = p.WithoutOptions()
	for _, name := range slices.Sorted(maps.Keys(t.Options)) {
		if p, err = p.WithOption(name, t.Options[name]); err != nil {
			return nil, err
		}
	}
	if sys, err = system.New(p, t.Settings); err != nil || t.Find == "" {
		return sys, err
	}
	if sys, _, err = find.Add(ctx, sys, t.Find); err != nil {
		return nil, fmt.Errorf("the trace's expression: %w", err)
	}
	return sys, nil
}

// Judges returns what a replay of the trace is judged by: its own property first,
// and then those checked by default, so that a fix cannot trade one bug for another.
// Many a sound lock does not promise fifo, so that is left out, unless the trace is
// about it or about nothing. The protocol is that of [SystemOf].
func Judges(t *counterexamples.Trace, p system.Protocol) ([]properties.Property, error) {
	defaults, err := properties.Select(p)
	if err != nil || t.Property == "" {
		return defaults, err
	}
	var names []string
	if t.Property != counterexamples.Mistake {
		names = append(names, t.Property)
	} else if t.Checking != "" {
		names = append(names, t.Checking)
	}
	for _, property := range defaults {
		if property.Name != properties.FIFO {
			names = append(names, property.Name)
		}
	}
	return properties.Select(p, names...)
}

// An Outcome is what came of following a [Script].
type Outcome struct {
	// Run has every step that was taken, and no Property.
	Run *counterexamples.Trace
	// Violations has a trace for each property violated, in the order given, up to
	// the step that first violates it. A [counterexamples.Mistake], which ends the run, comes first.
	Violations []*counterexamples.Trace
	// Stuck says why the script could not be followed to its end, if it could not:
	// a [*StepError], a step out of bounds, or a cycle that is none.
	Stuck error
	// Prompted is the number of the first prompted step, or 0. From there on
	// only fifo is judged: no other property knows prompts.
	Prompted int
}

// Replay takes the script's steps, and judges every state on the way. It checks
// that each step is deterministic and returns. The only error is that of ctx.
func (s Script) Replay(ctx context.Context, sys *system.System, judged []properties.Property) (*Outcome, error) {
	return s.replay(ctx, sys, judged, false)
}

// Approximate is Replay for a protocol that may have changed since the script was
// written. For a step that cannot happen it takes the first of the same kind
// between the same nodes, or none; and at the end it lets the messages in flight
// arrive. Stuck names the first such step, or a forbidden one, which ends the run.
// A violation is a real one all the same.
func (s Script) Approximate(ctx context.Context, sys *system.System, judged []properties.Property) (*Outcome, error) {
	return s.replay(ctx, sys, judged, true)
}

func (s Script) replay(ctx context.Context, sys *system.System, judged []properties.Property, loosely bool) (*Outcome, error) {
	return system.Guard(ctx, sys, func(ctx context.Context) (*Outcome, error) {
		r := newReferee(sys, judged)
		r.follow(ctx, s, loosely)
		if loosely {
			r.settle(ctx)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		r.conclude()
		return &r.Outcome, nil
	})
}

// A referee is a replay under way.
type referee struct {
	*player
	Outcome
	judged   []properties.Property
	verifier *system.Stepper
	steps    []system.Step
	found    map[string]Run // by property
	mistake  error
	// checking is the property that was being judged when the mistake was made, if any.
	checking properties.Property
	over     bool
}

func newReferee(sys *system.System, judged []properties.Property) *referee {
	r := &referee{player: newPlayer(sys, judged...), judged: judged, verifier: sys.NewStepper(), found: map[string]Run{}}
	r.Run = begin(r.w, properties.Property{})
	r.Run.ByHand = true
	r.judge(r.checkBounds())
	return r
}

func (r *referee) judgesFIFO() bool {
	return slices.ContainsFunc(r.judged, properties.Property.KnowsPrompts)
}

func (r *referee) follow(ctx context.Context, s Script, loosely bool) {
	prompts := s.prompts || r.judgesFIFO()
	var cycleStart *system.World
	var stem, number int
	last := s.Len()
	for i, ph := range s.phrases {
		if r.over || ctx.Err() != nil {
			return
		}
		if i == len(s.phrases)-s.cycle {
			cycleStart, stem = r.w.Clone(), len(r.steps)
		}
		if ph.assertion == nil {
			number++
		}
		step, problem := ph.match(r.w, prompts)
		if problem != nil {
			problem.Step = number
			if !loosely || problem.Forbidden {
				r.Stuck, r.over = problem, true
				return
			}
			r.stick(problem)
			step = ph.substitute(r.w, prompts)
		}
		if step.Kind != 0 {
			r.play(step, number == last)
		}
	}
	if cycleStart != nil && !r.over {
		r.judgeCycle(cycleStart, r.steps[stem:])
	}
}

// substitute returns the first enabled step of the phrase's kind between its nodes, or none.
func (ph phrase) substitute(w *system.World, prompts bool) system.Step {
	for _, step := range ph.nearby(w, prompts) {
		if step.Kind == ph.kind {
			return step
		}
	}
	return system.Step{}
}

func (r *referee) stick(why error) {
	if r.Stuck == nil {
		r.Stuck = why
	}
}

func (r *referee) play(step system.Step, last bool) {
	// What Verify finds, the step itself then fails with. A trace of nondeterminism
	// ends with the culprit, and a new Stepper repeats a step more often than a used one.
	const freshTries = 8
	call := r.w.Call(step)
	_, err := r.verifier.Verify(call)
	for try := 0; last && err == nil && try < freshTries; try++ {
		_, err = r.w.System().NewStepper().Verify(call)
	}
	r.steps = append(r.steps, step)
	if isPrompted(step) && r.Prompted == 0 {
		r.Prompted = len(r.steps)
	}
	r.judge(r.take(r.Run, step))
}

// judge looks at the present state, given the error of the step that led there.
func (r *referee) judge(err error) {
	for _, p := range r.judged {
		if _, known := r.found[p.Name]; err != nil || known || r.Prompted > 0 && !p.KnowsPrompts() {
			continue
		}
		var violated bool
		if violated, err = r.ComesToViolate(p); violated {
			r.found[p.Name] = Run{Steps: r.steps, ByHand: true}
		} else if err != nil {
			r.checking = p
		}
	}
	if r.over = err != nil; errors.Is(err, errOutOfBounds) {
		r.stick(fmt.Errorf("at step %d %w", len(r.steps), err))
	} else {
		r.mistake = err
	}
}

func (r *referee) judgeCycle(start *system.World, cycle []system.Step) {
	starved, err := properties.Starved(start, cycle)
	if err != nil {
		r.stick(err)
	} else if starved.Len() > 0 && r.Prompted == 0 {
		r.found[properties.Starvation] = Run{Steps: r.steps, Cycle: len(cycle), ByHand: true}
	}
}

// settle takes the steps that no fair run puts off, each in its turn. A token may
// circle for ever, so it stops after a number of turns.
func (r *referee) settle(ctx context.Context) {
	const turns = 100
	for range turns {
		for _, step := range r.w.Steps(false) {
			if !r.over && ctx.Err() == nil && system.Obligatory(step.Kind) && r.w.Enabled(step, false) {
				r.play(step, false)
			}
		}
	}
}

func (r *referee) conclude() {
	for _, p := range r.judged {
		run, violated := r.found[p.Name]
		if !violated {
			continue
		}
		// This fails only for code that is erratic too rarely for Verify to see.
		if t, err := Record(r.w.System(), p, run); err == nil {
			r.Violations = append(r.Violations, t)
		} else if r.mistake == nil {
			r.checking, r.mistake = p, &system.Mistake{
				Culprit: "the protocol or one of its rules",
				Problem: fmt.Sprintf("is not deterministic: the steps violated %s once, but not when taken again", p.Name),
			}
		}
	}
	if r.mistake != nil {
		r.Violations = slices.Insert(r.Violations, 0, blame(new(*r.Run), r.mistake, r.checking))
	}
}
