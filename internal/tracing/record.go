package tracing

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracefile"
	"github.com/dmxcheck/dmxcheck/internal/tracing/internal/explain"
	"github.com/dmxcheck/dmxcheck/internal/version"
	"github.com/dmxcheck/dmxcheck/internal/zone"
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
	// Times, by step number, are those that a person gave. The other steps happen as early as they can.
	Times map[int]zone.Time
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
	r := newRecorder(sys, p)
	t := begin(r.w, p)
	t.Shortest, t.ByHand = run.Shortest, run.ByHand
	t.Cycle = run.Cycle
	stem := len(run.Steps) - run.Cycle
	var cycleStart *system.World
	err := r.checkBounds()
	for i := 0; err == nil && i < len(run.Steps); i++ {
		if first {
			if violated, err := r.ComesToViolate(p); violated || err != nil {
				return nil, fmt.Errorf("the %s trace goes wrong before its last step", p.Name)
			}
		}
		step := run.Steps[i]
		if !r.w.Enabled(step, p.KnowsPrompts()) {
			return nil, fmt.Errorf("step %d of the %s trace cannot happen", i+1, p.Name)
		}
		if i == stem {
			cycleStart = r.w.Clone()
		}
		err = r.take(t, step)
	}

	if err := r.setTimes(t, run.Times); err != nil {
		return nil, fmt.Errorf("the %s trace: %w", p.Name, err)
	}

	violated := false
	if err == nil && cycleStart != nil {
		violated, err = r.CycleViolates(p, cycleStart, run.Steps[stem:])
	} else if err == nil {
		violated, err = r.Violates(p)
	}
	switch {
	case isMistake(err):
		blame(t, err, p)
	case err != nil:
		return nil, fmt.Errorf("the %s trace: %w", p.Name, err)
	case !violated:
		return nil, fmt.Errorf("the trace does not violate %s", p.Name)
	case p.Observer != nil:
		t.Explanation = explain.Order(t, p, r.Observations(p))
	case cycleStart != nil:
		starved, _ := properties.Starved(cycleStart, run.Steps[stem:]) // it has just succeeded
		t.Explanation = explain.Cycle(t, sys, starved)
	default:
		t.Explanation = explain.Violation(t, p, r.w)
	}
	return t, nil
}

func isMistake(err error) bool { return errors.As(err, new(*system.Mistake)) }

func begin(w *system.World, p properties.Property) *counterexamples.Trace {
	sys := w.System()
	t := &counterexamples.Trace{
		Format: tracefile.Format, Tool: "dmxcheck " + version.Number,
		Protocol: sys.About().Name, Package: sys.Protocol().Package(), Options: sys.Protocol().ChangedOptions(),
		Settings: sys.Settings(), Timed: sys.About().Timed, IgnoresBounds: sys.Protocol().IgnoresBounds(),
		Property: p.Name, Says: p.Says, Steps: []counterexamples.Step{},
	}
	if permits := sys.About().Permits; permits > 1 {
		t.Permits = permits
	}
	if p.Rule != nil {
		setExpressions(t, p.Rule.Expressions)
	}
	if declared := sys.About().Network; declared != t.Settings.Network {
		t.Needs = declared
	}
	for _, bound := range properties.Bounds(sys.Protocol()) {
		t.Bounds = append(t.Bounds, bound.Name)
	}
	for _, node := range sys.Nodes() {
		state := stateOf(w, node, w.Local(node).Timers)
		state.Role = sys.HelperName(node)
		t.Nodes = append(t.Nodes, state)
	}
	t.Sends = InFlight(w)
	return t
}

// InFlight lists the messages of a state, oldest first.
func InFlight(w *system.World) (messages []counterexamples.Message) {
	for _, to := range w.System().Nodes() {
		for _, from := range w.System().Nodes() {
			for _, e := range w.Channel(from, to) {
				messages = append(messages, messageOf(e.Message, e.ID))
			}
		}
	}
	slices.SortFunc(messages, func(a, b counterexamples.Message) int { return a.ID - b.ID })
	return messages
}

// blame keeps the rule that was being checked, if any, so that a replay asks it again.
func blame(t *counterexamples.Trace, mistake error, checking properties.Property) *counterexamples.Trace {
	if checking.Rule != nil {
		t.Checking = checking.Name
		setExpressions(t, checking.Rule.Expressions)
	}
	t.Property, t.Says = counterexamples.Mistake, ""
	t.Cycle, t.Explanation = 0, []string{mistake.Error() + "."}
	return t
}

func stateOf(w *system.World, node model.Node, armed []system.Timer) counterexamples.NodeState {
	l := w.Local(node)
	state := counterexamples.NodeState{
		Node: node, Phase: l.Phase.String(), Shared: l.Shared, Cut: l.Cut, Clock: l.Clock,
	}
	if l.Phase == model.Waiting {
		// Words are no part of the run, so a mistake in them must not hide how it ends.
		words, err := w.System().WaitsFor(node, l)
		if err != nil {
			words = "waits, but " + err.Error()
		}
		state.Waits = printable.Line(words)
	}
	for _, timer := range armed {
		duration := counterexamples.Time(zone.Of(timer.For))
		state.Armed = append(state.Armed, counterexamples.Timer{Name: timer.Name, For: duration})
	}
	for _, timer := range l.Timers {
		state.Timers = append(state.Timers, timer.Name)
	}
	for _, f := range l.Vars.Variables() {
		state.Vars = append(state.Vars, counterexamples.Variable{Name: f.Name, Value: f.Value, Zero: f.IsZero})
	}
	return state
}

func messageOf(m system.Message, id int) counterexamples.Message {
	return counterexamples.Message{
		ID: id, From: m.From, To: m.To, Text: printable.Line(m.Text()), Stamp: m.Stamp, Notice: m.IsNotice(),
	}
}
