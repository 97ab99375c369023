package engine

import (
	"errors"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// ErrDiverged means that the protocol did not do again what it had done before.
var ErrDiverged = errors.New("a run that the search found cannot be repeated")

// pathTo lists the states from the initial one to the given one.
func (v *visited) pathTo(number id) (path []id) {
	for ; number != 0; number = v.parents.Items[number] {
		path = append(path, number)
	}
	slices.Reverse(path)
	return path
}

// A tracer turns a path of states into steps, by taking them in a [system.World].
type tracer struct {
	*space
	world *system.World
	steps []system.Step
}

func (c *crew) trace(to id) *tracer {
	t := &tracer{space: c.in, world: c.in.sys.Start()}
	for i, number := range c.set.pathTo(to) {
		target := c.set.state(number)
		if i == 0 {
			t.must(t.absorb(target))
		} else {
			t.must(t.reach(target, func(system.Step) bool { return true }))
		}
	}
	return t
}

func (t *tracer) must(ok bool) {
	if !ok {
		limits.Halt(ErrDiverged)
	}
}

// try takes a step, and keeps it if then reports true.
func (t *tracer) try(step system.Step, then func(system.Outcome) bool) bool {
	world, steps := t.world, len(t.steps)
	t.world, t.steps = world.Clone(), append(t.steps, step)
	outcome, err := t.world.Do(step)
	if t.world = t.world.Renumbered(); err == nil && then(outcome) {
		return true
	}
	t.world, t.steps = world, t.steps[:steps]
	return false
}

// reach takes the first of the allowed steps that leads to a state.
func (t *tracer) reach(target []id, allowed func(system.Step) bool) bool {
	return slices.ContainsFunc(t.world.Steps(t.watch != Plain), func(step system.Step) bool {
		return allowed(step) && t.try(step, func(system.Outcome) bool { return t.absorb(target) })
	})
}

// absorb takes the quiet deliveries that a reduction left out on the way to a
// state, and reports whether the world is then in it.
func (t *tracer) absorb(target []id) bool {
	var victim model.Node
	for slot, s := range t.sites {
		if t.units.Items[target[slot]].census&victims != 0 {
			victim = s.node
		}
	}
	tried := map[id]bool{}
	var settle func() bool
	settle = func() bool {
		state, slot := t.stateOf(t.world, victim, false), 0
		for slot < len(state) && state[slot] == target[slot] {
			slot++
		}
		if slot >= len(t.sites) || t.reduction == nil || tried[state[slot]] {
			return slot == len(state)
		}
		tried[state[slot]] = true
		return slices.ContainsFunc(t.world.Steps(false), func(step system.Step) bool {
			return step.Node == t.sites[slot].node && (step.Kind == model.Deliver || step.Kind == model.Suspect) &&
				t.try(step, func(o system.Outcome) bool { return len(o.Sends) == 0 && settle() })
		})
	}
	return settle()
}

// follow takes the very step of an edge, on which the fairness of a cycle depends.
func (t *tracer) follow(g *Graph, e Edge) {
	want := g.Step(e)
	m, consumes := g.Consumed(e)
	t.must(t.reach(g.crew.set.state(e.To), func(step system.Step) bool {
		want.Index = step.Index
		return step == want && (!consumes || string(t.world.Call(step).Message.AppendKey(nil)) == string(m.AppendKey(nil)))
	}))
}

// finish adds the first step that breaks a scenario, or with none, that fails.
func (t *tracer) finish(scenario *properties.Property) {
	before, bounds := t.world, properties.Bounds(t.sys.Protocol())
	for _, step := range before.Steps(t.watch != Plain) {
		_, err := t.sys.NewStepper().Verify(before.Call(step))
		after, out, violated := before.Clone(), false, false
		if err == nil {
			_, err = after.Do(step)
		}
		if err == nil {
			out, err = properties.OutOfBounds(bounds, after)
		}
		if err == nil && !out && scenario != nil {
			violated, err = scenario.Violated(before, step, after)
		}
		if err != nil || violated {
			t.steps = append(t.steps, step)
			return
		}
	}
	t.must(false)
}
