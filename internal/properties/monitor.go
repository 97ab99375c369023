package properties

import "github.com/dmxcheck/dmxcheck/internal/system"

// A Monitor takes the steps of one run, and judges the state that each leads to.
// Its only errors are of type [*system.Mistake], and end the run.
type Monitor struct {
	world  *system.World
	bounds []system.Rule
	// before is nil unless a scenario or an observer has to look at it.
	before   *system.Hindsight
	observed []observed
	// begun is whether a step has been taken, and calm whether it left its node in its phase.
	begun, calm bool
}

// NewMonitor watches a world in its initial state. It can be asked about the
// given properties, and about any other that judges single states.
func NewMonitor(w *system.World, judged ...Property) *Monitor {
	m := &Monitor{world: w, bounds: Bounds(w.System().Protocol())}
	for _, p := range judged {
		if p.Observes.Has(Steps | Order) {
			m.before = new(system.Hindsight)
		}
		if p.Observer != nil {
			m.observed = append(m.observed, observed{Observer: p.Observer, name: p.Name})
		}
	}
	m.observeStart()
	return m
}

// Reset takes the world back to its initial state, by [system.World.Recycle].
func (m *Monitor) Reset() {
	m.world.Recycle()
	m.begun, m.calm = false, false
	m.observeStart()
}

// Do is [system.World.Do].
func (m *Monitor) Do(step system.Step) (outcome system.Outcome, err error) {
	err = m.DoInto(&outcome, &step)
	return outcome, err
}

// DoInto is [system.World.DoInto].
func (m *Monitor) DoInto(outcome *system.Outcome, step *system.Step) error {
	if m.before != nil {
		m.before.Note(m.world, *step)
	}
	turns := len(m.world.Turns())
	err := m.world.DoInto(outcome, step)
	m.begun, m.calm = true, turns == len(m.world.Turns())
	if err == nil && m.observed != nil {
		m.observeStep()
	}
	return err
}

// OutOfBounds reports whether the state breaks one of the protocol's [Bounds].
func (m *Monitor) OutOfBounds() (bool, error) { return OutOfBounds(m.bounds, m.world) }

// Violates is [Property.Violated] for the latest step.
func (m *Monitor) Violates(p Property) (bool, error) {
	if p.Observer != nil {
		o := m.observedFor(p)
		return o.err == nil && o.Violated(o.memory, m.world.Obliged()), o.err
	}
	if p.IsScenario() && m.begun {
		return p.Rule.Judge(m.world.Observation(m.before, &m.before.Call))
	}
	return p.Violated(nil, system.Step{}, m.world)
}

// MayViolate reports whether the latest step can be the first to violate a
// property. It is far cheaper than [Monitor.Violates].
func (m *Monitor) MayViolate(p Property) bool { return p.Rule != nil || !m.calm || !m.world.Obliged() }

// ComesToViolate is a cheaper [Monitor.Violates] for a property that has held until now.
func (m *Monitor) ComesToViolate(p Property) (bool, error) {
	if !m.MayViolate(p) {
		return false, nil
	}
	return m.Violates(p)
}
