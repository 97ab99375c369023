// Package tlalamport follows the rules of the public TLA+ example of Lamport's
// algorithm, LamportMutex, so that the two can be compared state for state. It shows
// how to make entering a step of its own, and how to bound a clock.
package tlalamport

import (
	"fmt"

	"github.com/dmxcheck/dmxcheck/model"
)

// Lock is Lamport's algorithm with clocks that go no further than MaxClock.
type Lock struct{ MaxClock int }

// State is one node of [Lock].
type State struct {
	Clock int
	// Requests has the clock of each node's recorded request.
	Requests map[model.Node]int
	Acks     model.Set
}

// A Message has a Clock only if it is a request.
type Message struct {
	Kind  string
	Clock int
}

// About implements [model.Describer].
func (Lock) About() model.About { return model.About{Name: "tla-lamport", Network: model.FIFO} }

// Init implements [model.Initializer].
func (Lock) Init(model.Effects[Message]) State {
	return State{Clock: 1, Requests: map[model.Node]int{}}
}

// Step implements [model.Protocol].
func (Lock) Step(s State, e model.Event[Message], out model.Effects[Message]) State {
	self := out.Self()
	switch {
	case e.Kind == model.Request:
		s.Requests[self], s.Acks = s.Clock, model.SetOf(self)
		out.Broadcast(Message{"REQUEST", s.Clock})
	case e.Msg.Kind == "REQUEST":
		s.Requests[e.From], s.Clock = e.Msg.Clock, max(s.Clock, e.Msg.Clock)+1
		out.Send(e.From, Message{Kind: "ACK"})
	case e.Msg.Kind == "ACK":
		s.Acks.Add(e.From)
	case e.Msg.Kind == "RELEASE":
		delete(s.Requests, e.From)
	case e.Kind == model.Timer:
		out.Enter()
	case e.Kind == model.Exit:
		delete(s.Requests, self)
		s.Acks = model.Set{}
		out.Broadcast(Message{Kind: "RELEASE"})
	}
	// The timer is armed exactly while entering is open, so it adds no states.
	if out.Phase() == model.Waiting && s.Acks.Len() == out.N() && s.isFirst(self) {
		out.Arm("enter")
	} else {
		out.Cancel("enter")
	}
	return s
}

func (s State) isFirst(self model.Node) bool {
	mine := s.Requests[self]
	for node, theirs := range s.Requests {
		if theirs < mine || theirs == mine && node < self {
			return false
		}
	}
	return true
}

// Rules implements [model.Ruler].
func (l Lock) Rules() []model.Rule[State, Message] {
	return []model.Rule[State, Message]{{
		Name: "max-clock", Says: fmt.Sprintf("no clock is over %d", l.MaxClock),
		Within: func(v model.View[State, Message]) bool {
			for node := range v.Nodes().All() {
				if v.Vars(node).Clock > l.MaxClock {
					return false
				}
			}
			return true
		},
	}}
}
