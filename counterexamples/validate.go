package counterexamples

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// withoutCycles are the values of [Trace.Property] that no lasso has. A rule may be about liveness.
var withoutCycles = []string{
	"", Mistake, properties.Mutex, properties.Deadlock, properties.FIFO, properties.Linearizable,
}

// standIn takes the place of a trace's protocol, so that settings are judged by
// the same rules with or without its code.
type standIn struct {
	helpers int
	timed   bool
}

func (s standIn) About() model.About {
	return model.About{Helpers: s.helpers, Timed: s.timed, Detector: true, Cancellable: true}
}

func (standIn) Step(s struct{}, _ model.Event[struct{}], _ model.Effects[struct{}]) struct{} {
	return s
}

func (t *Trace) validate() error {
	switch {
	case t.Protocol == "":
		return errors.New("it names no protocol")
	case t.Settings.Network == 0 || len(t.Settings.Rounds) == 0 || len(t.Settings.Requesters) == 0:
		return errors.New("its settings lack the network, the rounds or the requesters")
	case t.Steps == nil:
		return errors.New("it has no list of steps")
	case t.Property != "" && len(t.Explanation) == 0:
		return errors.New("it has no explanation")
	case t.Cycle < 0 || t.Cycle > len(t.Steps):
		return fmt.Errorf("it has a cycle of %d steps, among %d", t.Cycle, len(t.Steps))
	case t.Cycle > 0 && (t.Find != "" || slices.Contains(withoutCycles, t.Property)):
		return errors.New("it has a cycle, but is not about starvation or other liveness")
	}
	helpers := min(max(len(t.Nodes)-t.Settings.Nodes, 0), model.MaxHelpers)
	sys, err := system.New(system.Of(standIn{helpers, t.Timed}), t.Settings)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(t.Nodes, sys.Nodes(), func(s NodeState, n model.Node) bool { return s.Node == n }) {
		return fmt.Errorf("its nodes are not P1..P%d and then the helpers", t.Settings.Nodes)
	}
	for _, node := range t.Nodes {
		if !node.Is(model.Idle) && !node.Is(model.Down) {
			return fmt.Errorf("%v cannot start in phase %q", node.Node, node.Phase)
		}
	}
	return (&validator{network: newNetwork(t), sys: sys}).run()
}

// A validator follows a trace without its protocol.
type validator struct {
	*network
	sys    *system.System
	lastID int
	now    Time
}

func (v *validator) run() error {
	t := v.trace
	for _, m := range t.Sends {
		if err := v.checkMessage(m); err != nil {
			return err
		}
	}
	v.send(t.Sends)
	for i, step := range t.Steps {
		if step.Failed && (t.Property != Mistake || i < len(t.Steps)-1 || len(step.Sends) > 0) {
			return fmt.Errorf("step %d: only the last step of a mistake can fail, and it sends nothing", i+1)
		}
		for _, check := range []func(Step) error{v.checkEvent, v.checkTime, v.checkPhase, v.checkSends} {
			if err := check(step); err != nil {
				return fmt.Errorf("step %d: %w", i+1, err)
			}
		}
		v.take(step)
	}
	return nil
}

func (v *validator) checkMessage(m Message) error {
	switch {
	case m.ID <= v.lastID:
		return fmt.Errorf("message %d is out of order", m.ID)
	case !v.sys.Has(m.From) || !v.sys.Has(m.To) || m.From == m.To:
		return fmt.Errorf("message %d cannot go from %v to %v", m.ID, m.From, m.To)
	}
	v.lastID = m.ID
	return nil
}

func (v *validator) checkEvent(s Step) error {
	kind := s.Event()
	hasPeer := system.Consumes(kind) || kind == model.FalseAlarm || s.IsPrompted()
	m, inFlight := v.inFlight[link{s.Peer, s.Node}][s.Message]
	switch {
	case s.Text == "":
		return errors.New("it has no text")
	case kind == 0:
		return fmt.Errorf("there is no kind of step %q", s.Kind)
	case !v.sys.Has(s.Node):
		return fmt.Errorf("there is no node %v", s.Node)
	case s.After.Node != s.Node:
		return fmt.Errorf("it happens at %v, but has the state of %v", s.Node, s.After.Node)
	case hasPeer && (!v.sys.Has(s.Peer) || s.Peer == s.Node), !hasPeer && s.Peer != 0:
		return fmt.Errorf("its peer cannot be %v", s.Peer)
	case !system.Consumes(kind) && s.Message != 0:
		return fmt.Errorf("a %v step takes no message", kind)
	case system.Consumes(kind) && (!inFlight || m.Notice != (kind == model.Suspect)):
		return fmt.Errorf("message %d is not in flight from %v to %v", s.Message, s.Peer, s.Node)
	}
	return nil
}

func (v *validator) checkTime(s Step) error {
	switch {
	case !s.At.IsZero() && !v.trace.Timed:
		return errors.New("it has a time, but the trace is not timed")
	case s.At.Compare(v.now) < 0:
		return fmt.Errorf("time goes back, from %v to %v", v.now, s.At)
	}
	v.now = s.At
	return nil
}

func (v *validator) checkPhase(s Step) error {
	node := v.nodes[v.trace.Index(s.Node)]
	before, after := node.phase(), s.After.phase()
	cut := node.Cut
	if kind := s.Event(); kind == model.Partition || kind == model.Heal {
		cut = kind == model.Partition
	}
	switch {
	case !s.After.Is(after):
		return fmt.Errorf("there is no phase %q", s.After.Phase)
	case s.Failed && after != before, !s.Failed && !s.leads(before, after):
		return fmt.Errorf("no %v step takes %v from %v to %v", s.Kind, s.Node, before, after)
	case s.After.Cut != cut && !s.Failed:
		return fmt.Errorf("only a partition cuts %v off, and only its healing ends that", s.Node)
	}
	return nil
}

func (v *validator) checkSends(s Step) error {
	for _, m := range s.Sends {
		// A node that comes up is sent the notices that it missed.
		if m.From != s.Node && (!m.Notice || m.To != s.Node) {
			return fmt.Errorf("it happens at %v, but message %d is from %v", s.Node, m.ID, m.From)
		}
		if err := v.checkMessage(m); err != nil {
			return err
		}
	}
	return nil
}

// phase is Down for a name that is none.
func (n NodeState) phase() model.Phase {
	phase := model.Idle
	for phase < model.Down && !n.Is(phase) {
		phase++
	}
	return phase
}

// leads reports whether the step can take its node from one phase to another.
func (s Step) leads(from, to model.Phase) bool {
	switch s.Event() {
	case model.Request:
		return from == model.Idle && s.protocolLeads(model.Waiting, to)
	case model.Exit:
		return from == model.Critical && to == model.Idle
	case model.Cancel:
		return from == model.Waiting && to == model.Idle
	case model.Crash:
		return from != model.Down && to == model.Down
	case model.Leave:
		return from == model.Idle && to == model.Down
	case model.Join, model.Restart:
		return from == model.Down && to == model.Idle
	case model.Drop, model.Partition, model.Heal:
		return from != model.Down && from == to
	}
	return from != model.Down && s.protocolLeads(from, to)
}

// protocolLeads is leads for what the protocol's own code may do.
func (s Step) protocolLeads(from, to model.Phase) bool {
	switch {
	case s.GaveUp:
		return from == model.Waiting && to == model.Idle
	case s.SteppedDown:
		return from != model.Idle && to == model.Idle
	}
	return from == to || from == model.Waiting && to == model.Critical
}
