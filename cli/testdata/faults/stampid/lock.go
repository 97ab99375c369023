// A correct Ricart-Agrawala that uses a request's printed ticket as its id.
package stampid

import (
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
)

type Lock struct{}
type State struct {
	Mine     model.Ticket
	Replied  model.Set
	Deferred [4]string
}
type Msg struct{ Kind, ID string }

func (Lock) Step(s State, e model.Event[Msg], out model.Effects[Msg]) State {
	switch {
	case e.Kind == model.Request:
		s.Mine = e.Ticket()
		out.Broadcast(Msg{"REQUEST", s.Mine.String()})
	case e.Msg.Kind == "REQUEST" && out.Phase() != model.Idle && s.Mine.Before(e.Ticket()):
		s.Deferred[e.From] = e.Msg.ID
	case e.Msg.Kind == "REQUEST":
		out.Send(e.From, Msg{"REPLY", e.Msg.ID})
	case e.Msg.Kind == "REPLY" && e.Msg.ID == s.Mine.String():
		s.Replied.Add(e.From)
	case e.Kind == model.Exit:
		for n, id := range s.Deferred {
			if id != "" {
				out.Send(model.Node(n), Msg{"REPLY", id})
			}
		}
		s = State{}
	}
	if out.Phase() == model.Waiting && s.Replied == out.Others() {
		out.Enter()
	}
	return s
}

var Protocol = system.Of(Lock{})
