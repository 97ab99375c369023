package main

import "github.com/dmxcheck/dmxcheck/model"

// MyLock is Ricart and Agrawala's algorithm: ask everyone, and enter once all have
// replied. Change it into your own.
type MyLock struct{}

// State is what one node remembers.
type State struct {
	Mine     model.Ticket // this node's place in line, while it has a request
	Replied  model.Set
	Deferred model.Set // those who get their reply on exit
}

// Message is what nodes send. The checker adds the sender and its logical clock.
type Message struct{ Kind string }

// Step handles one event at one node, and returns the node's new state.
func (MyLock) Step(s State, e model.Event[Message], out model.Effects[Message]) State {
	switch {
	case e.Kind == model.Request:
		s.Mine = e.Ticket()
		out.Broadcast(Message{Kind: "REQUEST"})
	case e.Msg.Kind == "REQUEST":
		if out.Phase() != model.Idle && s.Mine.Before(e.Ticket()) {
			s.Deferred.Add(e.From)
		} else {
			out.Send(e.From, Message{Kind: "REPLY"})
		}
	case e.Msg.Kind == "REPLY":
		s.Replied.Add(e.From)
	case e.Kind == model.Exit:
		out.Multicast(s.Deferred, Message{Kind: "REPLY"})
		s = State{}
	}
	if out.Phase() == model.Waiting && s.Replied == out.Others() {
		out.Enter()
	}
	return s
}
