// Package semaphore is a lock with more than one permit, whose waits can be
// cancelled: a server, S1, keeps the requests in line, and the first two may enter.
package semaphore

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

const permits = 2

// Semaphore is the protocol.
type Semaphore struct {
	// KeepsPlace is a mistake from the field. Each cancelled wait then costs a permit.
	KeepsPlace bool `opt:"keeps-place" help:"a cancelled wait leaves its place in line taken"`
}

// State is a client or the server.
type State struct {
	// Mine is a client's request. A GRANT for one that it has cancelled may yet come.
	Mine model.Ticket
	// Line is the server's. It starts with the holders.
	Line []model.Ticket
}

// A Message names the request that it is about.
type Message struct {
	Kind string
	For  model.Ticket
}

// About implements [model.Describer].
func (Semaphore) About() model.About {
	return model.About{
		Network: model.FIFO, Helpers: 1, HelperNames: []string{"server"},
		Permits: permits, Cancellable: true, Promises: []string{"mutex", "deadlock", "starvation"},
	}
}

// Step implements [model.Protocol].
func (p Semaphore) Step(s State, e model.Event[Message], out model.Effects[Message]) State {
	server := model.Helper(1)
	switch {
	case e.Kind == model.Request:
		s.Mine = e.Ticket()
		out.Send(server, Message{"ACQUIRE", s.Mine})
	case e.Msg.Kind == "GRANT" && e.Msg.For == s.Mine && out.Phase() == model.Waiting:
		out.Enter()
	case e.Kind == model.Cancel && p.KeepsPlace: // flaw: the server is not told
		s.Mine = model.Ticket{}
	case e.Kind == model.Cancel || e.Kind == model.Exit:
		out.Send(server, Message{"RELEASE", s.Mine})
		s.Mine = model.Ticket{}

	case e.Msg.Kind == "ACQUIRE":
		s.Line = append(s.Line, e.Msg.For)
		if len(s.Line) <= permits {
			out.Send(e.From, Message{"GRANT", e.Msg.For})
		}
	case e.Msg.Kind == "RELEASE" && slices.Contains(s.Line, e.Msg.For):
		place := slices.Index(s.Line, e.Msg.For)
		s.Line = slices.Concat(s.Line[:place], s.Line[place+1:])
		if place < permits && len(s.Line) >= permits {
			next := s.Line[permits-1]
			out.Send(next.Node, Message{"GRANT", next})
		}
	}
	return s
}
