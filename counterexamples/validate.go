package counterexamples

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracefile"
	"github.com/dmxcheck/dmxcheck/model"
)

// standIn takes the place of a trace's protocol, so that settings are judged by
// the same rules with or without its code.
type standIn struct{ helpers int }

func (s standIn) About() model.About { return model.About{Helpers: s.helpers, Detector: true} }

func (standIn) Step(s struct{}, _ model.Event[struct{}], _ model.Effects[struct{}]) struct{} {
	return s
}

func (t *Trace) validate() error {
	switch {
	case len(t.Steps) > MaxSteps:
		return tracefile.ErrTooLong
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
	case t.Cycle > 0 && t.Property != properties.Starvation:
		return errors.New("it has a cycle, but is not about starvation")
	}
	sys, err := system.New(system.Of(standIn{min(max(len(t.Nodes)-t.Settings.Nodes, 0), model.MaxHelpers)}), t.Settings)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(t.Nodes, sys.Nodes(), func(s NodeState, n model.Node) bool { return s.Node == n }) {
		return fmt.Errorf("its nodes are not P1..P%d and then the helpers", t.Settings.Nodes)
	}
	a := audit{sys: sys, inFlight: map[model.Node]map[int]Message{}}
	for _, node := range t.Nodes {
		if !node.Is(model.Idle) && !node.Is(model.Down) {
			return fmt.Errorf("%v cannot start in phase %q", node.Node, node.Phase)
		}
		a.settle(node)
	}
	for _, m := range t.Sends {
		if err := a.send(m); err != nil {
			return err
		}
	}
	for i, step := range t.Steps {
		if step.Failed && (t.Property != Mistake || i < len(t.Steps)-1 || len(step.Sends) > 0) {
			return fmt.Errorf("step %d: only the last step of a mistake can fail, and it sends nothing", i+1)
		}
		if err := a.step(step); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return nil
}

// An audit follows a trace without its protocol.
type audit struct {
	sys      *system.System
	phases   [model.MaxNodes + model.MaxHelpers + 1]model.Phase
	inFlight map[model.Node]map[int]Message // by receiver, unless it is down, and ID
	lastID   int
}

// settle reports whether the node's phase exists.
func (a *audit) settle(node NodeState) bool {
	phase := model.Idle
	for phase <= model.Down && !node.Is(phase) {
		phase++
	}
	if a.phases[node.Node] = phase; phase == model.Down {
		delete(a.inFlight, node.Node)
	} else if a.inFlight[node.Node] == nil {
		a.inFlight[node.Node] = map[int]Message{}
	}
	return phase <= model.Down
}

func (a *audit) send(m Message) error {
	switch {
	case m.ID <= a.lastID:
		return fmt.Errorf("message %d is out of order", m.ID)
	case !a.sys.Has(m.From) || !a.sys.Has(m.To) || m.From == m.To:
		return fmt.Errorf("message %d cannot go from %v to %v", m.ID, m.From, m.To)
	case a.phases[m.To] != model.Down:
		a.inFlight[m.To][m.ID] = m
	}
	a.lastID = m.ID
	return nil
}

func (a *audit) step(s Step) error {
	kind := s.Event()
	needsPeer := system.Consumes(kind) || kind == model.FalseAlarm
	m, inFlight := a.inFlight[s.Node][s.Message]
	switch {
	case s.Text == "":
		return errors.New("it has no text")
	case kind == 0:
		return fmt.Errorf("there is no kind of step %q", s.Kind)
	case !a.sys.Has(s.Node):
		return fmt.Errorf("there is no node %v", s.Node)
	case s.After.Node != s.Node:
		return fmt.Errorf("it happens at %v, but has the state of %v", s.Node, s.After.Node)
	case (needsPeer || s.Peer != 0) && (!a.sys.Has(s.Peer) || s.Peer == s.Node || !needsPeer && kind != model.Request):
		return fmt.Errorf("its peer cannot be %v", s.Peer)
	case !system.Consumes(kind) && s.Message != 0:
		return fmt.Errorf("a %v step takes no message", kind)
	case system.Consumes(kind) && (!inFlight || m.From != s.Peer || m.Notice != (kind == model.Suspect)):
		return fmt.Errorf("message %d is not in flight from %v to %v", s.Message, s.Peer, s.Node)
	case kind != model.Duplicate:
		delete(a.inFlight[s.Node], s.Message)
	}
	before := a.phases[s.Node]
	if !a.settle(s.After) {
		return fmt.Errorf("there is no phase %q", s.After.Phase)
	}
	if after := a.phases[s.Node]; s.Failed && after != before || !s.Failed && !leads(kind, before, after) {
		return fmt.Errorf("no %v step takes %v from %v to %v", kind, s.Node, before, after)
	}
	for _, m := range s.Sends {
		// A node that comes up is sent the notices that it missed.
		if m.From != s.Node && (!m.Notice || m.To != s.Node) {
			return fmt.Errorf("it happens at %v, but message %d is from %v", s.Node, m.ID, m.From)
		}
		if err := a.send(m); err != nil {
			return err
		}
	}
	return nil
}

// leads reports whether a kind of step can take a node from one phase to another.
func leads(kind model.Kind, from, to model.Phase) bool {
	switch kind {
	case model.Request:
		return from == model.Idle && (to == model.Waiting || to == model.Critical)
	case model.Exit:
		return from == model.Critical && to == model.Idle
	case model.Crash:
		return from != model.Down && to == model.Down
	case model.Leave:
		return from == model.Idle && to == model.Down
	case model.Join, model.Restart:
		return from == model.Down && to == model.Idle
	}
	return from == to && from != model.Down || from == model.Waiting && to == model.Critical && kind != model.Drop
}
