package tracing

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/version"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Run is the steps that an explorer found, from the initial state on.
type Run struct {
	Steps []system.Step
	// Cycle is the number of steps at the end that repeat for ever.
	Cycle int
	// Shortest is whether no shorter run violates the property.
	Shortest bool
	// ByHand is whether a person chose the steps. They then stay in their order.
	ByHand bool
}

// Record replays a run and puts it in words. It fails unless the run ends by
// violating the property, or in a fault of the protocol's code: then the trace's
// Property is [counterexamples.Mistake]. Independent steps are put in the order that reads best.
func Record(sys *system.System, p properties.Property, run Run) (*counterexamples.Trace, error) {
	t, err := record(sys, p, run, false)
	if err != nil || run.ByHand {
		return t, err
	}
	run.Steps, run.Cycle = readingOrder(t, run.Steps), t.Cycle
	// Each node ends in the same state, but the states on the way are new ones.
	arranged, err := record(sys, p, run, true)
	if err != nil || arranged.Property != t.Property || len(arranged.Steps) != len(t.Steps) ||
		t.Property == counterexamples.Mistake && !slices.Equal(arranged.Explanation, t.Explanation) {
		return t, nil
	}
	return arranged, nil
}

// record keeps the order of the steps. If first is set, it also fails if the
// property is violated before the last of them.
func record(sys *system.System, p properties.Property, run Run, first bool) (*counterexamples.Trace, error) {
	game := newPlayer(sys, p)
	t := begin(game.w, p)
	t.Shortest, t.Cycle, t.ByHand = run.Shortest, run.Cycle, run.ByHand
	stem := len(run.Steps) - run.Cycle
	var cycleStart *system.World
	err := game.checkBounds()
	for i := 0; err == nil && i < len(run.Steps); i++ {
		if first {
			if violated, err := game.ComesToViolate(p); violated || err != nil {
				return nil, fmt.Errorf("the %s trace goes wrong before its last step", p.Name)
			}
		}
		step := run.Steps[i]
		if !game.w.Enabled(step, p.KnowsPrompts()) {
			return nil, fmt.Errorf("step %d of the %s trace cannot happen", i+1, p.Name)
		}
		if i == stem {
			cycleStart = game.w.Clone()
		}
		err = game.take(t, step)
	}

	var starved model.Set
	violated := false
	if err == nil && cycleStart != nil {
		starved, err = properties.Starved(cycleStart, run.Steps[stem:])
	} else if err == nil {
		violated, err = game.Violates(p)
	}
	switch {
	case isMistake(err):
		blame(t, err, p)
	case err != nil:
		return nil, fmt.Errorf("the %s trace: %w", p.Name, err)
	case starved.Len() > 0:
		t.Explanation = explainCycle(t, sys, starved)
	case violated:
		t.Explanation = explain(t, p, game.w)
	default:
		return nil, fmt.Errorf("the trace does not violate %s", p.Name)
	}
	return t, nil
}

func isMistake(err error) bool { return errors.As(err, new(*system.Mistake)) }

func begin(w *system.World, p properties.Property) *counterexamples.Trace {
	sys := w.System()
	t := &counterexamples.Trace{
		Format: 1, Tool: "dmxcheck " + version.Number, Protocol: sys.About().Name, Package: sys.Protocol().Package(),
		Options: sys.Protocol().ChangedOptions(), Settings: sys.Settings(), Property: p.Name, Says: p.Says, Steps: []counterexamples.Step{},
	}
	if p.Rule != nil {
		t.Find = p.Rule.Find
	}
	if declared := sys.About().Network; declared != t.Settings.Network {
		t.Needs = declared
	}
	for _, bound := range properties.Bounds(sys.Protocol()) {
		t.Bounds = append(t.Bounds, bound.Name)
	}
	for _, node := range sys.Nodes() {
		t.Nodes = append(t.Nodes, stateOf(w, node))
		for _, from := range sys.Nodes() {
			for _, e := range w.Channel(from, node) {
				t.Sends = append(t.Sends, messageOf(e.Message, e.ID))
			}
		}
	}
	slices.SortFunc(t.Sends, func(a, b counterexamples.Message) int { return a.ID - b.ID })
	return t
}

// blame keeps the rule that was being checked, if any, so that a replay asks it again.
func blame(t *counterexamples.Trace, mistake error, checking properties.Property) *counterexamples.Trace {
	if checking.Rule != nil {
		t.Checking, t.Find = checking.Name, checking.Rule.Find
	}
	t.Property, t.Says, t.Cycle, t.Explanation = counterexamples.Mistake, "", 0, []string{mistake.Error() + "."}
	return t
}

func stateOf(w *system.World, node model.Node) counterexamples.NodeState {
	l := w.Local(node)
	state := counterexamples.NodeState{Node: node, Phase: l.Phase.String(), Clock: l.Clock}
	for _, timer := range l.Timers {
		state.Timers = append(state.Timers, timer.Name)
	}
	for _, f := range l.Vars.Fields() {
		state.Vars = append(state.Vars, counterexamples.Variable{Name: f.Name, Value: f.Value, Zero: f.IsZero})
	}
	return state
}

func messageOf(m system.Message, id int) counterexamples.Message {
	return counterexamples.Message{ID: id, From: m.From, To: m.To, Text: printable.Line(m.Text()), Stamp: m.Stamp, Notice: m.IsNotice()}
}
