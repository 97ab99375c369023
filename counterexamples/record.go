package counterexamples

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/version"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
	"github.com/dmxcheck/dmxcheck/properties"
)

// A Run is the steps that an explorer found, from the initial state on.
type Run struct {
	Steps []system.Step
	// Cycle is the number of steps at the end that repeat for ever.
	Cycle int
	// Shortest is whether no shorter run violates the property.
	Shortest bool
}

// Record replays a run and puts it in words. It fails unless the run ends by
// violating the property, or in a fault of the protocol's code: then the trace's
// Property is [Mistake].
func Record(sys *system.System, p properties.Property, run Run) (*Trace, error) {
	w := sys.Start()
	t := begin(w, p)
	t.Shortest, t.Cycle = run.Shortest, run.Cycle
	bounds := properties.Bounds(sys.Protocol())
	var before, cycleStart *system.World
	var last system.Step
	for i, step := range run.Steps {
		if !w.Enabled(step, p.Name == properties.FIFO) {
			return nil, fmt.Errorf("step %d of the %s trace cannot happen", i+1, p.Name)
		}
		if i == len(run.Steps)-run.Cycle {
			cycleStart = w.Clone()
		}
		if last = step; p.IsScenario() {
			before = w.Clone()
		}
		if err := t.take(w, step); err != nil {
			return t.blame(err), nil
		}
		if out, err := properties.OutOfBounds(bounds, w); err != nil {
			return t.blame(err), nil
		} else if out {
			return nil, fmt.Errorf("step %d of the %s trace leaves the bounds", i+1, p.Name)
		}
	}
	if cycleStart != nil {
		starved, err := properties.Starved(cycleStart, run.Steps[len(run.Steps)-run.Cycle:])
		if err != nil || starved.Len() == 0 {
			return nil, cmp.Or(err, errors.New("nobody waits throughout the cycle"))
		}
		t.Explanation = t.explainCycle(starved)
		return t, nil
	}
	if _, err := properties.OutOfBounds(bounds, w); err != nil {
		return t.blame(err), nil
	}
	if violated, err := p.Violated(before, last, w); err != nil {
		return t.blame(err), nil
	} else if !violated {
		return nil, fmt.Errorf("the trace does not violate %s", p.Name)
	}
	t.Explanation = t.explain(p, w)
	return t, nil
}

// Transcribe puts in words a run that a person chose, and judges nothing. The
// trace has no Property, unless the run ends in a [Mistake].
func Transcribe(sys *system.System, steps []system.Step) (*Trace, error) {
	w := sys.Start()
	t := begin(w, properties.Property{})
	t.ByHand = true
	for i, step := range steps {
		if !w.Enabled(step, true) {
			return nil, fmt.Errorf("step %d cannot happen", i+1)
		}
		if err := t.take(w, step); err != nil {
			return t.blame(err), nil
		}
	}
	return t, nil
}

func begin(w *system.World, p properties.Property) *Trace {
	sys := w.System()
	t := &Trace{
		Format: FormatVersion, Tool: "dmxcheck " + version.Number, Protocol: sys.About().Name,
		Options: sys.Protocol().ChangedOptions(), Settings: sys.Settings(), Property: p.Name, Says: p.Says, Steps: []Step{},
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
	slices.SortFunc(t.Sends, func(a, b Message) int { return a.ID - b.ID })
	return t
}

// take does an enabled step and appends it, even if it fails.
func (t *Trace) take(w *system.World, step system.Step) error {
	taken := Step{Text: Describe(w, step), Kind: step.Kind.String(), Node: step.Node, Peer: step.Peer}
	if system.Consumes(step.Kind) {
		taken.Message = w.Channel(step.Peer, step.Node)[step.Index].ID
	}
	outcome, err := w.Do(step)
	for i, m := range outcome.Sends {
		taken.Sends = append(taken.Sends, messageOf(m, outcome.FirstID+i))
	}
	taken.After, taken.Failed = stateOf(w, step.Node), err != nil
	t.Steps = append(t.Steps, taken)
	return err
}

func (t *Trace) blame(mistake error) *Trace {
	t.Property, t.Says, t.Cycle, t.Explanation = Mistake, "", 0, []string{mistake.Error() + "."}
	return t
}

func stateOf(w *system.World, node model.Node) NodeState {
	l := w.Local(node)
	state := NodeState{Node: node, Phase: l.Phase.String(), Clock: l.Clock}
	state.Timers = append(state.Timers, l.Timers...)
	for _, f := range l.Vars.Fields() {
		state.Vars = append(state.Vars, Variable{f.Name, f.Value, f.IsZero})
	}
	return state
}

func messageOf(m system.Message, id int) Message {
	return Message{ID: id, From: m.From, To: m.To, Text: m.Text(), Stamp: m.Stamp, Notice: m.IsNotice()}
}
