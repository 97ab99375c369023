package protocols

import "github.com/dmxcheck/dmxcheck/model"

// CarvalhoRoucairol is [RicartAgrawala] in which a permission stays good until
// its giver asks for it back, so a node that enters twice in a row sends nothing.
//
// It needs no FIFO channels. A REQUEST that overtakes its sender's REPLY is later
// than the request that the REPLY answers, so it is deferred in either order.
type CarvalhoRoucairol struct{}

// CarvalhoRoucairolState is one node of [CarvalhoRoucairol].
type CarvalhoRoucairolState struct {
	Mine                  model.Ticket
	Permissions, Deferred model.Set
}

// About implements [model.Describer].
func (CarvalhoRoucairol) About() model.About {
	return model.About{Idea: "ricart-agrawala, but a permission is kept until its giver asks for it back"}
}

// Step implements [model.Protocol].
func (CarvalhoRoucairol) Step(
	s CarvalhoRoucairolState, e model.Event[Message], out model.Effects[Message],
) CarvalhoRoucairolState {
	waiting, theirs := out.Phase() == model.Waiting, model.Ticket{TS: e.Msg.TS, Node: e.From}
	switch {
	case e.Kind == model.Request:
		s.Mine = e.Ticket()
		out.Multicast(out.Others().Minus(s.Permissions), Message{request, e.Stamp})
	case e.Msg.Kind == request && (out.Phase() == model.Critical || waiting && s.Mine.Before(theirs)):
		s.Deferred.Add(e.From)
	case e.Msg.Kind == request:
		out.Send(e.From, Message{Kind: reply})
		if waiting && s.Permissions.Has(e.From) { // it had not needed to ask this node
			out.Send(e.From, Message{request, s.Mine.TS})
		}
		s.Permissions.Remove(e.From)
	case e.Msg.Kind == reply:
		s.Permissions.Add(e.From)
	case e.Kind == model.Exit:
		out.Multicast(s.Deferred, Message{Kind: reply})
		s = CarvalhoRoucairolState{Permissions: s.Permissions.Minus(s.Deferred)}
	}
	if waiting && s.Permissions == out.Others() {
		out.Enter()
	}
	return s
}
