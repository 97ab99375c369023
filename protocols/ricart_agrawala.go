package protocols

import "github.com/dmxcheck/dmxcheck/model"

// RicartAgrawala asks everyone for permission. A node withholds its own for as
// long as it has the better claim.
//
// It is the optimised form of [Lamport]: the withheld REPLY does the work of both
// REPLY and RELEASE, so an entry takes 2(N-1) messages and not 3(N-1).
type RicartAgrawala struct{}

// RicartAgrawalaState is one node of [RicartAgrawala].
type RicartAgrawalaState struct {
	Mine              model.Ticket
	Replied, Deferred model.Set
}

// About implements [model.Describer].
func (RicartAgrawala) About() model.About {
	return model.About{Idea: "ask everyone; a node with an earlier request defers its reply"}
}

// Step implements [model.Protocol].
func (RicartAgrawala) Step(
	s RicartAgrawalaState, e model.Event[Message], out model.Effects[Message],
) RicartAgrawalaState {
	waiting := out.Phase() == model.Waiting
	switch {
	case e.Kind == model.Request:
		s.Mine = e.Ticket()
		out.Broadcast(Message{request, e.Stamp})
	case e.Msg.Kind == request && (out.Phase() == model.Critical || waiting && s.Mine.Before(e.Ticket())):
		s.Deferred.Add(e.From)
	case e.Msg.Kind == request:
		out.Send(e.From, Message{Kind: reply})
	case e.Msg.Kind == reply:
		s.Replied.Add(e.From)
	case e.Kind == model.Exit:
		out.Multicast(s.Deferred, Message{Kind: reply})
		s = RicartAgrawalaState{}
	}
	if waiting && s.Replied == out.Others() {
		out.Enter()
	}
	return s
}
