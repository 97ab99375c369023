// Package vectorclock is a protocol that keeps a clock of its own: Ricart and
// Agrawala's algorithm, with requests ordered by vector clocks.
package vectorclock

import "github.com/dmxcheck/dmxcheck/model"

// Lock asks everyone, and defers its reply to a request that comes after its own.
type Lock struct {
	// ByNode is the usual mistake. Its order has cycles, so three nodes can deadlock.
	ByNode bool `opt:"by-node" help:"order concurrent requests by node number"`
}

// State is one node of [Lock].
type State struct {
	// Clock counts requests. Mine is what it read at this node's, while it has one.
	Clock, Mine       model.VectorClock
	Replied, Deferred model.Set
}

// A Message carries its sender's clock.
type Message struct {
	Kind  string
	Clock model.VectorClock
}

// About implements [model.Describer].
func (Lock) About() model.About { return model.About{Name: "vector-clock"} }

// Prompted implements [model.Prompter]. Without it, a request that was prompted by
// a waiting node could come before that node's, which violates fifo.
func (Lock) Prompted(s, by State) State {
	s.Clock.Merge(by.Clock)
	return s
}

// Step implements [model.Protocol].
func (l Lock) Step(s State, e model.Event[Message], out model.Effects[Message]) State {
	s.Clock.Merge(e.Msg.Clock)
	switch {
	case e.Kind == model.Request:
		s.Clock.Tick(out.Self())
		s.Mine = s.Clock
		out.Broadcast(Message{"REQUEST", s.Clock})
	case e.Msg.Kind == "REQUEST":
		ahead := s.Mine.Compare(e.Msg.Clock) < 0
		if l.ByNode && s.Mine.Concurrent(e.Msg.Clock) {
			ahead = out.Self() < e.From
		}
		if out.Phase() != model.Idle && ahead {
			s.Deferred.Add(e.From)
		} else {
			out.Send(e.From, Message{"REPLY", s.Clock})
		}
	case e.Msg.Kind == "REPLY":
		s.Replied.Add(e.From)
	case e.Kind == model.Exit:
		out.Multicast(s.Deferred, Message{"REPLY", s.Clock})
		s = State{Clock: s.Clock}
	}
	if out.Phase() == model.Waiting && s.Replied == out.Others() {
		out.Enter()
	}
	return s
}
