package tracing

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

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
	// Retimed is whether a saved trace's times were worked out afresh, since its durations have changed.
	Retimed bool
}

// WhyStuck is Stuck in one line, or "" if the script was followed to its end.
func (o *Outcome) WhyStuck() string {
	if step, ok := errors.AsType[*StepError](o.Stuck); ok {
		return step.Cause()
	}
	if o.Stuck != nil {
		return o.Stuck.Error()
	}
	return ""
}

// Replay takes the script's steps, and judges every state on the way. It checks
// that each step is deterministic and returns. The only error is that of ctx.
func (s Script) Replay(ctx context.Context, sys *system.System, judged []properties.Property) (*Outcome, error) {
	r, err := s.replay(ctx, sys, judged, false)
	if err != nil {
		return nil, err
	}
	if r.mistimed == 0 {
		return &r.Outcome, nil
	}
	// What follows a wrong time is not the run that was asked for, so it gets no verdict.
	earlier, err := s.before(r.mistimed).replay(ctx, sys, judged, false)
	if err != nil {
		return nil, err
	}
	earlier.Stuck = r.Stuck
	return &earlier.Outcome, nil
}

// Approximate is Replay for a protocol that may have changed since the script was
// written. For a step that cannot happen it takes the first of the same kind
// between the same nodes, or none; and at the end it lets the messages in flight
// arrive. If the times do not fit, it goes by the order alone.
// Stuck names the first such step, or a forbidden one, which ends the run.
// A violation is a real one all the same.
func (s Script) Approximate(
	ctx context.Context, sys *system.System, judged []properties.Property,
) (*Outcome, error) {
	r, err := s.replay(ctx, sys, judged, true)
	if err != nil {
		return nil, err
	}
	return &r.Outcome, nil
}

func (s Script) replay(
	ctx context.Context, sys *system.System, judged []properties.Property, loosely bool,
) (*replay, error) {
	return system.Guard(ctx, sys, func(ctx context.Context) (*replay, error) {
		r := newReplay(sys, judged)
		r.follow(ctx, s, loosely)
		if loosely {
			r.serveDuties(ctx)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if step, err := r.checkTimes(s); err != nil {
			r.mistimed = step
			if !loosely || r.Stuck == nil {
				r.Stuck = err
			}
		}
		r.conclude()
		return r, nil
	})
}

// A replay takes steps, and judges each state that they lead to.
type replay struct {
	*recorder
	Outcome
	judged   []properties.Property
	verifier *system.Stepper
	steps    []system.Step
	// taken has the phrase of each step that came from one.
	taken []phrase
	// mistimed is the number of a step whose time is wrong, or 0.
	mistimed int
	found    map[string]Run // by property
	mistake  error
	// checking is the property that was being judged when the mistake was made, if any.
	checking properties.Property
	over     bool
}

func newReplay(sys *system.System, judged []properties.Property) *replay {
	r := &replay{recorder: newRecorder(sys, judged...), judged: judged, verifier: sys.NewStepper()}
	r.found = map[string]Run{}
	r.Run = begin(r.w, properties.Property{})
	r.Run.ByHand = true
	r.judge(r.checkBounds())
	return r
}

func (r *replay) follow(ctx context.Context, s Script, loosely bool) {
	prompts := s.prompts || properties.AllowPrompts(r.judged)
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
			r.taken = append(r.taken, ph)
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

func (r *replay) stick(why error) {
	if r.Stuck == nil {
		r.Stuck = why
	}
}

func (r *replay) play(step system.Step, last bool) {
	// What Verify finds, the step itself then fails with. A trace of nondeterminism
	// ends with the culprit, and a new Stepper repeats a step more often than a used one.
	const freshTries = 8
	call := r.w.Call(step)
	_, err := r.verifier.Verify(call)
	for try := 0; last && err == nil && try < freshTries; try++ {
		_, err = r.w.System().NewStepper().Verify(call)
	}
	r.steps = append(r.steps, step)
	if step.IsPrompted() && r.Prompted == 0 {
		r.Prompted = len(r.steps)
	}
	r.judge(r.take(r.Run, step))
}

// judge looks at the present state, given the error of the step that led there.
func (r *replay) judge(err error) {
	for _, p := range r.judged {
		if _, known := r.found[p.Name]; err != nil || known || r.Prompted > 0 && !p.KnowsPrompts() {
			continue
		}
		var violated bool
		violated, err = r.ComesToViolate(p)
		if violated {
			r.found[p.Name] = Run{Steps: r.steps, ByHand: true}
		} else if err != nil {
			r.checking = p
		}
	}
	r.over = err != nil
	if errors.Is(err, errOutOfBounds) {
		r.stick(fmt.Errorf("at step %d %w", len(r.steps), err))
	} else {
		r.mistake = err
	}
}

func (r *replay) judgeCycle(start *system.World, cycle []system.Step) {
	if _, err := properties.Starved(start, cycle); err != nil {
		r.stick(err)
		return
	}
	for _, p := range r.judged {
		if !p.Observes.Has(properties.Cycles) || r.Prompted > 0 {
			continue
		}
		if violated, _ := r.CycleViolates(p, start, cycle); violated {
			r.found[p.Name] = Run{Steps: r.steps, Cycle: len(cycle), ByHand: true}
		}
	}
}

// serveDuties takes the steps that no fair run puts off, each in its turn. A token
// may circle for ever, so it stops after a number of turns.
func (r *replay) serveDuties(ctx context.Context) {
	const turns = 100
	for range turns {
		for step := range r.w.Serve(r.w.Duties()) {
			if r.over || ctx.Err() != nil {
				return
			}
			r.play(step, false)
		}
	}
}

func (r *replay) conclude() {
	for _, p := range r.judged {
		run, violated := r.found[p.Name]
		if !violated {
			continue
		}
		if r.Run.Timed {
			run.Times = timesOf(r.Run.Steps[:len(run.Steps)])
		}
		// This fails only for code that is erratic too rarely for Verify to see.
		if t, err := Record(r.w.System(), p, run); err == nil {
			r.Violations = append(r.Violations, t)
		} else if r.mistake == nil {
			r.checking, r.mistake = p, &system.Mistake{
				Culprit: "the protocol or one of its rules",
				Problem: "is not deterministic: the steps violated " + p.Name + " once, but not when taken again",
			}
		}
	}
	if r.mistake != nil {
		r.Violations = slices.Insert(r.Violations, 0, blame(new(*r.Run), r.mistake, r.checking))
	}
}
