package counterexamples

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/printable"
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
	// ByHand is whether a person chose the steps. They then stay in their order.
	ByHand bool
}

// Record replays a run and puts it in words. It fails unless the run ends by
// violating the property, or in a fault of the protocol's code: then the trace's
// Property is [Mistake]. Independent steps are put in the order that reads best.
func Record(sys *system.System, p properties.Property, run Run) (*Trace, error) {
	t, err := record(sys, p, run, false)
	if err != nil || run.ByHand {
		return t, err
	}
	run.Steps, run.Cycle = t.readingOrder(run.Steps), t.Cycle
	// Each node ends in the same state, but the states on the way are new ones.
	arranged, err := record(sys, p, run, true)
	if err != nil || arranged.Property != t.Property || len(arranged.Steps) != len(t.Steps) ||
		t.Property == Mistake && !slices.Equal(arranged.Explanation, t.Explanation) {
		return t, nil
	}
	return arranged, nil
}

// record keeps the order of the steps. If first is set, it also fails if the
// property is violated before the last of them.
func record(sys *system.System, p properties.Property, run Run, first bool) (*Trace, error) {
	game := newPlayer(sys, p)
	t := begin(game.w, p)
	t.Shortest, t.Cycle, t.ByHand = run.Shortest, run.Cycle, run.ByHand
	stem := len(run.Steps) - run.Cycle
	var cycleStart *system.World
	err := game.checkBounds()
	for i := 0; err == nil && i < len(run.Steps); i++ {
		if first {
			if violated, err := game.comesToViolate(p); violated || err != nil {
				return nil, fmt.Errorf("the %s trace goes wrong before its last step", p.Name)
			}
		}
		step := run.Steps[i]
		if !game.w.Enabled(step, p.Name == properties.FIFO) {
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
		violated, err = game.violates(p)
	}
	switch {
	case isMistake(err):
		if p.Rule != nil {
			t.Checking = p.Name
		}
		t.blame(err)
	case err != nil:
		return nil, fmt.Errorf("the %s trace: %w", p.Name, err)
	case starved.Len() > 0:
		t.Explanation = t.explainCycle(sys, starved)
	case violated:
		t.Explanation = t.explain(p, game.w)
	default:
		return nil, fmt.Errorf("the trace does not violate %s", p.Name)
	}
	return t, nil
}

func isMistake(err error) bool { return errors.As(err, new(*system.Mistake)) }

// A player takes steps, and keeps what properties need to judge the last one.
type player struct {
	w, before *system.World
	last      system.Step
	bounds    []system.Rule
	scenarios bool
	// calm is whether the last step left every node in its phase.
	calm bool
}

func newPlayer(sys *system.System, judged ...properties.Property) *player {
	return &player{
		w: sys.Start(), bounds: properties.Bounds(sys.Protocol()),
		scenarios: slices.ContainsFunc(judged, properties.Property.IsScenario),
	}
}

var errOutOfBounds = errors.New("the run leaves the protocol's bounds")

// take adds an enabled step to t. Its error is a mistake, or errOutOfBounds.
func (p *player) take(t *Trace, step system.Step) error {
	if p.last = step; p.scenarios {
		p.before = p.w.Clone()
	}
	phase := p.w.Local(step.Node).Phase
	if err := t.take(p.w, step); err != nil {
		return err
	}
	p.calm = phase == p.w.Local(step.Node).Phase
	return p.checkBounds()
}

func (p *player) checkBounds() error {
	out, err := properties.OutOfBounds(p.bounds, p.w)
	if out {
		return errOutOfBounds
	}
	return err
}

func (p *player) violates(property properties.Property) (bool, error) {
	return property.Violated(p.before, p.last, p.w)
}

// comesToViolate is a cheaper violates for a property that has held until now.
func (p *player) comesToViolate(property properties.Property) (bool, error) {
	if !property.MayBreak(!p.calm, p.w) {
		return false, nil
	}
	return p.violates(property)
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
		Format: FormatVersion, Tool: "dmxcheck " + version.Number, Protocol: sys.About().Name, Package: sys.Protocol().Package(),
		Options: sys.Protocol().ChangedOptions(), Settings: sys.Settings(), Property: p.Name, Says: p.Says, Steps: []Step{},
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
	return Message{ID: id, From: m.From, To: m.To, Text: printable.Line(m.Text()), Stamp: m.Stamp, Notice: m.IsNotice()}
}
