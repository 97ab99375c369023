// Package properties says what it means for a run to go wrong.
package properties

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// The names of the properties that every protocol has.
const (
	Mutex      = "mutex"
	Deadlock   = "deadlock"
	Starvation = "starvation"
	FIFO       = "fifo"
	// Linearizable judges a whole run, so only a random search or a replay can check it.
	Linearizable = "linearizable"
)

// A Property is one of the built-in ones, or a protocol's invariant or scenario.
type Property struct {
	Name string
	// Says is what is true if the property holds.
	Says string
	// Rule is nil for a built-in property.
	Rule *system.Rule

	byDefault bool
}

var builtIn = []Property{
	{Name: Mutex, Says: "no two nodes are ever inside together", byDefault: true},
	{Name: Deadlock, Says: "no node is ever left waiting with nothing more to happen", byDefault: true},
	{Name: Starvation, Says: "on every fair run, every request is granted", byDefault: true},
	{Name: FIFO, Says: "no request overtakes one that happened before it", byDefault: true},
	{Name: Linearizable, Says: "porcupine can order the calls on the lock, and the increments of a counter that it guards"},
}

// All lists the properties that a protocol can be checked for.
func All(p system.Protocol) ([]Property, error) {
	all := slices.Clone(builtIn)
	for _, rule := range p.Rules() {
		switch {
		case rule.Name == "":
			return nil, fmt.Errorf("a rule of %s has no name", p.About().Name)
		case rule.Name == "mistake":
			return nil, errors.New("no rule may be called \"mistake\", which is how a trace says that the protocol's code failed")
		case rule.Role == 0:
			return nil, fmt.Errorf("rule %q must set exactly one of Always, Never and Within", rule.Name)
		case slices.ContainsFunc(all, func(p Property) bool { return p.Name == rule.Name }):
			return nil, fmt.Errorf("there are two properties called %q", rule.Name)
		case rule.Role != system.Bound:
			all = append(all, Property{rule.Name, rule.Says, &rule, rule.ByDefault})
		}
	}
	return all, nil
}

// Select returns the named properties of a protocol, or given no names, those
// that are checked by default.
func Select(p system.Protocol, names ...string) ([]Property, error) {
	all, err := All(p)
	if err != nil || len(names) == 0 {
		return slices.DeleteFunc(all, func(p Property) bool { return !p.byDefault }), err
	}
	known := Names(all)
	var chosen []Property
	for i, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			return nil, suggest.Unknown(p.About().Name+" property", name, known)
		}
		if !slices.Contains(names[:i], name) {
			chosen = append(chosen, all[at])
		}
	}
	return chosen, nil
}

// Names lists those of some properties.
func Names(all []Property) []string {
	names := make([]string, len(all))
	for i, p := range all {
		names[i] = p.Name
	}
	return names
}

// Bounds lists the rules that keep a search within limits.
func Bounds(p system.Protocol) []system.Rule {
	return slices.DeleteFunc(p.Rules(), func(r system.Rule) bool { return r.Role != system.Bound })
}

// A Census is all that mutex and deadlock need to know of a state.
type Census struct {
	Waiting, Critical int
	// Obliged is whether a delivery, an exit or a timer is enabled.
	Obliged bool
}

// Crowded reports whether the state violates mutex.
func (c Census) Crowded() bool { return c.Critical > 1 }

// Stuck reports whether the state is a deadlock, which also violates starvation.
func (c Census) Stuck() bool { return c.Waiting > 0 && !c.Obliged }

func censusOf(w *system.World) Census {
	return Census{w.In(model.Waiting).Len(), w.In(model.Critical).Len(), w.Obliged()}
}

// KnowsPrompts reports whether requests may be prompted while the property is checked.
func (p Property) KnowsPrompts() bool { return p.Name == FIFO }

// IsScenario reports whether the property judges steps, and not states.
func (p Property) IsScenario() bool { return p.Rule != nil && p.Rule.Role == system.Scenario }

// Violated judges the state that a step has led to; at the start of a run the
// step is zero. Only a scenario needs the state before. Starvation can also be
// violated by a cycle; see [Starved]. The only error is a [*system.Mistake].
func (p Property) Violated(before *system.World, step system.Step, after *system.World) (bool, error) {
	switch {
	case p.IsScenario() && step.Kind == 0:
		return false, nil
	case p.IsScenario():
		return p.judgeStep(before, new(before.Call(step)), after)
	case p.Rule != nil:
		return p.Rule.Judge(system.Moment{System: after.System(), After: after})
	case p.Name == Mutex:
		return censusOf(after).Crowded(), nil
	case p.Name == Linearizable:
		return Linearize(after) != nil, nil
	case p.Name == FIFO:
		return overtaker(after) != 0, nil
	}
	return censusOf(after).Stuck(), nil
}

func (p Property) judgeStep(before system.View, c *system.Call, after *system.World) (bool, error) {
	return p.Rule.Judge(system.Moment{
		System: after.System(), Kind: c.Kind, Node: c.Node, Message: c.Message, Timer: c.Timer, Before: before, After: after,
	})
}

// OutOfBounds reports whether a state breaks one of the [Bounds].
func OutOfBounds(bounds []system.Rule, w *system.World) (bool, error) {
	for _, bound := range bounds {
		if broken, err := bound.Judge(system.Moment{System: w.System(), After: w}); broken || err != nil {
			return broken, err
		}
	}
	return false, nil
}

// overtaker returns a node that is inside while an earlier request waits, if any.
func overtaker(w *system.World) model.Node {
	for node := range w.In(model.Critical).All() {
		if w.Ahead(node).Len() > 0 {
			return node
		}
	}
	return 0
}
