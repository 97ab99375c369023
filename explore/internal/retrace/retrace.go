// Package retrace turns a path of states into steps, by taking them in a [system.World].
// So every run that a search reports has been run again, without its caches.
package retrace

import (
	"bytes"
	"errors"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// An ID is a word of a state.
type ID = intern.ID

// ErrDiverged is the reason to halt if the protocol does not do again what it did before.
var ErrDiverged = errors.New("a run that the search found cannot be repeated")

// A Run is the steps so far.
type Run struct {
	Steps []system.Step

	sp    *space.Space
	world *system.World
	// memory is that of the space's observer, if it has one.
	memory properties.Memory
}

// Along returns a run through the states of a path, which starts at the initial one.
func Along(sp *space.Space, path [][]ID) *Run {
	r := &Run{sp: sp, world: sp.Sys.Start()}
	if sp.Observed() != nil {
		r.memory = sp.Memory(path[0])
	}
	for i, state := range path {
		if i == 0 {
			must(r.absorb(state))
		} else {
			must(r.reach(state, func(system.Step) bool { return true }))
		}
	}
	return r
}

func must(ok bool) {
	if !ok {
		limits.Halt(ErrDiverged)
	}
}

func (r *Run) next() []system.Step { return r.world.Steps(r.sp.Tracking != catalog.Plain) }

// try takes a step, and keeps it if then reports true.
func (r *Run) try(step system.Step, then func(system.Outcome) bool) bool {
	before := *r
	r.world, r.Steps = before.world.Clone(), append(r.Steps, step)
	outcome, err := r.world.Do(step)
	if observer := r.sp.Observed(); observer != nil && err == nil {
		seen, _ := observer.Observe(before.world, new(before.world.Call(step)), r.world) // seen says if it failed
		r.memory = observer.Next(r.memory, seen)
	}
	r.world = r.world.Renumbered()
	if err == nil && then(outcome) {
		return true
	}
	*r = before
	return false
}

// reach takes the first of the allowed steps that leads to a state.
func (r *Run) reach(target []ID, allowed func(system.Step) bool) bool {
	return slices.ContainsFunc(r.next(), func(step system.Step) bool {
		return allowed(step) && r.try(step, func(system.Outcome) bool { return r.absorb(target) })
	})
}

// absorb takes the quiet deliveries that a reduction left out on the way to a
// state, and reports whether the world is then in it.
func (r *Run) absorb(target []ID) bool { return r.absorbUntried(target, map[ID]bool{}) }

func (r *Run) absorbUntried(target []ID, tried map[ID]bool) bool {
	state := r.sp.StateOf(r.world, r.sp.Victim(target))
	if r.sp.Observed() != nil {
		r.sp.Remember(state, r.memory)
	}
	differs := 0
	for differs < len(state) && state[differs] == target[differs] {
		differs++
	}
	if differs >= len(r.sp.Nodes) || r.sp.Absorber == nil || tried[state[differs]] {
		return differs == len(state)
	}
	tried[state[differs]] = true
	return slices.ContainsFunc(r.world.Steps(false), func(step system.Step) bool {
		if step.Node != r.sp.Nodes[differs].Node || step.Kind != model.Deliver && step.Kind != model.Suspect {
			return false
		}
		return r.try(step, func(o system.Outcome) bool { return len(o.Sends) == 0 && r.absorbUntried(target, tried) })
	})
}

// Follow takes the very step of an edge, on which the fairness of a cycle depends.
func (r *Run) Follow(e space.Edge, target []ID) {
	in := r.sp.Input(r.sp.Effects()[e.Effect()].Input)
	want := in.Step
	must(r.reach(target, func(step system.Step) bool {
		want.Index = step.Index
		if step != want || in.Message == 0 {
			return step == want
		}
		return bytes.Equal(r.world.Call(step).Message.AppendKey(nil), r.sp.Message(in.Message).AppendKey(nil))
	}))
}

// Finish adds the first step that fails, or that violates a property if one is given.
func (r *Run) Finish(p *properties.Property) {
	steps := r.next()
	last := slices.IndexFunc(steps, func(step system.Step) bool {
		violated, err := r.violates(step, p)
		return violated || err != nil
	})
	must(last >= 0)
	r.Steps = append(r.Steps, steps[last])
}

func (r *Run) violates(step system.Step, p *properties.Property) (bool, error) {
	sys := r.sp.Sys
	if _, err := sys.NewStepper().Verify(r.world.Call(step)); err != nil {
		return false, err
	}
	after := r.world.Clone()
	if _, err := after.Do(step); err != nil {
		return false, err
	}
	out, err := properties.OutOfBounds(properties.Bounds(sys.Protocol()), after)
	if out || err != nil || p == nil {
		return false, err
	}
	return p.Violated(r.world, step, after)
}
