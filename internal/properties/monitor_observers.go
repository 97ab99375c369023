package properties

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
)

// An observed run is what one [Observer] has seen of a [Monitor]'s.
type observed struct {
	*Observer
	name   string
	memory Memory
	// seen has the start, and then each step.
	seen []Observation
	// err is the first mistake in a condition.
	err error
}

func (o *observed) add(seen Observation, err error) {
	if o.err == nil {
		o.memory = o.Next(o.memory, seen)
		o.seen = append(o.seen, seen)
		o.err = err
	}
}

func (m *Monitor) observeStart() {
	for i := range m.observed {
		o := &m.observed[i]
		*o = observed{Observer: o.Observer, name: o.name, seen: o.seen[:0]}
		o.add(o.ObserveStart(m.world))
	}
}

func (m *Monitor) observeStep() {
	for i := range m.observed {
		o := &m.observed[i]
		o.add(o.Observe(m.before, &m.before.Call, m.world))
	}
}

func (m *Monitor) observedFor(p Property) *observed {
	return &m.observed[slices.IndexFunc(m.observed, func(o observed) bool { return o.name == p.Name })]
}

// Observations lists what the observer of a property has seen: the start, and then each step.
func (m *Monitor) Observations(p Property) []Observation { return m.observedFor(p).seen }

// Expects reports whether the observer of a property, if it has one, is [Expecting].
func (m *Monitor) Expects(p Property) bool {
	return p.Observer != nil && p.Observer.Standing(m.observedFor(p).memory) == Expecting
}

// CycleViolates reports whether a property is violated if the latest steps, which began
// in the state start, repeat for ever. It fails unless they are a cycle, and a fair one.
func (m *Monitor) CycleViolates(p Property, start *system.World, cycle []system.Step) (bool, error) {
	starved, err := Starved(start, cycle)
	switch {
	case err != nil || !p.Observes.Has(Cycles):
		return false, err
	case p.Observer == nil:
		return starved.Len() > 0, nil
	}
	// The expectation may have begun in the first lap. The second sees the same steps.
	o := m.observedFor(p)
	if o.err != nil {
		return false, o.err
	}
	memory := o.memory
	for _, seen := range o.seen[len(o.seen)-len(cycle):] {
		memory = o.Next(memory, seen)
		if o.Standing(memory) != Expecting {
			return false, nil
		}
	}
	return true, nil
}
