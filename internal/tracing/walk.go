package tracing

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// A Walk is a run that grows a step at a time, judged as [Script.Replay] judges.
// A further step costs the same however many came before it, unless the protocol is timed:
// it may then put earlier steps off.
type Walk struct {
	Outcome
	Steps []system.Step
	// World is nil after a mistake in the protocol's code, from which no run goes on.
	World *system.World

	sys    *system.System
	judged []properties.Property
	// replay stands after Steps. Whoever goes on from there takes it away.
	replay atomic.Pointer[replay]
}

// NewWalk takes the steps. It fails if one cannot happen or leaves the protocol's bounds.
func NewWalk(
	ctx context.Context, sys *system.System, judged []properties.Property, steps []system.Step,
) (*Walk, error) {
	return (&Walk{sys: sys, judged: judged}).Take(ctx, steps...)
}

// Take returns the walk that goes on with these steps, and leaves w as it is.
func (w *Walk) Take(ctx context.Context, steps ...system.Step) (*Walk, error) {
	return system.Guard(ctx, w.sys, func(ctx context.Context) (*Walk, error) {
		r, ahead := w.replay.Swap(nil), steps
		if r == nil {
			r, ahead = newReplay(w.sys, w.judged), slices.Concat(w.Steps, steps)
		}
		for i := 0; i < len(ahead) && !r.over && ctx.Err() == nil; i++ {
			if !r.w.Enabled(ahead[i], properties.AllowPrompts(r.judged)) {
				return nil, fmt.Errorf("step %d cannot happen with the properties that are judged", len(r.steps)+1)
			}
			r.play(ahead[i], i == len(ahead)-1)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := r.setTimes(r.Run, nil); err != nil {
			return nil, err
		}
		// Putting a violation in words takes the whole run again, so it waits for news.
		if r.mistake != nil || len(r.found) > len(r.Violations) {
			r.Violations = nil
			r.conclude()
		}
		if r.Stuck != nil {
			return nil, r.Stuck
		}
		next := &Walk{Outcome: r.Outcome, Steps: r.steps, sys: w.sys, judged: w.judged}
		next.Run = new(*r.Run)
		if r.mistake == nil {
			next.World = r.w.Clone()
		}
		next.replay.Store(r)
		return next, nil
	})
}

// Choices lists what can happen next. The ordinary steps come first, so that their places
// do not depend on the faults and prompts that are allowed.
func Choices(w *system.World, prompts bool) []system.Step {
	var ordinary, others []system.Step
	for _, step := range w.Steps(prompts) {
		if system.IsFault(step.Kind) || step.IsPrompted() {
			others = append(others, step)
		} else {
			ordinary = append(ordinary, step)
		}
	}
	return append(ordinary, others...)
}
