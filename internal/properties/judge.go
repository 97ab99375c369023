package properties

import (
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Stuck reports whether a state is a deadlock, which also violates starvation. It is told
// whether some node waits, and whether some step has to happen.
func Stuck(waiting, obliged bool) bool { return waiting && !obliged }

// KnowsPrompts reports whether requests may be prompted while the property is checked.
func (p Property) KnowsPrompts() bool { return p.Observes.Has(Causality) }

// AllowPrompts reports whether requests may be prompted while some properties are judged together.
func AllowPrompts(judged []Property) bool { return ObservedBy(judged...).Has(Causality) }

// IsScenario reports whether the property judges steps, and not states.
func (p Property) IsScenario() bool { return p.Observes.Has(Steps) }

// Violated judges the state that a step has led to; at the start of a run the
// step is zero. Only a scenario needs the state before. Starvation can also be
// violated by a cycle; see [Starved]. The only error is a [*system.Mistake].
func (p Property) Violated(before *system.World, step system.Step, after *system.World) (bool, error) {
	switch {
	case p.IsScenario() && step.Kind == 0:
		return false, nil
	case p.IsScenario():
		return p.Rule.Judge(after.Observation(before, new(before.Call(step))))
	case p.Rule != nil:
		return p.Rule.Judge(system.Observation{System: after.System(), After: after})
	case p.Observes.Has(Holders):
		return after.Crowded(), nil
	case p.Observes.Has(Deadlocks):
		return Stuck(after.In(model.Waiting).Len() > 0, after.Obliged()), nil
	case p.Observes.Has(Causality):
		return overtaker(after) != 0, nil
	case p.Observes.Has(History):
		return Linearize(after) != nil, nil
	}
	panic("nothing judges the property " + p.Name)
}

// OutOfBounds reports whether a state breaks one of the [Bounds].
func OutOfBounds(bounds []system.Rule, w *system.World) (bool, error) {
	for _, bound := range bounds {
		if broken, err := bound.Judge(system.Observation{System: w.System(), After: w}); broken || err != nil {
			return broken, err
		}
	}
	return false, nil
}

// overtaker returns a node that is inside while an earlier request waits, if any.
func overtaker(w *system.World) model.Node {
	for node := range w.Inside().All() {
		if w.Ahead(node).Len() > 0 {
			return node
		}
	}
	return 0
}
