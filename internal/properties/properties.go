// Package properties says what it means for a run to go wrong.
package properties

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/internal/system"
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
	// Observes is what its verdict depends on. Code that treats properties differently
	// goes by this, and not by the name.
	Observes Aspects
	// Rule is nil for a built-in property. It judges one that observes [States] or [Steps].
	Rule *system.Rule
	// Observer judges a property that observes [Order], and is otherwise nil. Only a
	// [Monitor] or a search can ask it, since it needs the whole run.
	Observer *Observer

	byDefault bool
}

var builtIn = []Property{
	{
		Name: Mutex, Observes: Holders,
		Says: "no two nodes are ever inside together",
	},
	{
		Name: Deadlock, Observes: Deadlocks,
		Says: "no node is ever left waiting with nothing more to happen",
	},
	{
		Name: Starvation, Observes: Deadlocks | Cycles,
		Says: "on every fair run, every wait comes to an end",
	},
	{
		Name: FIFO, Observes: Causality,
		Says: "no request overtakes one that happened before it",
	},
	{
		Name: Linearizable, Observes: History,
		Says: "porcupine can order the calls on the lock, and the increments of a counter that it guards",
	},
}

// FromRule is the property that a rule states, if it is no bound.
func FromRule(rule system.Rule) Property {
	p := Property{Name: rule.Name, Says: rule.Says, Observes: States, Rule: &rule, byDefault: rule.ByDefault}
	switch rule.Role {
	case system.Scenario:
		p.Observes = Steps
	case system.InOrder:
		p.Observes, p.Observer = Order, inOrder(rule.Conditions)
	case system.LeadsTo:
		p.Observes, p.Observer = Order|Cycles, leadsTo(rule.Conditions)
	}
	return p
}

// All lists the properties that a protocol can be checked for.
func All(p system.Protocol) ([]Property, error) {
	all := slices.Clone(builtIn)
	about := p.About()
	for i := range all {
		all[i].byDefault = slices.Contains(about.Promises, all[i].Name)
		if all[i].Name == Mutex && about.Permits > 1 {
			all[i].Says = fmt.Sprintf("no more than %d nodes are ever inside together", about.Permits)
		} else if all[i].Name == Mutex && about.Shared {
			all[i].Says = "an exclusive holder is always alone inside"
		}
	}
	for _, rule := range p.Rules() {
		switch {
		case rule.Name == "":
			return nil, fmt.Errorf("a rule of %s has no name", p.About().Name)
		case rule.Name == "mistake":
			return nil, errors.New(`no rule may be called "mistake", ` +
				"which is how a trace says that the protocol's code failed")
		case rule.Role == 0:
			return nil, fmt.Errorf("rule %q must set exactly one of Always, Never, NeverInOrder, "+
				"Whenever with Eventually, and Within", rule.Name)
		case len(rule.Conditions) > maxConditions:
			return nil, fmt.Errorf(
				"%q has %d conditions; the limit is %d",
				rule.Name,
				len(rule.Conditions),
				maxConditions,
			)
		case slices.Contains(Names(all), rule.Name):
			return nil, fmt.Errorf("there are two properties called %q", rule.Name)
		case rule.Role != system.Bound:
			all = append(all, FromRule(rule))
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
		switch {
		case slices.Contains(names[:i], name):
		case at >= 0:
			chosen = append(chosen, all[at])
		case isBoundedWait(name):
			property, err := boundedWait(name)
			if err != nil {
				return nil, err
			}
			chosen = append(chosen, property)
		default:
			return nil, suggest.Unknown(p.About().Name+" property", name, append(known, BoundedWait(2)))
		}
	}
	return chosen, nil
}

// Unpromised names the properties that are left out by default, because the protocol
// does not promise them.
func Unpromised(p system.Protocol) []string {
	promises := p.About().Promises
	return slices.DeleteFunc([]string{Mutex, Deadlock, Starvation, FIFO}, func(name string) bool {
		return slices.Contains(promises, name)
	})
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
